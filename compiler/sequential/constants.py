"""Computes the constants that a core can read neither from a table nor from preloaded memory."""

from collections.abc import Iterator
from functools import cached_property
from itertools import product
from math import log2
from typing import NamedTuple

from ...fields import PrimeField
from ...isa.sequential.expressions import evaluated
from ...isa.sequential.instructions import Opcode, Role
from .machine import InstructionSet
from .rules.rule import Rule, RuleStep

_MOST_TRIALS = 4096
"""The sets of operands to try on one instruction."""
_LONG, _MOST_TERMS = 1 << 24, 3


class ConstantDerivation(NamedTuple):
    """A rule that gives a constant from others, which are nearer to those at hand."""

    rule: Rule
    inputs: dict[str, int]


class Recipes:
    def __init__(self, machine: InstructionSet) -> None:
        self._machine = machine
        self._modulus = machine.traits.integer_modulus
        self._ring = "field" if machine.counts_in_field else "integer"

    def length(self, value: int) -> int:
        """Roughly, in instructions."""
        if self._machine.banks_of(value):
            return 0
        return 1 if self._direct(value) else 2 if self._nearby(value) else value.bit_length() + 2

    def of(self, value: int) -> ConstantDerivation | None:
        """The recipe for a value that is not at hand: a short cut, or doubling and adding."""
        if found := self._direct(value) or self._nearby(value):
            return found
        if value < 2 or value >= self._modulus:
            return None
        for base in (*self._at_hand, self._modulus):
            if 0 < base - value < value >> 8:
                return self._by("sub", x=base % self._modulus, y=base - value)
        if by_product := self._by_product(value):
            return by_product
        return self._by("add", x=value - 1, y=1) if value % 2 else self._by("double", x=value // 2)

    def _by_product(self, value: int) -> ConstantDerivation | None:
        """A step of Horner's rule, in whichever small constant at hand gains most for its words.

        Doubling takes a word and a half for each bit, and this less than half a word.
        """
        machine = self._machine
        if not _LONG < value < machine.field.size or machine.target.is_montgomery:
            return None
        best, best_gain = None, 0.0
        for base in self._small:
            for digit in (value % base, value % base - base) if base > 2 else ():
                terms = self._sums.get(digit)
                if terms is not None and (gain := log2(base) / (1 + len(terms))) > best_gain:
                    best, best_gain = (base, terms), gain
        if best is None:
            return None
        base, terms = best
        if terms:
            term = terms[-1]
            return self._by("add" if term > 0 else "sub", x=value - term, y=abs(term))
        rule, inputs = machine.rule("field.mul"), {"x": value // base, "y": base}
        return ConstantDerivation(rule, inputs) if rule and self._is_exact(rule, inputs) else None

    def _is_exact(self, product: Rule, inputs: dict[str, int]) -> bool:
        """Whether the field's product is that of integers here, even if it has an erratum."""
        if not isinstance(self._machine.field, PrimeField) or len(product.steps) != 1:
            return False
        opcode, arguments = product.steps[0]
        assert opcode
        names, meaning = (operand.name for operand in opcode.operands), opcode.exact
        given = {name: inputs.get(str(x), x) for name, x in zip(names, arguments, strict=True)}
        values = meaning.function(self._machine.unit, *map(given.get, meaning.reads))
        results = dict(zip(meaning.results, values, strict=True))
        return results[opcode.results[0].name] == inputs["x"] * inputs["y"]

    @cached_property
    def _small(self) -> list[int]:
        return [value for value in self._at_hand if 0 < value < _LONG]

    @cached_property
    def _sums(self) -> dict[int, tuple[int, ...]]:
        """Numbers that a few small constants at hand add up to, each with the fewest terms."""
        sums: dict[int, tuple[int, ...]] = {0: ()}
        for _ in range(_MOST_TERMS):
            for (total, terms), value in product(list(sums.items()), self._small):
                for term in (value, -value):
                    sums.setdefault(total + term, (*terms, term))
        return sums

    def _by(self, name: str, **inputs: int) -> ConstantDerivation | None:
        rule = self._machine.rule(f"{self._ring}.{name}")
        return rule and ConstantDerivation(rule, inputs)

    def _direct(self, value: int) -> ConstantDerivation | None:
        book = self._machine.book
        loads = (r for r in book.plausible(book.goals.copy(book.goals.word)) if "x" in r.immediates)
        load = next((rule for rule in loads if rule.takes({"x": value})), None)
        if load and book.is_proved(load, book.goals.copy(book.goals.word)):
            return ConstantDerivation(load, {"x": value})
        return self._first_steps.get(value)

    def _nearby(self, value: int) -> ConstantDerivation | None:
        """One sum or difference away from what a single instruction gives."""
        for base in (base for base in self._at_hand if max(base, value) < self._modulus):
            for name, other in (("add", value - base), ("sub", base - value)):
                if self._direct(other := other % self._modulus):
                    return self._by(name, x=base, y=other)
        return None

    @cached_property
    def _at_hand(self) -> list[int]:
        values = {0, *self._machine.target.fixed_values.values()}
        return sorted(filter(self._machine.banks_of, values))

    @cached_property
    def _first_steps(self) -> dict[int, ConstantDerivation]:
        """All that one instruction makes of the constants at hand, found by running it."""
        found: dict[int, ConstantDerivation] = {}
        for opcode in sorted(self._machine.cycles, key=self._machine.cycles.__getitem__):
            for value, step in self._outcomes(opcode):
                found.setdefault(value, ConstantDerivation(Rule((step,)), {}))
        return found

    def _outcomes(self, opcode: Opcode) -> Iterator[tuple[int, RuleStep]]:
        meanings, results = (opcode.meaning, opcode.exact), opcode.results
        unit = self._machine.unit
        is_pure = not (opcode.control or opcode.uses_stream or opcode.registers_read)
        is_pure = is_pure and not opcode.meaning.moduli
        if not is_pure or len(results) != 1 or results[0] in opcode.sources:
            return
        choices = [[0, 1] if o.role is Role.IMMEDIATE else self._at_hand for o in opcode.operands]
        choices[opcode.result_positions[0]] = [0]
        for _, numbers in zip(range(_MOST_TRIALS), product(*choices), strict=False):
            given = {o.name: number for o, number in zip(opcode.operands, numbers, strict=True)}
            given |= unit.set_up
            if not evaluated([opcode.meaning.domain], given, unit)[0]:
                continue
            ideal, exact = (
                each.function(unit, *map(given.get, each.reads))[
                    [*each.results].index(results[0].name)
                ]
                for each in meanings
            )
            if ideal == exact:
                arguments = ("r" if o in results else given[o.name] for o in opcode.operands)
                yield int(exact), RuleStep(opcode, tuple(arguments))
