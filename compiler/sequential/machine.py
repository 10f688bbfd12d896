"""What the back end knows of a target in one field: its rules, idioms, banks and constants.

An idiom is a single instruction that copies, clears, jumps or squares, such as r = x + 0 for a
copy. It calls its result r and its source x. Code that is made after allocation can use only
idioms, since no slot is left for temporaries. The constants that such code reads, like that 0, are
the late constants, and their slots are set aside in advance.

A bank is named by one letter, so a string of letters serves as a set of banks.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import permutations
from typing import NamedTuple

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
from .code import Constant
from .prices import USUAL_RATIO, prices_of
from .rules.book import RuleBook
from .rules.conditions import Conditions, ConditionUse
from .rules.goals import ARITHMETIC, CONVERT, Goal, is_flag
from .rules.rule import Rule, RuleStep


class SquaringIdiom(NamedTuple):
    """The instruction that squares, and two banks between which it can go back and forth.

    The shared run of squarings ends in the bank `home`. `away` may be the same bank.
    """

    idiom: RuleStep
    home: str
    away: str


class InstructionSet:
    """A target and a field, in the terms in which the back end asks about them.

    `operation in machine` says whether the target can do an operation of `operations.py`. The
    shared passes ask that through `Traits.operations`, which is this object.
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
        """The slots that the code may use, by bank."""
        self.second_modulus = request.second_modulus
        self.unit = Alu.for_field(field, target, span, self.second_modulus).unit()
        """The model of the ALU, which computes the results and the cycles of instructions."""
        self.book = book = RuleBook(target, field, self.unit)
        self.cycles = book.cycles
        self._general_rule = cache(book.best)
        self.permitted = cache(self.permitted)
        self.control = cache(self.control)
        self.banks_of = cache(self.banks_of)
        self._fixed_banks: dict[Constant, set[str]] = {}
        """The banks in which the hardware itself provides each constant."""
        for slot, value in target.fixed_values.items():
            self._fixed_banks.setdefault(value, set()).add(slot.bank)

        has_own_integers = all(self.rule(name) for name in ("integer.add", "integer.sub"))
        self.counts_in_field = isinstance(field, PrimeField) and (
            request.counts_in_field or not has_own_integers
        )
        """Whether integer arithmetic is done by the field's instructions."""
        goals = book.goals
        highest = goals.element if self.counts_in_field else goals.word
        self.copies = self._idioms(goals.copy(goals.word)) or self._idioms(goals.copy(highest))
        """The idioms that copy a value, the cheapest first. `clearings` are those that write 0, and
        `jumps` those that always jump."""
        self.clearings = self._idioms(goals.zero(goals.element), goals.zero(None))
        self.jumps = self._idioms(goals.always())
        if not self.copies:
            raise self.lacks("copy a value", None, 'one such as "d = a", or a sum and a zero')

        jump_cycles = self.cycles[_opcode(self.jumps[0])] if self.jumps else 0
        self.conditions = Conditions(book, highest, jump_cycles)
        self.selects = self.conditions.route(BOOLEAN, ConditionUse.SELECT) is not None
        """Whether the core can select without a branch. Then it always does, so that no address
        shows a secret."""
        self.selects_by_flag = any(
            self.conditions.route(flag, ConditionUse.SELECT) for flag in book.flags
        )
        self.arithmetic_keeps_flags = not any(
            opcode.results and opcode.registers_written for opcode in self.cycles
        )
        """Whether no instruction that writes a slot also writes a flag or another core register."""
        self.copies_keep_flags = not any(_opcode(idiom).registers_written for idiom in self.copies)
        self.traits = self._traits(highest, request.any_curve)

    def _traits(self, highest_integer: int, is_generic: bool) -> Traits:
        """What the shared passes need to know."""
        target, book = self.target, self.book
        add, multiply = self._cost_of("field.add"), self._cost_of("field.mul")
        converts_words = target.is_montgomery and self.rule(CONVERT)
        return Traits(
            name=target.name,
            words=target.program.depth - self.placement.origin,
            add_cycles=add,
            multiply_cycles=add * USUAL_RATIO if is_generic else multiply,
            slot_bits=target.slot_bits,
            integer_modulus=highest_integer + 1,
            converts_below=book.goals.word + 1 if converts_words else self.field.size,
            operations=self,
            prices=cache(partial(prices_of, self.rule, book, is_generic, self._only_constants)),
            slots=sum(map(len, self.slots.values())),
            testable_bits=cache(self._testable_bits),
            modulus=cache(self._modulus),
            word_price=target.program.word_price,
            is_generic=is_generic,
        )

    def confined_to(self, slots: Collection[Slot], interface: Interface) -> "InstructionSet":
        """A copy of the machine that may use only these slots and those of the pinned ports."""
        usable = {*slots, *(slot_at(port.location) for port in interface.ports if port.location)}
        twin = copy(self)
        twin.slots = {bank: [s for s in each if s in usable] for bank, each in self.slots.items()}
        twin.traits = replace(self.traits, slots=len(usable))
        return twin

    def lacks(self, what: str, span: Span | None, remedy: str) -> UserError:
        """The error for something that the target cannot do."""
        hint = f"its description needs {remedy}"
        return UserError(f"target {self.target.name} has no way to {what}", span, hint)

    def __contains__(self, operation: object) -> bool:
        """Whether the target can do an operation that `operations.py` names."""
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
                flag_lasts = self.arithmetic_keeps_flags and self.copies_keep_flags
                return is_in_flag and flag_lasts and self.return_levels > 0 and not self.selects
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
        """How the core usually acts on a condition."""
        return ConditionUse.SELECT if self.selects else ConditionUse.BRANCH

    def is_worth_trying(self, form: str) -> bool:
        """Whether to search for rules that test a condition in this form.

        The search is slow, and each bit position is a form of its own, such as `bit_7`. So if the
        core has a general test of any bit, only bit 0 and the `_named_bits` are searched for.
        """
        position = position_of(form)
        return position in (None, 0, *self._named_bits) or operations.BIT not in self

    @cached_property
    def _named_bits(self) -> set[int]:
        """The bit positions that may have a special test.

        These are the top bit, and those that an instruction or a rule of the target file names.
        """
        parts = (part for opcode in self.cycles for part in opcode.meaning.parts)
        named = [part.operands[1].value for part in parts if part.operator is WordOperator.BIT]
        named += [*map(position_of, self.book.given_names), self.target.slot_bits - 1]
        return {each for each in named if each is not None}

    def _testable_bits(self) -> list[int]:
        """The positions of the bits that have a test of their own, the cheapest first."""
        if self.counts_in_field:
            # x + x is then reduced modulo p, so it cannot shift a scalar's bits to such a position.
            return []
        costs: dict[int, float] = {}
        for position in self._named_bits:
            if route := self.conditions.route(fixed_bit(position), self._main_use):
                costs[position] = route.cycles
        if operations.GREATER in self:
            # A comparison can test the top bit too, as a last resort.
            costs.setdefault(self.target.slot_bits - 1, float("inf"))
        return sorted(costs, key=lambda position: (costs[position], position))

    def rule(self, name: str, constants: Mapping[str, int] | None = None) -> Rule | None:
        """The best rule for an operation of `ARITHMETIC`, given its constant inputs."""
        goal = self.book.goals.arithmetic(name)
        return self.book.best(goal, constants) if constants else self._general_rule(goal)

    def residue_rule(self, name: str, modulus: int) -> Rule | None:
        """The best rule that does an operation of the field modulo another number."""
        return self._general_rule(self.book.goals.arithmetic(name, modulus))

    def _modulus(self, value: int) -> Modulus:
        """How the target computes modulo `value`, such as a curve's order.

        It uses its own multiplier if it has rules for the product, sum and difference in that
        modulus.
        """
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
        modes = self.target.mode_registers
        return [
            step
            for step in rule.steps
            if step.opcode and not modes.isdisjoint(step.opcode.registers_written)
        ]

    @property
    def _only_constants(self) -> tuple[int, ...] | None:
        """The field elements that the formula search may use, or None if it may use any.

        Under a fixed controller, any other would have to be computed anew in each run of a routine.
        """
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

    # Idioms

    def _idioms(self, *goals: Goal) -> list[RuleStep]:
        """The idioms that reach any of the goals, the cheapest first.

        An idiom may read no constants but 0 and 1. Those that read 1 are used only if there are no
        others. The same goes for those that write a flag or another register of the core.
        """
        book = self.book
        found: list[tuple[Rule, Goal]] = []
        for goal in goals:
            found += [(rule, goal) for rule in book.plausible(goal) if self._is_idiom(rule)]
        found.sort(key=lambda pair: book.cost(pair[0]))
        for allowed in ({0}, {0, 1}):
            idioms = [
                rule.steps[0]
                for rule, goal in found
                if allowed.issuperset(_constants_of(rule.steps[0])) and book.is_proved(rule, goal)
            ]
            if idioms:
                return [idiom for idiom in idioms if not _opcode(idiom).registers_written] or idioms
        return []

    @cached_property
    def zeroings(self) -> list[RuleStep]:
        """The idioms that make the first zero in RAM that is not preloaded.

        Unlike `clearings`, they read the constant 0 only if the hardware provides it.
        """
        goals, has_zero = self.book.goals, 0 in self._fixed_banks
        idioms = self._idioms(goals.zero(goals.word), goals.zero(None))
        return [idiom for idiom in idioms if has_zero or 0 not in _constants_of(idiom)]

    def _is_idiom(self, rule: Rule) -> bool:
        """Whether a rule is one instruction that reads only operands and available constants."""
        idiom, *others = rule.steps
        if others or rule.immediates or len(_opcode(idiom).results) > 1:
            return False
        if _opcode(idiom).registers_read:
            # A conditional move of x or x copies too, but its flag may not have been set yet.
            return False
        preloaded, constants = self.target.data.preloaded, _constants_of(idiom)
        return preloaded or all(value == 0 or value in self._fixed_banks for value in constants)

    def control(self, control: Control) -> Opcode | None:
        """The cheapest instruction that does nothing but this jump, call, return or stop."""
        pure = [
            opcode
            for opcode in self.cycles
            if opcode.control is control and len(opcode.meaning.results) == 1
            if not opcode.meaning.is_conditional
        ]
        return min(pure, key=self.cycles.__getitem__, default=None)

    @cached_property
    def squaring(self) -> SquaringIdiom | None:
        """How the shared subroutine squares, if one instruction can. One bank is preferred."""
        rule, banks = self.rule("field.square"), self.target.data.banks
        if rule is None or not self._is_idiom(rule) or _constants_of(rule.steps[0]):
            return None
        within_a_bank = [(bank, bank) for bank in banks]
        for home, away in [*within_a_bank, *permutations(banks, 2)]:
            goes_home = self.idioms_between(rule.steps, home, away)
            if goes_home and self.idioms_between(rule.steps, away, home):
                return SquaringIdiom(rule.steps[0], home, away)
        return None

    # Banks and constants

    def permitted(self, opcode: Opcode) -> set[tuple[str, ...]]:
        """The tuples of banks that the bank rule allows for an instruction's slot operands.

        For a commutative instruction, this includes the tuples that become legal when emission
        exchanges its first two sources.
        """
        choices = self.target.bank_choices(opcode)
        permitted = {tuple(choice.values()) for choice in choices}
        if opcode.commutes:
            a, b = (operand.name for operand in opcode.sources[:2])
            permitted |= {tuple((c | {a: c[b], b: c[a]}).values()) for c in choices}
        return permitted

    def idioms_between(
        self, idioms: Sequence[RuleStep], result: str, source: str
    ) -> list[RuleStep]:
        """The idioms that can write r in the bank `result`, and read x from a bank in `source`."""
        open_banks = {"r": result, "x": source}

        def fits(idiom: RuleStep, banks: tuple[str, ...]) -> bool:
            banks_of_x: set[str] = set()
            for argument, bank in zip(_slots_of(idiom), banks, strict=True):
                allowed = (
                    open_banks[argument] if isinstance(argument, str) else self.banks_of(argument)
                )
                if bank not in allowed:
                    return False
                if argument == "x":
                    banks_of_x.add(bank)
            return len(banks_of_x) <= 1  # x may be read twice, but it lies in one bank

        return [
            idiom
            for idiom in idioms
            if any(fits(idiom, banks) for banks in self.permitted(_opcode(idiom)))
        ]

    @cached_property
    def port_slots(self) -> list[Slot]:
        """The standard places of a program's status and ports, in order. The status has the first.

        The places alternate between the banks, but only those that a copy can both write and read.
        """

        def is_open(bank: str) -> bool:
            idioms, every = self.copies, "".join(self.slots)
            is_read = any(self.idioms_between(idioms, other, bank) for other in every)
            return is_read and bool(self.idioms_between(idioms, bank, every))

        banks = list(filter(is_open, self.slots)) or list(self.slots)
        pinned = set(map(slot_at, self.placement.pins.values()))
        slots = [slot for bank in banks for slot in self.slots[bank] if slot not in pinned]
        return sorted(slots, key=lambda slot: slot.number)

    @cached_property
    def late_constants(self) -> dict[Constant, str]:
        """The constants that idioms and padding read, with the banks in which each needs a slot."""
        if len(self.slots) > 1:  # the banks decide which idiom is used
            idioms = [*self.copies, *self.clearings, *self.jumps[:1]]
        else:
            idioms = [*self.copies[:1], *self.clearings[:1], *self.jumps[:1]]
        values = {value for idiom in idioms for value in _constants_of(idiom)}
        may_pad = not self.selects
        if may_pad or (self.clearings and "x" in self.clearings[0].arguments):
            values.add(0)
        return {value: self._banks_lacking(value) for value in sorted(values)}

    def _banks_lacking(self, value: int) -> str:
        """The banks that need a slot with this value, so that every operand can read it."""
        fixed = self._fixed_banks.get(value, set())
        operands = [operand for opcode in self.cycles for operand in opcode.sources]
        has_rule = self.target.data.allowed_banks or self.target.data.forbidden_banks
        if not has_rule and all(fixed.intersection(operand.banks) for operand in operands):
            return ""
        return "".join(bank for bank in self.slots if bank not in fixed)

    def banks_of(self, constant: Constant) -> str:
        """The banks that can hold the constant. If there are none, it must be computed."""
        banks = set(self._fixed_banks.get(constant, ()))
        if self.target.data.preloaded:
            banks.update(self.slots)
        elif constant == 0:
            banks.update(self.late_constants.get(0, ""))
        return "".join(bank for bank in self.target.all_banks if bank in banks)

    def needs_slot(self, constant: Constant, bank: str) -> bool:
        """Whether a constant in this bank takes a slot beyond those of the late constants."""
        is_late = bank in self.late_constants.get(constant, "")
        return not is_late and bank not in self._fixed_banks.get(constant, ())


def _opcode(idiom: RuleStep) -> Opcode:
    assert idiom.opcode
    return idiom.opcode


def _slots_of(idiom: RuleStep) -> Iterator[str | int]:
    """The arguments of an idiom that are slots: names, or constants."""
    return (argument for operand, argument in idiom.operands if operand.role is Role.SLOT)


def _constants_of(idiom: RuleStep) -> list[int]:
    return [argument for argument in _slots_of(idiom) if isinstance(argument, int)]
