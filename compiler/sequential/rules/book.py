"""Finds the rules that reach a goal, among single instructions and the target's own `rules`.

The search is generate and test. Each instruction is tried with every assignment of the goal's
inputs and of a few constants to its operands, and samples weed out the wrong ones. A rule is proved
only when it is about to be used.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import permutations, product, starmap

from ....diagnostics import did_you_mean
from ....fields import Field
from ....isa import SequentialTarget
from ....isa.description import Conflict
from ....isa.layers import leaves
from ....isa.sequential.alu import ModularAlu
from ....isa.sequential.instructions import Opcode, Operand, Role
from ....isa.sequential.meaning import TAKEN, Control
from ...operations import BOOLEAN, NONZERO, SELECT, SWAP, TESTS, fixed_bit, position_of
from .claim import Claim
from .goals import ARITHMETIC, CONVERT, Goal, Goals, in_register, is_flag
from .parsing import ParsedRule, read_rule
from .rule import Argument, Rule, RuleStep

_CHOICES = (SELECT, SWAP)
_CONSTANTS = (0, 1)
"""The constants that are tried as operands beside the goal's inputs, as in x + 0 for a copy."""
_MOST_OPERANDS = 5
"""Instructions with more operands are not tried, since the assignments grow exponentially."""
_PRICE_OF_A_SWITCH = 0.01


class RuleBook:
    """The rules of one target in one field.

    Making a book proves all of the target's own rules, and raises `UserError` at a false one.
    """

    def __init__(self, target: SequentialTarget, field: Field, unit: ModularAlu) -> None:
        self.goals = Goals(target, field)
        self.cycles = {opcode: unit.cycles(opcode) for opcode in target.operations.values()}
        one_bit = (name for name, bits in target.registers.items() if bits == 1)
        self.flags = [in_register(name) for name in one_bit if name not in target.mode_registers]
        self.carriers = [*self.flags, BOOLEAN, fixed_bit(0), NONZERO]
        """The forms in which a test may leave a condition."""
        self._target = target
        self._unit = unit
        self._switches = [opcode for opcode in self.cycles if _is_switch(opcode, target)]
        self._given: dict[str, ParsedRule] = {}
        """The rules that the target file gives, by the name of their operation."""
        self.plausible = cache(self.plausible)
        self.is_proved = cache(self.is_proved)
        self.cost = cache(self.cost)
        try:
            for name, text in leaves(target.rules):
                if text != "none":
                    self._add(name, text)
        except Conflict as conflict:
            raise target.error_for(conflict) from None

    @property
    def given_names(self) -> list[str]:
        """The operations for which the target file gives a rule."""
        return list(self._given)

    def best(self, goal: Goal, constants: Mapping[str, int] | None = None) -> Rule | None:
        """The cheapest proved rule for a goal, if `constants` are its constant inputs."""
        fitting = (rule for rule in self.plausible(goal) if rule.takes(constants or {}))
        return next((rule for rule in fitting if self.is_proved(rule, goal)), None)

    def plausible(self, goal: Goal) -> list[Rule]:
        """The rules that are right on a few samples, the cheapest first."""
        rules = list(self._single_instructions(goal))
        given = self._given.get(goal.name)
        if given and _suits(given, goal):
            rules.append(given.rule)
        found = [rule for rule in rules if self._claim(rule, goal).is_plausible()]
        return sorted(found, key=lambda rule: (self.cost(rule), _constant_weight(rule)))

    def is_proved(self, rule: Rule, goal: Goal) -> bool:
        return self._claim(rule, goal).flaw() is None

    def cost(self, rule: Rule) -> float:
        """An estimate of the rule's cycles.

        A copy between registers counts for half an instruction, since allocation removes most such
        copies. A switch of the modulus counts for almost nothing, since `modes.py` removes nearly
        all.
        """
        copy = min((cycles for opcode, cycles in self.cycles.items() if opcode.results), default=0)
        total = 0.0
        for opcode, arguments in rule.steps:
            if opcode in self._switches:
                total += _PRICE_OF_A_SWITCH
            elif opcode:
                total += self.cycles[opcode]
            else:
                _, source = arguments
                total += copy if isinstance(source, int) else copy / 2
        return total

    def _claim(self, rule: Rule, goal: Goal) -> Claim:
        return Claim(rule, goal, self._target, self._unit)

    def _single_instructions(self, goal: Goal) -> Iterator[Rule]:
        """Every rule of one instruction that reads all the goal's inputs, right or wrong."""
        results = [name for name, _ in goal.expected]
        slots = [name for name in results if name != TAKEN and not is_flag(name)]
        inputs = [each.detail for each in goal.inputs]
        modulus = goal.modulus or self._unit.field.size
        for opcode in self._target.operations.values():
            if not _may_give(opcode, results) or len(opcode.operands) > _MOST_OPERANDS:
                continue
            read = [o for o in opcode.operands if o in opcode.sources or o.role is Role.IMMEDIATE]
            spare = [f"t{number}" for number in range(len(opcode.results) - len(slots))]
            constants = (*_CONSTANTS, modulus) if opcode.meaning.moduli else _CONSTANTS
            beginnings = list(self._beginnings(opcode, constants))
            for sources in product([*inputs, *constants], repeat=len(read)):
                given = dict(zip(read, sources, strict=True))
                if set(inputs) <= set(sources) and all(starmap(_fits, given.items())):
                    for first, written in product(beginnings, permutations([*slots, *spare])):
                        yield Rule((*first, *_rule_of(opcode, given, written).steps))

    def _beginnings(self, opcode: Opcode, constants: Sequence[int]) -> Iterator[list[RuleStep]]:
        """What may come before the instruction: a switch of the modulus, if it needs one."""
        if self._target.mode_registers.isdisjoint(opcode.registers_read):
            yield []
            return
        for switch in self._switches:
            for arguments in product(constants, repeat=len(switch.operands)):
                if all(map(_fits, switch.operands, arguments)):
                    yield [RuleStep(switch, arguments)]

    def _add(self, name: str, text: object) -> None:
        """Parses and proves the rule that the target file gives for an operation."""
        key, goals = f"rules.{name}", self._goals_of(name)
        if not isinstance(text, str) or not goals:
            known = [*ARITHMETIC, CONVERT, *_CHOICES, *TESTS, fixed_bit(0)]
            raise Conflict(f"there is no operation `{name}`", did_you_mean(name, known), key)
        inputs = list(dict.fromkeys(each.detail for goal in goals for each in goal.inputs))
        parsed = read_rule(text, key, inputs, self._target)
        suited = [goal for goal in goals if _suits(parsed, goal)]
        if not suited:
            wanted = " and ".join(result for result, _ in goals[-1].expected)
            raise Conflict(f"the rule for `{name}` gives no result", f"it must write {wanted}", key)
        claims = [self._claim(parsed.rule, goal) for goal in suited]
        if not any(claim.flaw() is None for claim in claims):
            raise _false_rule(name, next(filter(Claim.is_plausible, claims), claims[0]))
        self._given[name] = parsed

    def _goals_of(self, name: str) -> list[Goal]:
        """The goals of which a rule with this name must reach one, the most usual first."""
        goals = self.goals
        if name in ARITHMETIC or name == CONVERT:
            return [goals.arithmetic(name)]
        if name in _CHOICES:
            return [goals.choice(name, each, goals.element) for each in (*self.flags, BOOLEAN)]
        position = position_of(name)
        if name in TESTS or (position is not None and position < self._target.slot_bits):
            return [
                goals.test(name, each, truth) for each in self.carriers for truth in (True, False)
            ]
        return []


