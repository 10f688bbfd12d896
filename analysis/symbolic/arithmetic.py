"""Sums and products in a normal form that forgets their order, grouping and constant factors.

A compiler reorders arithmetic, and holds elements in Montgomery form. With this normal form, most
of a ROM's values are nevertheless the source's own terms, or constant multiples of them, and need
no proof. Products of sums are not multiplied out, since a ladder's would grow exponentially.

To *open* a nested sum or product is to put its own addends or factors in its place, so that
`(a + b) + c` becomes `a + b + c`. The *core* of a value is the value without its constant factor:
`3*x + 6*y` is 3 times the core `x + 2*y`. Products are built from cores, so constant factors, such
as Montgomery's radix, collect in one coefficient outside.
"""

import heapq
from collections.abc import Collection
from functools import cache, partial
from math import gcd, prod
from typing import TypeGuard, cast

from ...fields import BinaryField, Field, PrimeField, QuadraticField
from .logic import Logic
from .terms import INTEGERS, Bounds, LinearTerm, Product, Ring, Term, Value, is_below

Weighted = Collection[tuple[Value, int]]
"""Values with their coefficients, or with their exponents."""
_MOST_FACTORS = 12
"""A product with this many factors is not opened when it is multiplied again.

Otherwise a value that each round of a loop multiplies would get ever more factors.
"""
_MOST_ADDENDS = 16
"""A sum with more addends than this is a *long sum*, and is not opened when more is added.

Otherwise each step of a running total would hold a copy of all the earlier addends.
"""
_WIDEST_BOUND = 1 << 13
"""The most bits that a bound on a product of integers may have."""


