"""Proves that two expressions are equal for all values of their variables.

The compiler uses this to prove its rules for instruction selection, and the validator to recognise
what a few instructions compute together. The steps, cheapest first, are:

- The expressions are equal if they are the same tree, up to the order of commuting operands.
- A one-bit variable splits the problem into two cases.
- The expressions are equal if both are below a modulus, and are the same polynomial modulo it.
- Z3 decides the rest.

Z3 is not asked to multiply large unknowns. It sees each product as a fresh variable within the
product's bounds, and products that expand to the same polynomial share that variable. So a proof by
Z3 is sound, but a counterexample may be false.
"""

from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from typing import Any, NamedTuple

from ...fields import BinaryField, Field, PrimeField
from .expressions import (
    BITWISE,
    IN_FIELD,
    ON_NUMBERS,
    Expression,
    WordOperator,
    are_alike,
    constant,
    is_in_field,
    is_product,
    parts_of,
    substituted,
    variables_in,
)

_WORK = 20_000_000
"""The limit on one query, in Z3's own units, which do not depend on the computer."""
_MOST_TERMS = 500
"""A subexpression whose polynomial has more terms than this is taken as one unknown."""
_SMALL_QUOTIENT = 4
"""A remainder is written with comparisons if at most this many quotients are possible."""

Monomial = frozenset[tuple[Expression, int]]
"""Unknowns, each with its exponent."""
Polynomial = dict[Monomial, int]
"""The coefficient of each monomial."""


class RuleVerdict(NamedTuple):
    """The result of `compare`. Without a proof and without a `suspect`, Z3 has given up."""

    is_proved: bool
    suspect: dict[str, int] | None = None
    """Z3's counterexample: a value for each variable, by name.

    It may be false, since Z3 does not compute products. The caller must evaluate both sides on it.
    """


@lru_cache(maxsize=4096)
def compare(one: Expression, other: Expression, field: Field, radix: int) -> RuleVerdict:
    """Tries to prove two expressions equal. `radix` is what the ALU divides its products by."""
    if are_alike(one, other):
        return RuleVerdict(True)
    if bit := next((each for each in variables_in([one, other]) if each.is_bit), None):
        return _compare_by_cases(one, other, bit.detail, field, radix)
    in_field = _Polynomials(field, radix)
    # If a side is `x % m` with a constant m, the two are also compared as polynomials modulo m.
    rings = [in_field]
    for side in (one, other):
        if side.operator is WordOperator.REMAINDER and (modulus := side.operands[1].value):
            rings.append(_Polynomials(PrimeField(modulus), None))
    for ring in rings:
        is_reduced = one.is_below(ring.size) and other.is_below(ring.size)
        if is_reduced and ring.of(one) == ring.of(other):
            return RuleVerdict(True)
    return _Solver(in_field).compare(one, other)


def _compare_by_cases(
    one: Expression, other: Expression, bit: str, field: Field, radix: int
) -> RuleVerdict:
    """Compares two expressions for each value of the one-bit variable of that name."""
    for value in (0, 1):
        left, right = substituted([one, other], {bit: constant(value)})
        verdict = compare(left, right, field, radix)
        if verdict.suspect is not None:
            return RuleVerdict(False, verdict.suspect | {bit: value})
        if not verdict.is_proved:
            return verdict
    return RuleVerdict(True)