def _suits(parsed: ParsedRule, goal: Goal) -> bool:
    """Whether a rule of the target file has the right names to be tried for a goal.

    The rule must write all the goal's results, and read nothing but the goal's inputs and its own
    temporaries. If the goal has a condition in the operand c, the rule must read that.
    """
    rule, written = parsed
    names = {each for step in rule.steps for each in step.arguments if isinstance(each, str)}
    inputs = {each.detail for each in goal.inputs}
    return (
        names - written <= inputs
        and ("c" in names or "c" not in inputs)
        and all(name in written for name, _ in goal.expected)
    )


def _is_switch(opcode: Opcode, target: SequentialTarget) -> bool:
    """Whether an instruction does nothing but choose the modulus."""
    results = opcode.meaning.results
    is_pure = not (opcode.registers_read or opcode.uses_stream)
    return is_pure and bool(results) and target.mode_registers.issuperset(results)


def _fits(operand: Operand, argument: Argument) -> bool:
    return isinstance(argument, str) or operand.role is Role.SLOT or argument in operand.values


def _may_give(opcode: Opcode, results: Sequence[str]) -> bool:
    """Whether an instruction has the right kinds of results, and no effect that rules forbid."""
    if TAKEN in results:
        return (
            opcode.control is Control.JUMP and not opcode.meaning.writes and not opcode.uses_stream
        )
    flags = [name for name in results if is_flag(name)]
    return (
        not opcode.control
        and not opcode.uses_stream
        and len(opcode.results) >= len(results) - len(flags)
        and set(flags) <= set(map(in_register, opcode.registers_written))
    )


def _rule_of(opcode: Opcode, sources: Mapping[Operand, Argument], results: Sequence[str]) -> Rule:
    """The rule for one instruction with these sources and results.

    An operand that is read and overwritten is first copied to where the result belongs.
    """
    written = dict(zip(opcode.results, results, strict=True))
    copies = [RuleStep(None, (name, sources[o])) for o, name in written.items() if o in sources]
    # "to" is a placeholder for a jump's target, which is neither a source nor a result.
    arguments = (written.get(each, sources.get(each, "to")) for each in opcode.operands)
    return Rule((*copies, RuleStep(opcode, tuple(arguments))))


def _constant_weight(rule: Rule) -> int:
    """Ranks rules of equal cost: that with fewer and smaller constants comes first."""
    return sum(1 + each for step in rule.steps for each in step.arguments if isinstance(each, int))


def _false_rule(name: str, claim: Claim) -> Conflict:
    """The error for a rule of the target file that is refuted, or cannot be proved."""
    flaw = claim.flaw()
    assert flaw
    if flaw.inputs is None:
        hint = "write it with fewer instructions, or with `product` in their `does`"
        return Conflict(f"the rule for `{name}` could not be proved", hint, f"rules.{name}")
    values = ", ".join(f"{each} = {value:#x}" for each, value in flaw.inputs.items())
    hint = f"with {values}: {flaw.what}" if values else flaw.what
    return Conflict(f"the rule for `{name}` is false", hint, f"rules.{name}")