class TermArithmetic(Logic):
    """Makes sums and products. A method that takes no ring works in the field."""

    def __init__(self, field: Field) -> None:
        super().__init__()
        self.field = field
        self.inverse = cache(partial(field.power, exponent=-1))
        self._minus_one = field.subtract(0, 1)
        self.rings: dict[int, PrimeField] = {}
        """The rings besides the field in which products are kept in normal form, by modulus."""
        self._split: dict[tuple[Term, Ring], tuple[int, Term]] = {}
        self._is_prime = cache(PrimeField.is_field)
        # A ROM repeats most of its source's operations.
        self.add, self.subtract = cache(self.add), cache(self.subtract)
        self.multiply, self.scaled = cache(self.multiply), cache(self.scaled)

    def ring(self, modulus: int) -> PrimeField:
        """The integers modulo a number. The ring is added to `rings` if it is new."""
        if modulus not in self.rings:
            ring = PrimeField(modulus)
            is_own = isinstance(self.field, PrimeField) and ring == self.field
            self.rings[modulus] = cast(PrimeField, self.field) if is_own else ring
        return self.rings[modulus]

    def element(self, integer: Value) -> Value:
        """The field element that an integer stands for."""
        return self.sum([(integer, 1)], self.field)

    def add(self, a: Value, b: Value) -> Value:
        return self.sum([(a, 1), (b, 1)], self.field)

    def subtract(self, a: Value, b: Value) -> Value:
        return self.sum([(a, 1), (b, self._minus_one)], self.field)

    def scaled(self, a: Value, factor: int) -> Value:
        """The value times a constant in the field. A factor of 1 leaves it as it is, unreduced."""
        return a if factor == 1 else self.sum([(a, factor)], self.field)

    def multiply(self, a: Value, b: Value) -> Value:
        return self.product([(a, 1), (b, 1)], self.field)

    def power(self, a: Value, exponent: int) -> Value:
        if exponent == 0:
            return 1
        if exponent == 2:
            return self.multiply(a, a)
        return self.product([(a, self._reduced(exponent, self.field))], self.field)

    def sum(self, addends: Weighted, ring: Ring) -> Value:
        """The sum in `ring` of each value times its coefficient."""
        if len(addends) > 1:
            addends = [self._as_addend(value, factor, ring) for value, factor in addends]
        if isinstance(ring, BinaryField):
            total = self._binary_sum(addends, ring)
        else:
            assert not isinstance(ring, QuadraticField)  # a ROM works on its coefficients
            total = self._integer_sum(addends, ring)
        if type(total) is LinearTerm and not total.constant and len(total.coefficients) == 1:
            ((part, factor),) = total.coefficients.items()
            if _is_long_sum(part) and _can_open(part, ring):
                return self.sum([(part, factor)], ring)
        return total

    def flattened(self, value: Value) -> Value:
        """A sum of integers with its long sums opened too, so that equal addends cancel.

        The most recently made sum is opened first. If two running totals share an earlier total,
        that total then cancels as a whole, and is never opened.
        """
        if type(value) is not LinearTerm or value.ring:
            return value
        constant = 0
        coefficients: dict[Term, int] = {value: 1}
        unopened = [(-value.number, value)]
        while unopened:
            _, whole = heapq.heappop(unopened)
            if not (factor := coefficients.pop(whole)):
                continue
            constant += whole.constant * factor
            for part, coefficient in whole.coefficients.items():
                if part not in coefficients and type(part) is LinearTerm and not part.ring:
                    heapq.heappush(unopened, (-part.number, part))
                coefficients[part] = coefficients.get(part, 0) + coefficient * factor
        return self._linear(INTEGERS, constant, _without_zeros(coefficients))

    def _as_addend(self, value: Value, factor: int, ring: Ring) -> tuple[Value, int]:
        """An equal addend, such that all multiples of a long sum in the field share one term."""
        if ring is self.field and _is_long_sum(value) and value.ring is ring:
            coefficient, core = self.split(value)
            assert core
            return core, self.field.multiply(coefficient, self.field.element(factor))
        return value, factor

    def _integer_sum(self, addends: Weighted, ring: PrimeField | None) -> Value:
        """A sum of integers, or of residues. Addends that are sums are opened where they can be."""
        constant = 0
        coefficients: dict[Term, int] = {}
        pending = list(addends)
        # A long sum is opened if it is the only addend. Long sums nested in it stay whole.
        opens_long_sum = len(addends) == 1
        while pending:
            value, factor = pending.pop()
            stays_whole = _is_long_sum(value) and not opens_long_sum
            opens_long_sum = False
            if not isinstance(value, Term):
                constant += value * factor
            elif type(value) is LinearTerm and not stays_whole and _can_open(value, ring):
                constant += value.constant * factor
                if value.ring == ring:
                    for term, coefficient in value.coefficients.items():
                        coefficients[term] = coefficients.get(term, 0) + coefficient * factor
                else:
                    pending += [(term, c * factor) for term, c in value.coefficients.items()]
            elif type(value) is Product and value.ring is None and self._has_products(ring):
                pending.append((self.product(value.written, ring), factor))
            else:
                coefficients[value] = coefficients.get(value, 0) + factor
        if ring is None:
            return self._linear(INTEGERS, constant, _without_zeros(coefficients))
        return self._residue(ring, constant, coefficients)

    def _has_products(self, ring: Ring) -> bool:
        """Whether the ring is the field or one of `rings`."""
        return ring is self.field or (ring is not None and ring.modulus in self.rings)

    def product(self, factors: Weighted, ring: Ring) -> Value:
        """The product of each value to its exponent, which must be positive.

        `ring` is the field, one of `rings` or the integers.
        """
        scale = 1
        written: list[tuple[Term, int]] = []
        exponents: dict[Term, int] = {}
        for value, exponent in factors:
            coefficient, core = self.split(value, ring) if ring else _split_integer(value)
            if coefficient != 1 and ring:
                scale = ring.multiply(scale, _power(ring, coefficient, exponent))
            elif coefficient != 1:
                scale *= coefficient**exponent
            if core is None:
                continue
            written.append((core, exponent))
            for term, count in _factors(core, ring).items():
                total = exponents.get(term, 0) + count * exponent
                exponents[term] = self._reduced(total, ring) if ring else total
        if not exponents or not scale:
            return scale
        if len(exponents) == 1 and 1 in exponents.values():
            return self.sum([(next(iter(exponents)), scale)], ring)
        key = Product, ring, frozenset(exponents.items())
        if not (term := self._known.get(key)):
            bounds = (0, ring.size - 1) if ring else _product_bounds(exponents)
            term = self._new(key, Product(bounds, ring, exponents, written, ring == self.field))
        return term if scale == 1 else self.sum([(term, scale)], ring)

    def known_sum(self, constant: int, coefficients: dict[Term, int]) -> Term | None:
        """The term for a sum of integers, or None if no such term has been made."""
        if not constant and list(coefficients.values()) == [1]:
            return next(iter(coefficients))
        return self._known.get((LinearTerm, None, constant, frozenset(coefficients.items())))

    def split(self, value: Value, ring: Field | None = None) -> tuple[int, Term | None]:
        """Splits a value into a constant factor and a core, in `ring` or else in the field.

        The core of a constant is None. The core of a sum has 1 as the coefficient of its earliest
        term, if that coefficient has an inverse. So the multiples of a value share one core.
        """
        ring = ring or self.field
        if not isinstance(value, Term):
            return ring.element(value), None
        if (key := (value, None if ring is self.field else ring)) in self._split:
            return self._split[key]
        is_reduced = isinstance(value, LinearTerm | Product) and value.ring is ring
        element = value if is_reduced else self.sum([(value, 1)], ring)
        if not isinstance(element, Term):
            return element, None
        coefficient, core = 1, element
        if type(element) is LinearTerm and _is_in(element, ring):
            first = min(element.coefficients, key=lambda term: term.number)
            leading = ring.element(element.coefficients[first])
            if len(element.coefficients) == 1 and not ring.element(element.constant):
                coefficient, core = leading, first
            elif ring is self.field:
                coefficient, core = leading, self.scaled(element, self.inverse(leading))
            elif gcd(leading, ring.size) == 1:
                coefficient, core = leading, self.sum([(element, ring.power(leading, -1))], ring)
        assert isinstance(core, Term)
        self._split[key] = coefficient, core
        return coefficient, core

    def _reduced(self, exponent: int, ring: Field) -> int:
        """An exponent with the same effect, by Fermat's little theorem if the ring is a field.

        The result is never 0, so that a power of 0 stays 0.
        """
        if 0 < exponent < ring.size or not (ring is self.field or self._is_prime(ring)):
            return exponent
        return (exponent - 1) % (ring.size - 1) + 1

    def _residue(self, ring: PrimeField, constant: int, weights: dict[Term, int]) -> Value:
        """A sum modulo a number.

        If the bounds show that the quotient is always the same q, the result is instead the sum of
        integers minus q times the modulus.
        """
        modulus = ring.modulus
        half = (modulus - 1) // 2
        # The coefficients nearest to zero give the tightest bounds.
        coefficients = {t: (c + half) % modulus - half for t, c in weights.items() if c % modulus}
        if bounds := _sum_bounds(constant, coefficients):
            wraps = bounds[0] // modulus
            if bounds[1] // modulus == wraps:
                return self._linear(INTEGERS, constant - wraps * modulus, coefficients)
        return self._linear(ring, constant % modulus, coefficients)

    def _binary_sum(self, addends: Weighted, field: BinaryField) -> Value:
        def times(a: int, b: int) -> int:
            if a == 1:
                return b
            if b == 1:
                return field.element(a)
            return field.multiply(a, b)

        constant = 0
        weights: dict[Term, int] = {}
        for value, factor in addends:
            if not isinstance(value, Term):
                constant ^= times(abs(value), factor)
            elif (
                type(value) is LinearTerm
                and value.ring is field
                and (len(addends) == 1 or not _is_long_sum(value))
            ):
                if value.constant:
                    constant ^= times(value.constant, factor)
                for term, coefficient in value.coefficients.items():
                    weights[term] = weights.get(term, 0) ^ times(coefficient, factor)
            else:
                weights[value] = weights.get(value, 0) ^ factor
        return self._linear(field, constant, _without_zeros(weights))

    def _linear(self, ring: Ring, constant: int, coefficients: dict[Term, int]) -> Value:
        """The one value for a sum whose coefficients are already in normal form."""
        if not coefficients:
            return constant
        if not constant and len(coefficients) == 1:
            ((term, coefficient),) = coefficients.items()
            if coefficient == 1 and (ring is None or is_below(term, ring.size)):
                return term
        key = LinearTerm, _key_of(ring), constant, frozenset(coefficients.items())
        if not (found := self._known.get(key)):
            bounds = (0, ring.size - 1) if ring else _sum_bounds(constant, coefficients)
            found = self._new(key, LinearTerm(bounds, ring, constant, coefficients))
        return found


