"""Rational functions as a domain for contracts.

A value stays a product of powers of polynomials, and a sum multiplies out only what its two sides
do not share. So no gcd is ever taken, and the squares of a Kummer step are never expanded.
"""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from math import gcd, lcm
from operator import sub
from typing import Any, NamedTuple

from ...diagnostics import limits
from ...fields import BinaryField, QuadraticField
from ...language.geometry import Geometry
from ..contracts.domains import Unsupported
from .polynomials import Polynomial, Polynomials

_FERMAT_ABOVE = 1 << 10
"""The size above which an exponent may be reduced by Fermat's little theorem."""


class RationalFunction(NamedTuple):
    """A coefficient times powers of polynomials, which are known by their numbers."""

    coefficient: Any
    factors: frozenset[tuple[int, int]] = frozenset()
    """Pairs of a factor's number and its exponent, which may be negative."""

    @property
    def numerator_factors(self) -> list[int]:
        """The numbers of the factors whose exponents are positive."""
        return [number for number, power in self.factors if power > 0]


_ZERO = RationalFunction(0)


class Functions:
    """The field of rational functions over a curve's field.

    On a generic curve the coefficients are rational numbers, or bits in characteristic 2.
    """

    def __init__(
        self, geometry: Geometry, symbols: int, check_deadline: Callable[[], object]
    ) -> None:
        field = geometry.field
        self._field = None if geometry.is_generic else field
        self._modulus = field.characteristic if self._field or field.characteristic == 2 else 0
        self.polynomials = Polynomials(self._modulus, symbols, check_deadline)
        self.factors: list[Polynomial] = []
        """The polynomials that occur as factors, by their numbers."""
        self.assumed_nonzero: list[RationalFunction] = []
        """The values that the results so far rely on not to be zero."""
        self._numbers: dict[frozenset[Any], int] = {}
        self._vanishes: dict[int, bool] = {}
        self._powers: dict[tuple[int, int], Polynomial] = {}
        self._sums: dict[tuple[RationalFunction, RationalFunction], RationalFunction] = {}
        self._square_roots: dict[RationalFunction, RationalFunction] = {_ZERO: _ZERO}
        self._adjoined = None
        """The root that generates a binary or a quadratic field over its prime field, if any."""
        if isinstance(self._field, BinaryField):
            ring = self.polynomials.ring
            bits = [ring(self._field.modulus >> i & 1) for i in range(self._field.bits + 1)]
            self._adjoined = self.polynomials.root(bits, "z")
        if isinstance(field, QuadraticField):
            coefficients = map(self.polynomials.ring, (field.constant, field.linear, 1))
            self._adjoined = self.polynomials.root(list(coefficients), "i")

    def element(self, integer: int) -> RationalFunction:
        if self._modulus == 2 and not self._field and abs(integer) > 1:
            raise Unsupported("a bit pattern depends on the field")
        return self.constant(self._field.element(integer) if self._field else integer)

    def constant(self, value: Any) -> RationalFunction:
        if self._adjoined and isinstance(self._field, QuadraticField) and value >= self._modulus:
            low, high = self._field.coefficients(value)
            return self._from_polynomial(self._adjoined * high + low)
        if self._adjoined and self._modulus == 2 and value > 1:
            return self._from_polynomial(
                sum(self._adjoined**i for i in range(value.bit_length()) if value >> i & 1)
            )
        return RationalFunction(self._reduced(value))

    def free(self, name: str) -> RationalFunction:
        return self._from_polynomial(self.polynomials.symbol(name))

    def is_zero(self, a: RationalFunction) -> bool:
        return not a.coefficient or any(map(self._is_zero, a.numerator_factors))

    def add(self, a: RationalFunction, b: RationalFunction) -> RationalFunction:
        if not a.coefficient or not b.coefficient:
            return a if a.coefficient else b
        if a.factors == b.factors:
            return self.multiply(
                RationalFunction(1, a.factors), RationalFunction(a.coefficient + b.coefficient)
            )
        if (a, b) not in self._sums:
            shared, (f, g) = self._over_shared([a, b])
            total = self.multiply(shared, self._from_polynomial(self.polynomials.trimmed(f + g)))
            # Also record total - a = b and total - b = a. A later subtraction then gives the
            # operand back in its factored form.
            self._sums |= {(total, self._negated(a)): b, (total, self._negated(b)): a}
            self._sums[a, b] = total
        return self._sums[a, b]

    def subtract(self, a: RationalFunction, b: RationalFunction) -> RationalFunction:
        return self.add(a, self._negated(b))

    def multiply(self, a: RationalFunction, b: RationalFunction) -> RationalFunction:
        powers = dict(a.factors)
        for number, power in b.factors:
            powers[number] = powers.get(number, 0) + power
        return self._normalised(a.coefficient * b.coefficient, powers)

    def power(self, a: RationalFunction, exponent: int) -> RationalFunction:
        if not a.coefficient:
            return RationalFunction(int(exponent == 0))
        if self._modulus:
            coefficient = pow(a.coefficient, exponent, self._modulus)
        elif abs(a.coefficient) != 1 and abs(exponent) > limits.FIELD_BITS:
            raise Unsupported("its numbers grow too large")
        else:
            coefficient = Fraction(a.coefficient) ** exponent
        return self._normalised(
            coefficient, {number: power * exponent for number, power in a.factors}
        )

    def square_root(self, a: RationalFunction, name: str) -> RationalFunction:
        a = _ZERO if self.is_zero(a) else a
        if a not in self._square_roots:
            coefficients = [self._negated(a), _ZERO, RationalFunction(1)]
            self._square_roots[a] = self.root(coefficients, name)
        return self._square_roots[a]

    def root(
        self, coefficients: Sequence[RationalFunction], name: str, extend: bool = False
    ) -> RationalFunction:
        """A root of the polynomial with these coefficients, lowest first.

        A linear equation is solved. Otherwise the root is a new symbol, with the polynomial as its
        relation.
        """
        numerators = [set(c.numerator_factors) for c in coefficients if c.coefficient]
        if set.intersection(*numerators):
            raise Unsupported("its `requires` has several families of solutions; state one")
        if len(coefficients) == 2:
            self.assumed_nonzero.append(coefficients[1])
            return self.multiply(coefficients[0], self.power(self._negated(coefficients[1]), -1))
        relation, leading = self._over_shared(coefficients)[1], coefficients[-1]
        # Where a common factor of the coefficients is zero, every value solves the equation, and
        # the root misses those solutions. Unless there is provably no such factor, exclude them by
        # assuming that the leading coefficient is not zero.
        if leading.factors and not extend and not self.polynomials.are_coprime(relation):
            self.assumed_nonzero.append(leading)
        if all(map(self.is_zero, coefficients[:-1])):
            return _ZERO
        return self._from_polynomial(self.polynomials.root(relation, name))

    def _negated(self, a: RationalFunction) -> RationalFunction:
        return RationalFunction(self._reduced(-a.coefficient), a.factors)

    def _is_zero(self, number: int) -> bool:
        """Whether the factor with this number vanishes, given the relations of the roots."""
        if number not in self._vanishes:
            self._vanishes[number] = self.polynomials.vanishes(self.factors[number])
        return self._vanishes[number]

    def _reduced(self, coefficient: Any) -> Any:
        """A coefficient in its normal form: a residue, an integer or a proper fraction."""
        if self._modulus:
            return coefficient % self._modulus
        if max(abs(coefficient.numerator), coefficient.denominator) >> limits.CONSTANT_BITS:
            raise Unsupported("its numbers grow too large")
        return coefficient.numerator if coefficient.denominator == 1 else coefficient

    def _normalised(self, coefficient: Any, powers: dict[int, int]) -> RationalFunction:
        """The function with this coefficient and these exponents, both reduced."""
        self.polynomials.check_deadline()
        if not (coefficient := self._reduced(coefficient)):
            return _ZERO
        if self._field:
            order = self._field.size - 1
            for number, power in powers.items():
                if abs(power) > max(_FERMAT_ABOVE, order // 2):
                    powers[number] = (power + order // 2) % order - order // 2
                    self.assumed_nonzero.append(RationalFunction(1, frozenset({(number, 1)})))
        return RationalFunction(coefficient, frozenset(pair for pair in powers.items() if pair[1]))

    def _over_shared(
        self, values: Sequence[RationalFunction]
    ) -> tuple[RationalFunction, list[Polynomial]]:
        """A factor that all the values share, and the polynomial that is left of each."""
        tables = [dict(value.factors) for value in values]
        present = [table for table, value in zip(tables, values, strict=True) if value.coefficient]
        numbers = {number for table in tables for number in table}
        shared = {number: min(table.get(number, 0) for table in present) for number in numbers}
        scale = lcm(*(value.coefficient.denominator for value in values))

        def rest(value: RationalFunction, table: dict[int, int]) -> Polynomial:
            if not value.coefficient:
                return self.polynomials.ring.zero
            excess = ((number, table.get(number, 0) - least) for number, least in shared.items())
            parts = sorted((self._power(*pair) for pair in excess if pair[1]), key=len)
            start = self.polynomials.ring.ground_new(int(value.coefficient * scale))
            return reduce(self.polynomials.product, parts, start)

        common = self._normalised(Fraction(1, scale) if scale > 1 else 1, dict(shared))
        return common, list(map(rest, values, tables))

    def _power(self, number: int, exponent: int) -> Polynomial:
        if (number, exponent) not in self._powers:
            self._powers[number, exponent] = self.polynomials.power(self.factors[number], exponent)
        return self._powers[number, exponent]

    def _from_polynomial(self, f: Polynomial) -> RationalFunction:
        """A polynomial as a product.

        Its content and the symbols that divide it are split off. Then polynomials such as `x + y`
        and `2*z*x + 2*z*y` share a factor, which can cancel without a gcd.
        """
        if not f:
            return _ZERO
        lowest = [min(powers) for powers in zip(*f, strict=True)]
        gens = self.polynomials.ring.gens
        powers = {self._number(gens[index]): power for index, power in enumerate(lowest) if power}
        content, terms = self._without_content(f)
        if len(terms) > 1:
            if powers:
                terms = {tuple(map(sub, each, lowest)): c for each, c in terms.items()}
            exponent = 1
            if self._modulus == 2:  # a polynomial whose exponents are all even is a square
                shared = gcd(*(e for each in terms for e in each))
                exponent = shared & -shared  # the highest power of two that divides them all
            if exponent > 1:
                terms = {tuple(e // exponent for e in each): c for each, c in terms.items()}
            powers[self._number(f.new(terms))] = exponent
        return self._normalised(content, powers)

    def _without_content(self, f: Polynomial) -> tuple[int, dict[Any, Any]]:
        """A constant factor of f, and the terms that it leaves: monic, or primitive over Z."""
        leading = int(f[max(f)])
        if self._modulus:
            inverse = pow(leading, -1, self._modulus)
            return leading, {each: c * inverse % self._modulus for each, c in f.items()}
        content = gcd(*f.values())
        if leading < 0:
            content = -content
        return content, {each: c // content for each, c in f.items()}

    def _number(self, f: Polynomial) -> int:
        """The number of a polynomial among `factors`, to which it is added if it is new."""
        number = self._numbers.setdefault(frozenset(f.items()), len(self.factors))
        if number == len(self.factors):
            self.factors.append(f)
        return number
