"""Decides whether a rule reaches a goal.

The rule is executed symbolically, which gives an expression for each of its results. Samples
refute most false claims quickly, and `isa/sequential/equivalence.py` proves the true ones.
"""

from collections.abc import Mapping
from itertools import islice
from typing import NamedTuple

from ....fields import PrimeField
from ....isa import SequentialTarget
from ....isa.refusals import Fault
from ....isa.sequential.alu import ModularAlu
from ....isa.sequential.equivalence import compare
from ....isa.sequential.expressions import (
    Expression,
    constant,
    evaluated,
    substituted,
    variable,
    variables_in,
)
from ....isa.sequential.meaning import TAKEN
from ....isa.sequential.samples import samples
from .goals import Goal, in_register
from .rule import Argument, Rule

_SAMPLES, _QUICK_SAMPLES = 200, 12


class Flaw(NamedTuple):
    """Why a rule is not accepted.

    `inputs` is a counterexample. If it is None, the rule could be neither proved nor refuted.
    """

    inputs: Mapping[str, int] | None = None
    what: str = ""


class _Obligation(NamedTuple):
    """Two expressions that must be equal on all inputs."""

    name: str
    """A result of the rule, or an instruction whose operands must lie in its domain."""
    found: Expression
    wanted: Expression
    is_domain: bool = False


class Claim:
    """The claim that a rule reaches a goal."""

    def __init__(self, rule: Rule, goal: Goal, target: SequentialTarget, unit: ModularAlu) -> None:
        self._unit = unit
        self._ring = PrimeField(goal.modulus) if goal.modulus else unit.field
        self._radix = target.radix(self._ring)
        inputs = {each.detail: each for each in goal.inputs}
        # An input that is an immediate needs to work only for the values that fit.
        narrowed = {
            name: variable(name, min(highest, inputs[name].high))
            for name, highest in rule.immediates.items()
        }
        values, domains = _execute(rule, inputs | narrowed, target, unit)
        expected = substituted([expression for _, expression in goal.expected], narrowed)
        self._obligations = [
            _Obligation(name, goal.seen_in(values[name]), wanted)
            for (name, _), wanted in zip(goal.expected, expected, strict=True)
        ]
        self._obligations += domains
        self._roots = [side for each in self._obligations for side in (each.found, each.wanted)]
        """Both sides of all obligations, in turn: found, wanted, found, wanted, and so on."""

    def is_plausible(self) -> bool:
        """Whether the claim holds on a few samples."""
        return self._flaw_in_samples(_QUICK_SAMPLES) is None

    def flaw(self) -> Flaw | None:
        """What is wrong with the claim, or None if it is proved."""
        if all(each.found is each.wanted for each in self._obligations):
            return None
        if flaw := self._flaw_in_samples(_QUICK_SAMPLES):
            return flaw
        for each in self._obligations:
            verdict = compare(each.found, each.wanted, self._ring, self._radix)
            if not verdict.is_proved:
                flaw = self._flaw_in_samples(_SAMPLES) or self._flaw_on(verdict.suspect or {})
                return flaw or Flaw()
        return None

    def _flaw_in_samples(self, count: int) -> Flaw | None:
        variables = sorted(variables_in(self._roots), key=lambda each: each.detail)
        for inputs in islice(samples(variables, self._ring.size, _SAMPLES), count):
            if flaw := self._flaw_on(inputs):
                return flaw
        return None

    def _flaw_on(self, inputs: Mapping[str, int]) -> Flaw | None:
        try:
            results = evaluated(self._roots, inputs, self._unit)
        except Fault as fault:
            return Flaw(inputs, str(fault))
        for each, found, wanted in zip(self._obligations, results[::2], results[1::2], strict=True):
            if found == wanted:
                continue
            if each.is_domain:
                what = f"{each.name} gets an operand beyond the modulus or its `requires`"
                return Flaw(inputs, what)
            return Flaw(inputs, f"{each.name} is {found:#x}, and should be {wanted:#x}")
        return None


def _execute(
    rule: Rule, inputs: Mapping[str, Expression], target: SequentialTarget, unit: ModularAlu
) -> tuple[dict[str, Expression], list[_Obligation]]:
    """Runs a rule on expressions.

    Gives what each name holds at the end, and what the instructions require of their operands.
    """
    values = dict(inputs)
    set_up = {name: constant(value) for name, value in unit.set_up.items()}
    for name, bits in target.registers.items():
        values[in_register(name)] = variable(in_register(name), (1 << bits) - 1)
    domains: list[_Obligation] = []

    def value_of(argument: Argument) -> Expression:
        return constant(argument) if isinstance(argument, int) else values[argument]

    for step in rule.steps:
        if step.opcode is None:
            result, source = step.arguments
            values[str(result)] = value_of(source)
            continue
        given = {operand.name: argument for operand, argument in step.operands}
        meaning = step.opcode.meaning
        read = {name: value_of(given.get(name, in_register(name))) for name in meaning.reads}
        domain, *results = substituted([meaning.domain, *meaning.results.values()], read | set_up)
        domains.append(_Obligation(step.opcode.name, domain, constant(1), is_domain=True))
        for name, expression in zip(meaning.results, results, strict=True):
            place = TAKEN if name == TAKEN else given.get(name, in_register(name))
            values[str(place)] = expression
    return values, domains