def _key_of(ring: Ring) -> int | None:
    """A ring's part in the key of a sum: a number, which is quicker to hash than the ring."""
    if ring is None:
        return None
    if type(ring) is PrimeField:
        return ring.modulus
    return 0  # an algebra has only one binary field


def _without_zeros(coefficients: dict[Term, int]) -> dict[Term, int]:
    return {term: coefficient for term, coefficient in coefficients.items() if coefficient}


def _is_long_sum(value: Value) -> TypeGuard[LinearTerm]:
    return type(value) is LinearTerm and len(value.coefficients) > _MOST_ADDENDS


def _is_in(term: LinearTerm, ring: Field) -> bool:
    """Whether the term is a sum in the ring.

    In a `PrimeField`, a sum of integers counts too, because `_residue` gives that form to a sum
    whose quotient is known.
    """
    return term.ring == ring or (not term.ring and isinstance(ring, PrimeField))


def _can_open(addend: LinearTerm, ring: Ring) -> bool:
    """Whether a sum in `ring` is the same with the addend's own addends in its place."""
    if addend.ring is ring:
        return True
    if ring is None or isinstance(ring, BinaryField) or isinstance(addend.ring, BinaryField):
        return False
    return addend.ring is None or addend.ring.modulus % ring.modulus == 0


