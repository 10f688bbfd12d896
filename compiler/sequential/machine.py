"""A target and a field, as the back end needs to see them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import permutations

from ...diagnostics import Span, UserError
from ...fields import Field, PrimeField
from ...isa import FixedControlTarget, SequentialTarget
from ...isa.sequential.alu import Alu
from ...isa.sequential.checks import is_modulus
from ...isa.sequential.expressions import WordOperator
from ...isa.sequential.instructions import Opcode, Role, Slot
from ...isa.sequential.meaning import Control
from ...isa.sequential.target import slot_at
from .. import operations
from ..backend import Interface, Traits
from ..ir import Modulus
from ..operations import BOOLEAN, fixed_bit, position_of
from ..request import Request
from .prices import USUAL_RATIO, prices_of
from .rules.book import RuleBook
from .rules.conditions import Conditions, ConditionUse
from .rules.goals import ARITHMETIC, CONVERT, Goal, is_flag
from .rules.rule import Rule, RuleStep


class InstructionSet:
    """A way is one instruction, as a step of a rule. Code that is made after allocation, such as a
    copy or a jump, needs a way whose only other operands are the `late_constants`.
    """

    def __init__(
        self, target: SequentialTarget, field: Field, span: Span, request: Request
    ) -> None:
        self.target = target
        self.field = field
        self.placement = placement = request.placement
        self.return_levels = target.return_levels - placement.levels
        usable = [slot_at(at) for at in target.usable_slots() if at not in placement.reserved]
        self.slots = {bank: [s for s in usable if s.bank == bank] for bank in target.data.banks}
        self.second_modulus = request.second_modulus
        self.unit = Alu.for_field(field, target, span, self.second_modulus).unit()
        self.book = book = RuleBook(target, field, self.unit)
        self.cycles = book.cycles
        self._general_rule = cache(book.best)
        self.permitted, self.control = cache(self.permitted), cache(self.control)
        self.banks_of = cache(self.banks_of)
        self._fixed_banks: dict[int, set[str]] = {}
        for slot, value in target.fixed_values.items():
            self._fixed_banks.setdefault(value, set()).add(slot.bank)

        has_own_integers = all(self.rule(name) for name in ("integer.add", "integer.sub"))
        self.counts_in_field = isinstance(field, PrimeField) and (
            request.counts_in_field or not has_own_integers
        )
        highest = book.goals.element if self.counts_in_field else book.goals.word
        self.copies = self._ways(book.goals.copy(book.goals.word)) or self._ways(
            book.goals.copy(highest)
        )
        self.clearings = self._ways(book.goals.zero(book.goals.element), book.goals.zero(None))
        self.jumps = self._ways(book.goals.always())
        if not self.copies:
            raise self.lacks("copy a value", None, 'one such as "d = a", or a sum and a zero')
        jump_cycles = self.cycles[_opcode(self.jumps[0])] if self.jumps else 0
        self.conditions = Conditions(book, highest, jump_cycles)
        self.selects = self.conditions.route(BOOLEAN, ConditionUse.SELECT) is not None
        """If it can select without a branch it always does, so that no address shows a secret."""
        self.selects_by_flag = any(
            self.conditions.route(f, ConditionUse.SELECT) for f in book.flags
        )
        self.arithmetic_keeps_flags = not any(
            o.results and o.registers_written for o in self.cycles
        )
        self.copies_keep_flags = not any(_opcode(way).registers_written for way in self.copies)

        add, multiply = (self._cost_of(name) for name in ("field.add", "field.mul"))
        converts_words = target.is_montgomery and self.rule(CONVERT)
        self.traits = Traits(
            name=target.name,
            words=target.program.depth - placement.origin,
            add_cycles=add,
            multiply_cycles=add * USUAL_RATIO if request.any_curve else multiply,
            slot_bits=target.slot_bits,
            integer_modulus=highest + 1,
            converts_below=book.goals.word + 1 if converts_words else field.size,
            operations=self,
            prices=cache(
                partial(prices_of, self.rule, book, request.any_curve, self._only_constants)
            ),
            slots=sum(map(len, self.slots.values())),
            testable_bits=cache(self._testable_bits),
            modulus=cache(self._modulus),
            word_price=target.program.word_price,
            is_generic=request.any_curve,
        )

    def confined_to(self, slots: Collection[Slot], interface: Interface) -> "InstructionSet":
        """The same machine, if code may use only these slots and those of its pinned ports."""
        usable = {*slots, *(slot_at(port.location) for port in interface.ports if port.location)}
        twin = copy(self)
        twin.slots = {bank: [s for s in each if s in usable] for bank, each in self.slots.items()}
        twin.traits = replace(self.traits, slots=len(usable))
        return twin

    def lacks(self, what: str, span: Span | None, remedy: str) -> UserError:
        hint = f"its description needs {remedy}"
        return UserError(f"target {self.target.name} has no way to {what}", span, hint)

    def __contains__(self, operation: object) -> bool:
        """Whether it has one of `operations`."""
        match operation:
            case operations.ELEMENT_PORTS:
                return True
            case operations.SELECT:
                return self.selects
            case operations.BRANCH | operations.LOOP:
                return bool(self.jumps and self.conditions.route(BOOLEAN, ConditionUse.BRANCH))
            case operations.PADDING:
                if self.target.mode_registers:  # padding might switch the modulus
                    return False
                return not (self.selects or any(opcode.taken_cycles for opcode in self.cycles))
            case operations.CALL:
                return self.return_levels > 0
            case operations.FLAG_ARGUMENTS:
                route = self.conditions.route(operations.BIT, ConditionUse.BRANCH)
                is_in_flag = bool(route and route.tests and is_flag(route.tests[-1].carrier))
                is_kept = self.arithmetic_keeps_flags and self.copies_keep_flags
                return is_in_flag and is_kept and self.return_levels > 0 and not self.selects
            case operations.SQUARINGS:
                return self.return_levels > 0 and self.squaring is not None
            case operations.INTEGER_PRODUCT if self.counts_in_field:
                return not self.target.is_montgomery
            case str() if operation in ARITHMETIC:
                return not self.counts_in_field and self.rule(operation) is not None
            case _:
                return self.conditions.route(str(operation), self._main_use) is not None

    @property
    def _main_use(self) -> ConditionUse:
        return ConditionUse.SELECT if self.selects else ConditionUse.BRANCH

    def is_worth_trying(self, form: str) -> bool:
        """A search for rules is slow, so a core that tests any bit has none made for each bit."""
        position = position_of(form)
        return position in (None, 0, *self._named_bits) or operations.BIT not in self

    @cached_property
    def _named_bits(self) -> set[int]:
        """The top bit, and those that an instruction or a given rule names."""
        parts = (part for opcode in self.cycles for part in opcode.meaning.parts)
        named = [part.operands[1].value for part in parts if part.operator is WordOperator.BIT]
        named += [*map(position_of, self.book.given_names), self.target.slot_bits - 1]
        return {each for each in named if each is not None}

    def _testable_bits(self) -> list[int]:
        if self.counts_in_field:  # then a sum does not shift
            return []
        costs: dict[int, float] = {}
        for position in self._named_bits:
            if route := self.conditions.route(fixed_bit(position), self._main_use):
                costs[position] = route.cycles
        if operations.GREATER in self:
            costs.setdefault(self.target.slot_bits - 1, float("inf"))
        return sorted(costs, key=lambda position: (costs[position], position))

    def rule(self, name: str, constants: Mapping[str, int] | None = None) -> Rule | None:
        """The best for some arithmetic, if just these of its inputs are constants."""
        goal = self.book.goals.arithmetic(name)
        return self.book.best(goal, constants) if constants else self._general_rule(goal)

    def residue_rule(self, name: str, modulus: int) -> Rule | None:
        """The best for an operation of the field, on residues."""
        return self._general_rule(self.book.goals.arithmetic(name, modulus))

    def _modulus(self, value: int) -> Modulus:
        target = self.target
        may_switch = any(opcode.meaning.moduli for opcode in self.cycles)
        if not is_modulus(value, target) or not (may_switch or value == self.field.size):
            return Modulus(value)
        if not all(self.residue_rule(f"field.{name}", value) for name in ("mul", "add", "sub")):
            return Modulus(value)
        takes_words = self.residue_rule(CONVERT, value) is not None
        radix = target.radix(PrimeField(value)) if target.is_montgomery else 1
        return Modulus(value, True, radix, takes_words)

    def switches_in(self, rule: Rule) -> list[RuleStep]:
        """The steps with which a rule chooses its modulus."""
        steps = (step for step in rule.steps if step.opcode)
        return [s for s in steps if self.target.mode_registers & {*_opcode(s).registers_written}]

    @property
    def _only_constants(self) -> tuple[int, ...] | None:
        """The elements at hand, if any other would have to be made anew in each routine's run."""
        target, field = self.target, self.field
        if not isinstance(target, FixedControlTarget):
            return None
        unscale = field.power(self.stored(1), -1)
        values = (value for value in target.fixed_values.values() if value < field.size)
        return tuple(field.multiply(value, unscale) for value in values)

    def _cost_of(self, name: str) -> int:
        rule = self.rule(name)
        return round(self.book.cost(rule)) if rule else 1

    def stored(self, element: int) -> int:
        """A field element as data memory holds it."""
        if not self.target.is_montgomery:
            return element
        return self.field.multiply(element, self.target.radix(self.field))

    # Instructions that need no rule of several steps

    def _ways(self, *goals: Goal) -> list[RuleStep]:
        """The cheapest first. If it can, only those that spare the flags and need no 1."""
        book = self.book
        found = [(r, goal) for goal in goals for r in book.plausible(goal) if self._is_way(r)]
        found.sort(key=lambda pair: book.cost(pair[0]))
        for allowed in ({0}, {0, 1}):
            ways = [
                rule.steps[0]
                for rule, goal in found
                if allowed.issuperset(_constants_of(rule.steps[0])) and book.is_proved(rule, goal)
            ]
            if ways:
                return [way for way in ways if not _opcode(way).registers_written] or ways
        return []

    @cached_property
    def zeroings(self) -> list[RuleStep]:
        """Unlike `clearings`, they need no zero to start from."""
        goals, has_zero = self.book.goals, 0 in self._fixed_banks
        ways = self._ways(goals.zero(goals.word), goals.zero(None))
        return [way for way in ways if has_zero or 0 not in _constants_of(way)]

    def _is_way(self, rule: Rule) -> bool:
        way, *others = rule.steps
        if others or rule.immediates or len(_opcode(way).results) > 1:
            return False
        if _opcode(way).registers_read:  # such as a selection between equals; a flag may be unset
            return False
        preloaded, constants = self.target.data.preloaded, _constants_of(way)
        return preloaded or all(value == 0 or value in self._fixed_banks for value in constants)

    def control(self, control: Control) -> Opcode | None:
        """The cheapest instruction that does just that."""
        pure = [
            opcode
            for opcode in self.cycles
            if opcode.control is control and len(opcode.meaning.results) == 1
            if not opcode.meaning.is_conditional
        ]
        return min(pure, key=self.cycles.__getitem__, default=None)

    @cached_property
    def squaring(self) -> tuple[RuleStep, str, str] | None:
        """The way to square, and two banks between which it can go back and forth."""
        rule, banks = self.rule("field.square"), self.target.data.banks
        if rule is None or not self._is_way(rule) or _constants_of(rule.steps[0]):
            return None
        for one, other in [*zip(banks, banks, strict=True), *permutations(banks, 2)]:
            if all(self.ways_between(rule.steps, *pair) for pair in ((one, other), (other, one))):
                return rule.steps[0], one, other
        return None

    # Banks and constants

    def permitted(self, opcode: Opcode) -> set[tuple[str, ...]]:
        """The banks that its slots may have, perhaps with two sources exchanged."""
        choices = self.target.bank_choices(opcode)
        permitted = {tuple(choice.values()) for choice in choices}
        if opcode.commutes:
            a, b = (operand.name for operand in opcode.sources[:2])
            permitted |= {tuple((c | {a: c[b], b: c[a]}).values()) for c in choices}
        return permitted

    def ways_between(self, ways: Sequence[RuleStep], result: str, source: str) -> list[RuleStep]:
        """The ways that can write r in the bank `result`, and read x from one of `source`."""

        def fits(way: RuleStep, banks: tuple[str, ...]) -> bool:
            pairs, open_banks = (
                set(zip(_slots_of(way), banks, strict=True)),
                {"r": result, "x": source},
            )
            return sum(each == "x" for each, _ in pairs) <= 1 and all(
                bank in (open_banks[each] if isinstance(each, str) else self.banks_of(each))
                for each, bank in pairs
            )

        return [way for way in ways if any(fits(way, b) for b in self.permitted(_opcode(way)))]

    @cached_property
    def port_slots(self) -> list[Slot]:
        """The standard places of a program's status and ports, in order.

        They take turns among the banks that copies can both fill and empty.
        """

        def is_open(bank: str) -> bool:
            ways, every = self.copies, "".join(self.slots)
            is_read = any(self.ways_between(ways, other, bank) for other in every)
            return is_read and bool(self.ways_between(ways, bank, every))

        banks = list(filter(is_open, self.slots)) or list(self.slots)
        pinned = set(map(slot_at, self.placement.pins.values()))
        slots = [slot for bank in banks for slot in self.slots[bank] if slot not in pinned]
        return sorted(slots, key=lambda slot: slot.number)

    @cached_property
    def late_constants(self) -> dict[int, str]:
        """The constants that ways and padding read, with the banks in which each needs a slot."""
        ways = [*self.copies, *self.clearings, *self.jumps[:1]]
        self_sufficient = [each[0] for each in (self.copies, self.clearings, self.jumps) if each]
        ways = ways if len(self.slots) > 1 else self_sufficient
        values = {value for way in ways for value in _constants_of(way)}
        if not self.selects or (self.clearings and "x" in self.clearings[0].arguments):
            values.add(0)
        return {value: self._banks_lacking(value) for value in sorted(values)}

    def _banks_lacking(self, value: int) -> str:
        fixed = self._fixed_banks.get(value, set())
        operands = [operand for opcode in self.cycles for operand in opcode.sources]
        has_rule = self.target.data.allowed_banks or self.target.data.forbidden_banks
        if not has_rule and all(fixed.intersection(operand.banks) for operand in operands):
            return ""
        return "".join(bank for bank in self.slots if bank not in fixed)

    def banks_of(self, constant: int) -> str:
        """The banks that can hold the constant. If there are none, it must be computed."""
        banks = set(self._fixed_banks.get(constant, ()))
        if self.target.data.preloaded:
            banks.update(self.slots)
        elif constant == 0:
            banks.update(self.late_constants.get(0, ""))
        return "".join(bank for bank in self.target.all_banks if bank in banks)

    def needs_slot(self, constant: int, bank: str) -> bool:
        """Whether reading it from there takes a slot beyond the late constants'."""
        is_late = bank in self.late_constants.get(constant, "")
        return not is_late and bank not in self._fixed_banks.get(constant, ())


def _opcode(way: RuleStep) -> Opcode:
    assert way.opcode
    return way.opcode


def _slots_of(way: RuleStep) -> Iterator[str | int]:
    pairs = zip(_opcode(way).operands, way.arguments, strict=True)
    return (argument for operand, argument in pairs if operand.role is Role.SLOT)


def _constants_of(way: RuleStep) -> list[int]:
    return [argument for argument in _slots_of(way) if isinstance(argument, int)]