class _Polynomials:
    """Expands expressions into polynomials that are congruent to them in `ring`.

    A subexpression that is no ring operation, such as a variable or a comparison, becomes an
    unknown of the polynomial. `radix` is what the ALU divides its products by. It is None if `ring`
    is not the ALU's field, and the ALU's operations are then unknowns too.
    """

    def __init__(self, ring: Field, radix: int | None) -> None:
        self.ring = ring
        self.size = ring.size
        self._unscale = None if radix is None else ring.power(radix, -1)
        self._known: dict[Expression, Polynomial] = {}

    def of(self, expression: Expression) -> Polynomial:
        for part in parts_of([expression]):
            if part not in self._known:
                polynomial = self._expanded(part)
                if polynomial is None or len(polynomial) > _MOST_TERMS:
                    polynomial = {frozenset([(part, 1)]): 1}
                self._known[part] = polynomial
        return self._known[expression]

    def _expanded(self, part: Expression) -> Polynomial | None:
        """The polynomial of one operation, from its operands'; None if it must be an unknown."""
        if part.value is not None:
            return self._scaled({Monomial(): 1}, self.ring.element(part.value))
        if len(part.operands) < 2:
            return None
        a, b = (self._known[each] for each in part.operands[:2])
        operator, minus_one = part.operator, self.ring.subtract(0, 1)
        if operator in IN_FIELD:
            is_own = not part.detail.names_modulus or part.operands[2].value == self.size
            if self._unscale is None or not is_own or not is_in_field(part.operands, part.detail):
                return None
            if operator is WordOperator.PRODUCT:
                return self._scaled(self._product(a, b), self._unscale)
            return self._sum(a, b if operator is WordOperator.SUM else self._scaled(b, minus_one))
        if isinstance(self.ring, BinaryField):
            return self._sum(a, b) if operator is WordOperator.XOR else None
        match operator:
            case WordOperator.ADD:
                return self._sum(a, b)
            case WordOperator.SUBTRACT:
                return self._sum(a, self._scaled(b, minus_one))
            case WordOperator.MULTIPLY:
                return self._product(a, b)
            case WordOperator.REMAINDER if (part.operands[1].value or 1) % self.size == 0:
                return a
        return None

    def _sum(self, a: Polynomial, b: Polynomial) -> Polynomial:
        total = {key: self.ring.add(a.get(key, 0), b.get(key, 0)) for key in a | b}
        return {key: coefficient for key, coefficient in total.items() if coefficient}

    def _scaled(self, a: Polynomial, factor: int) -> Polynomial:
        return self._sum({key: self.ring.multiply(each, factor) for key, each in a.items()}, {})

    def _product(self, a: Polynomial, b: Polynomial) -> Polynomial:
        product = Polynomial()
        for one, x in a.items():
            for other, y in b.items():
                key = frozenset((Counter(dict(one)) + Counter(dict(other))).items())
                product[key] = self.ring.add(product.get(key, 0), self.ring.multiply(x, y))
        return self._sum(product, {})