def _factors(term: Term, ring: Ring) -> dict[Term, int]:
    """The powers that a term adds to a product: its own factors, if it is a short product."""
    if type(term) is Product and term.ring == ring and len(term.exponents) < _MOST_FACTORS:
        return term.exponents
    return {term: 1}


def _split_integer(value: Value) -> tuple[int, Term | None]:
    return (1, value) if isinstance(value, Term) else (value, None)


def _power(field: Field, base: int, exponent: int) -> int:
    return base if exponent == 1 else field.power(base, exponent)


def _sum_bounds(constant: int, coefficients: dict[Term, int]) -> Bounds:
    low = high = constant
    for term, coefficient in coefficients.items():
        if not term.bounds:
            return None
        least, greatest = term.bounds
        if coefficient < 0:
            least, greatest = greatest, least
        low += coefficient * least
        high += coefficient * greatest
    return low, high


def _product_bounds(exponents: dict[Term, int]) -> Bounds:
    magnitudes: list[tuple[int, int]] = []
    may_be_negative = False
    for term, exponent in exponents.items():
        if not term.bounds:
            return None
        low, high = term.bounds
        magnitudes.append((max(high, -low), exponent))
        if low < 0:
            may_be_negative = True
    if sum(size.bit_length() * exponent for size, exponent in magnitudes) > _WIDEST_BOUND:
        return None
    largest = prod(size**exponent for size, exponent in magnitudes)
    return (-largest, largest) if may_be_negative else (0, largest)
