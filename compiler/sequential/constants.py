"""Materialises the constants that a core can read neither from a table nor from preloaded memory.

It takes a number, and gives one rule that computes it from simpler numbers: 100 may be 50 doubled.
The selector then asks for each of those in turn, until it reaches available constants, which are
those that some bank holds.
"""

from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice, product
from math import log2
from typing import NamedTuple

from ...fields import PrimeField
from ...isa.sequential.expressions import evaluated
from ...isa.sequential.instructions import Opcode, Role
from ...isa.sequential.meaning import Meaning
from .machine import InstructionSet
from .rules.rule import Rule, RuleStep

_MOST_TRIALS = 4096
"""How many sets of operands to try on one instruction."""
_LONG = 1 << 24
"""Numbers above this are built by Horner's rule, from available constants below it."""
_MOST_TERMS = 3
"""How many available constants may add up to one digit in Horner's rule."""


class ConstantDerivation(NamedTuple):
    """A rule that gives a constant from others, which are nearer to the available ones."""

    rule: Rule
    inputs: dict[str, int]


class Recipes:
    """Finds how to compute constants on one machine."""

    def __init__(self, machine: InstructionSet) -> None:
        self._machine = machine
        self._modulus = machine.traits.integer_modulus
        self._ring = "field" if machine.counts_in_field else "integer"

    def length(self, value: int) -> int:
        """A rough count of the instructions that compute a value."""
        if self._machine.banks_of(value):
            return 0
        if self._direct(value):
            return 1
        if self._nearby(value):
            return 2
        return value.bit_length() + 2

    def of(self, value: int) -> ConstantDerivation | None:
        """The last step in computing a value that is not available, or None if none is found.

        The first of these that applies is taken: one instruction on available constants or an
        immediate; such a result added to or taken from an available constant; a small distance
        below an available constant or the modulus; Horner's rule; double-and-add.
        """
        if found := self._direct(value) or self._nearby(value):
            return found
        if value < 2 or value >= self._modulus:
            return None
        for base in (*self._available, self._modulus):
            if 0 < base - value < value >> 8:  # the difference is 8 bits shorter than the value
                return self._by("sub", x=base % self._modulus, y=base - value)
        if by_product := self._by_product(value):
            return by_product
        if value % 2:
            return self._by("add", x=value - 1, y=1)
        return self._by("double", x=value // 2)

    def _by_product(self, value: int) -> ConstantDerivation | None:
        """A step of Horner's rule, value = quotient * base + digit, or None if none applies.

        The base is a small available constant, and the digit is a sum or difference of a few such.
        The base that gains most bits per instruction is chosen. If its digit is 0, the step is the
        product. Otherwise the step adds or subtracts one term of the digit, and the rest is left to
        later calls. With a large base, this is far shorter than double-and-add, which takes about
        1.5 words per bit.
        """
        machine = self._machine
        if not _LONG < value < machine.field.size or machine.target.is_montgomery:
            return None
        best, best_gain = None, 0.0
        for base in self._small:
            if base <= 2:
                continue
            for digit in (value % base, value % base - base):
                terms = self._sums.get(digit)
                if terms is None:
                    continue
                gain = log2(base) / (1 + len(terms))
                if gain > best_gain:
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
        """Whether the rule `product` gives the integer product of the inputs on the real hardware.

        The instruction's `exact` meaning is run, since the multiplier may have an erratum.
        """
        if not isinstance(self._machine.field, PrimeField) or len(product.steps) != 1:
            return False
        opcode, arguments = product.steps[0]
        assert opcode
        given = {
            operand.name: inputs.get(str(argument), argument)
            for operand, argument in zip(opcode.operands, arguments, strict=True)
        }
        results = self._run(opcode.exact, given)
        return results[opcode.results[0].name] == inputs["x"] * inputs["y"]

    def _run(self, meaning: Meaning, given: Mapping[str, object]) -> dict[str, int]:
        """The results of an instruction on these operands, by name."""
        values = meaning.function(self._machine.unit, *map(given.get, meaning.reads))
        return dict(zip(meaning.results, values, strict=True))

    @cached_property
    def _small(self) -> list[int]:
        return [value for value in self._available if 0 < value < _LONG]

    @cached_property
    def _sums(self) -> dict[int, tuple[int, ...]]:
        """Maps each signed sum of a few small available constants to its shortest list of terms."""
        sums: dict[int, tuple[int, ...]] = {0: ()}
        for _ in range(_MOST_TERMS):
            for (total, terms), value in product(list(sums.items()), self._small):
                for term in (value, -value):
                    sums.setdefault(total + term, (*terms, term))
        return sums

    def _by(self, name: str, **inputs: int) -> ConstantDerivation | None:
        """The derivation by an operation on integers, if the target has a rule for it."""
        rule = self._machine.rule(f"{self._ring}.{name}")
        return ConstantDerivation(rule, inputs) if rule else None

    def _direct(self, value: int) -> ConstantDerivation | None:
        """One instruction that gives the value, from an immediate or from available constants."""
        book = self._machine.book
        goal = book.goals.copy(book.goals.word)
        loads = (rule for rule in book.plausible(goal) if "x" in rule.immediates)
        load = next((rule for rule in loads if rule.takes({"x": value})), None)
        if load and book.is_proved(load, goal):
            return ConstantDerivation(load, {"x": value})
        return self._first_steps.get(value)

    def _nearby(self, value: int) -> ConstantDerivation | None:
        """The value as an available constant plus or minus what one instruction gives."""
        for base in self._available:
            if max(base, value) >= self._modulus:
                continue
            for name, distance in (("add", value - base), ("sub", base - value)):
                other = distance % self._modulus
                if self._direct(other):
                    return self._by(name, x=base, y=other)
        return None

    @cached_property
    def _available(self) -> list[int]:
        values = {0, *self._machine.target.fixed_values.values()}
        return sorted(filter(self._machine.banks_of, values))

    @cached_property
    def _first_steps(self) -> dict[int, ConstantDerivation]:
        """The values that one instruction makes of the available constants, found by running it."""
        found: dict[int, ConstantDerivation] = {}
        for opcode in sorted(self._machine.cycles, key=self._machine.cycles.__getitem__):
            for value, step in self._outcomes(opcode):
                found.setdefault(value, ConstantDerivation(Rule((step,)), {}))
        return found

    def _outcomes(self, opcode: Opcode) -> Iterator[tuple[int, RuleStep]]:
        """The values that an instruction gives on available constants, each with its step.

        Operands are skipped if the instruction is not defined on them, or if an erratum makes the
        hardware's result differ from the described one.
        """
        if opcode.control or opcode.uses_stream or opcode.registers_read or opcode.meaning.moduli:
            return
        if len(opcode.results) != 1 or opcode.results[0] in opcode.sources:
            return
        (result,), unit = opcode.results, self._machine.unit
        choices = [[0, 1] if o.role is Role.IMMEDIATE else self._available for o in opcode.operands]
        choices[opcode.result_positions[0]] = [0]
        for numbers in islice(product(*choices), _MOST_TRIALS):
            given = {o.name: number for o, number in zip(opcode.operands, numbers, strict=True)}
            given |= unit.set_up
            (is_in_domain,) = evaluated([opcode.meaning.domain], given, unit)
            if not is_in_domain:
                continue
            ideal = self._run(opcode.meaning, given)[result.name]
            exact = self._run(opcode.exact, given)[result.name]
            if ideal == exact:
                arguments = ("r" if o == result else given[o.name] for o in opcode.operands)
                yield int(exact), RuleStep(opcode, tuple(arguments))