class _Solver:
    """One query to Z3.

    The query is in integers, unless an operation needs bit vectors. Those are then so wide that no
    value overflows.
    """

    def __init__(self, polynomials: _Polynomials) -> None:
        import z3  # slow to import, and most targets never need it

        self._z3: Any = z3
        self._polynomials = polynomials
        self._is_binary = isinstance(polynomials.ring, BinaryField)
        self._solver = z3.Solver()
        self._unknowns: dict[Hashable, Any] = {}
        self._bits: int | None = None
        """The width of the bit vectors; None if the query is in integers."""

    def compare(self, one: Expression, other: Expression) -> RuleVerdict:
        z3, parts = self._z3, self._needed([one, other])
        if any(map(self._needs_bit_vectors, parts)):
            self._bits = 3 + max(part.magnitude_bits for part in parts)
        terms: dict[Expression, Any] = {}
        for part in parts:
            terms[part] = self._term(part, [terms.get(each) for each in part.operands])
        self._solver.set(rlimit=_WORK)
        self._solver.add(terms[one] != terms[other])
        answer = self._solver.check()
        if answer != z3.sat:
            return RuleVerdict(answer == z3.unsat)
        model: Any = self._solver.model()
        variables = (part for part in parts if part.operator is WordOperator.VARIABLE)
        suspect = {
            each.detail: model.eval(terms[each], model_completion=True).as_long()
            for each in variables
        }
        return RuleVerdict(False, suspect)

    def _needed(self, roots: list[Expression]) -> list[Expression]:
        """The subexpressions that need a term: all but those that occur only inside an unknown."""
        parts = parts_of(roots)
        needed = set(roots)
        for part in reversed(parts):
            if part in needed and self._name_of_unknown(part) is None:
                needed.update(part.operands)
        return [part for part in parts if part in needed]

    def _name_of_unknown(self, part: Expression) -> Hashable | None:
        """The identity of the Z3 variable that stands for a part; None if the part is translated.

        Parts with equal identities have equal values, and share a variable. The identity of a
        reduced product is its polynomial, that of an integer product is the set of its factors, and
        any other unknown is its own identity.
        """
        size = self._polynomials.size
        is_remainder = part.operator is WordOperator.REMAINDER and part.operands[1].value == size
        if part.operator is WordOperator.PRODUCT or (
            is_remainder and not self._is_binary and any(map(is_product, parts_of([part])))
        ):
            return frozenset(self._polynomials.of(part).items()) if part.is_below(size) else part
        if is_product(part):
            return frozenset(part.operands)
        if part.operator in IN_FIELD and part.operands[2].value is None:
            return part  # its modulus is not known
        return part if part.operator is WordOperator.VARIABLE else None

    def _needs_bit_vectors(self, part: Expression) -> bool:
        if part.operator in (WordOperator.SUM, WordOperator.DIFFERENCE):
            return self._may_be_xor(part)
        if part.operator is WordOperator.BIT:
            return part.operands[1].value is None
        return part.operator is WordOperator.POWER_OF_TWO or (
            part.operator in BITWISE and not all(each.is_bit for each in part.operands)
        )

    def _may_be_xor(self, operation: Expression) -> bool:
        """Whether a sum or a difference is that of GF(2^m), and so an XOR.

        If the operation names a constant modulus, an even one means GF(2^m), since all others are
        odd.
        """
        if operation.detail.names_modulus and (modulus := operation.operands[2].value):
            return modulus % 2 == 0
        return self._is_binary

    def _number(self, value: int) -> Any:
        return self._z3.BitVecVal(value, self._bits) if self._bits else self._z3.IntVal(value)

    def _bit(self, condition: Any) -> Any:
        return self._z3.If(condition, self._number(1), self._number(0))

    def _term(self, part: Expression, operands: list[Any]) -> Any:
        """Z3's term for a part, given the terms for its operands."""
        z3 = self._z3
        if part.value is not None:
            return self._number(part.value)
        if (name := self._name_of_unknown(part)) is not None:
            if name not in self._unknowns:
                label = f"v{len(self._unknowns)}"
                self._unknowns[name] = z3.BitVec(label, self._bits) if self._bits else z3.Int(label)
            unknown = self._unknowns[name]
            self._solver.add(unknown >= part.low, unknown <= part.high)
            return unknown
        a = operands[0]
        b: Any = operands[1] if len(operands) > 1 else None
        match part.operator:
            case WordOperator.SUM | WordOperator.DIFFERENCE if self._may_be_xor(part):
                return a ^ b
            case WordOperator.SUM:
                wrapped = self._remainder(a + b - operands[2], part.detail.highest + 1)
                return z3.If(a + b < operands[2], a + b, wrapped)
            case WordOperator.DIFFERENCE:
                wrapped = self._remainder(a - b + operands[2], part.detail.highest + 1)
                return z3.If(a >= b, a - b, wrapped)
            case WordOperator.REMAINDER:
                return self._bounded_remainder(a, b, *part.operands)
            case WordOperator.DIVIDE:
                return self._quotient(a, b, part.operands[1].value)
            case WordOperator.BIT if self._bits:
                return a >> b & 1
            case WordOperator.BIT:
                return a / (1 << part.operands[1].low) % 2
            case WordOperator.POWER_OF_TWO:
                return self._number(1) << a
            case WordOperator.SELECT:
                return z3.If(a == 1, b, operands[2])
            case WordOperator.EQUAL | WordOperator.GREATER:
                return self._bit(ON_NUMBERS[part.operator](a, b))
            case WordOperator.AND | WordOperator.OR | WordOperator.XOR if not self._bits:
                logic = {WordOperator.AND: z3.And, WordOperator.OR: z3.Or, WordOperator.XOR: z3.Xor}
                return self._bit(logic[part.operator](a == 1, b == 1))
            case _:
                return ON_NUMBERS[part.operator](*operands)

    def _remainder(self, a: Any, modulus: int) -> Any:
        return a & (modulus - 1) if self._bits and modulus.bit_count() == 1 else a % modulus

    def _bounded_remainder(self, a: Any, b: Any, dividend: Expression, divisor: Expression) -> Any:
        """The term for a % b, where `a` and `b` are the terms for `dividend` and `divisor`.

        If the bounds allow only a few quotients, the term chooses among them by comparisons, which
        are easier for Z3 than a division.
        """
        if (modulus := divisor.value) is None:
            return a % b
        quotients = range(dividend.low // modulus, dividend.high // modulus + 1)
        is_mask = self._bits and modulus.bit_count() == 1
        if is_mask or quotients.stop - quotients.start > _SMALL_QUOTIENT:
            return self._remainder(a, modulus)
        remainder = a - quotients[0] * modulus
        for quotient in quotients[1:]:
            remainder = self._z3.If(a >= quotient * modulus, a - quotient * modulus, remainder)
        return remainder

    def _quotient(self, a: Any, b: Any, divisor: int | None) -> Any:
        if not self._bits:
            return a / b
        if divisor and divisor.bit_count() == 1:
            return a >> (divisor.bit_length() - 1)
        return (a - a % b) / b  # a bit vector's own division rounds towards zero
