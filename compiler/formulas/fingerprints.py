"""Fingerprints: a value is identified by evaluating it for one random choice of the inputs.

Equal polynomials have equal fingerprints, however they are computed, and different ones almost
never do. The evaluation uses a *stand-in* field of about 60 bits, which is prime or binary like the
real field. That is quick, and large enough to make collisions rare even if the real field is tiny.
Only a task with a `point` is evaluated in the real field.
"""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from math import isqrt
from random import Random

from ...fields import BinaryField, Field, PrimeField

_PRIME = PrimeField(2**61 - 1)
_BINARY = BinaryField(2**63 + 2 + 1)


class PrimeFingerprints:
    """Arithmetic on fingerprints in a prime field.

    `sums` and `products` serve the search's inner loops, which cannot afford a call for each
    element.
    """

    def __init__(self, field: PrimeField) -> None:
        self._modulus = field.modulus
        self.inverse = cache(lambda a: pow(a, -1, field.modulus))

    def of(self, element: int) -> int:
        return element % self._modulus

    def add(self, a: int, b: int) -> int:
        return (a + b) % self._modulus

    def negate(self, a: int) -> int:
        return -a % self._modulus

    def multiply(self, a: int, b: int) -> int:
        return a * b % self._modulus

    def sums(self, a: int, others: Iterable[int]) -> list[int]:
        modulus = self._modulus
        return [(a + b) % modulus for b in others]

    def products(self, a: int, others: Iterable[int]) -> list[int]:
        modulus = self._modulus
        return [a * b % modulus for b in others]

    def key(self, a: int) -> int:
        """The smaller of a and -a, so that a value and its negative have the same key."""
        opposite = self._modulus - a
        return a if a < opposite else opposite


class BinaryFingerprints:
    """Arithmetic on fingerprints in a binary field.

    Elements are held in the field's `spread_form`, in which multiplication is quick.
    """

    def __init__(self, field: BinaryField) -> None:
        form = field.spread_form
        self.of, self.multiply = form.spread, form.multiply
        self.inverse = cache(lambda a: form.spread(field.power(form.gather(a), -1)))

    def add(self, a: int, b: int) -> int:
        return a ^ b

    def negate(self, a: int) -> int:
        return a

    def sums(self, a: int, others: Iterable[int]) -> list[int]:
        return [a ^ b for b in others]

    def products(self, a: int, others: Iterable[int]) -> list[int]:
        return [self.multiply(a, b) for b in others]

    def key(self, a: int) -> int:
        return a


Fingerprints = PrimeFingerprints | BinaryFingerprints


def stand_in_for(field: Field) -> Field:
    """The field in which the fingerprints for a real field are taken."""
    return _BINARY if field.characteristic == 2 else _PRIME


def fingerprints_in(field: Field) -> Fingerprints:
    if isinstance(field, BinaryField):
        return BinaryFingerprints(field)
    assert isinstance(field, PrimeField)
    return PrimeFingerprints(field)


class Constants:
    """Arithmetic on the fingerprints of constants, which records their values in the real field.

    A constant such as the curve's b has no counterpart in the stand-in field, so it gets a random
    fingerprint, like an input. The real values are needed to turn a graph back into a circuit.
    """

    def __init__(
        self, field: Field, stand_in: Field, fingerprints: Fingerprints, random: Random
    ) -> None:
        self._field = field
        self._stand_in = stand_in
        self._fingerprints = fingerprints
        self._random = random
        self._symbols: list[int] = []
        """The random fingerprints given out so far.

        A constant gets one unless it is a small fraction, or a small fraction times an earlier such
        constant.
        """
        self.real: dict[int, int] = {}
        """For the fingerprint of each known constant, that constant's value in the real field."""
        self.zero, self.one = (
            self._record(fingerprints.of(0), 0),
            self._record(fingerprints.of(1), 1),
        )
        self.minus_one = fingerprints.negate(self.one)
        self.two = self.add(self.one, self.one)

    def of(self, element: int) -> int:
        """The fingerprint of a real constant. Small ratios are kept: 3*b gets 3 times that of b."""
        field, fingerprints = self._field, self._fingerprints
        if field == self._stand_in or element in (0, 1):
            return self._record(fingerprints.of(element), element)
        for symbol in [self.one, *self._symbols]:
            ratio = field.multiply(element, field.power(self.real[symbol], -1))
            if fraction := small_fraction(ratio, field):
                numerator, denominator = map(fingerprints.of, fraction.as_integer_ratio())
                factor = fingerprints.multiply(numerator, fingerprints.inverse(denominator))
                return self._record(fingerprints.multiply(factor, symbol), element)
        self._symbols.append(fingerprints.of(self._random.getrandbits(60)))
        return self._record(self._symbols[-1], element)

    def add(self, a: int, b: int) -> int:
        total = self._fingerprints.add(a, b)
        if total not in self.real:
            self._record(total, self._field.add(self.real[a], self.real[b]))
        return total

    def multiply(self, a: int, b: int) -> int:
        product = self._fingerprints.multiply(a, b)
        if product not in self.real:
            self._record(product, self._field.multiply(self.real[a], self.real[b]))
        return product

    def divide(self, a: int, b: int) -> int:
        inverse = self._fingerprints.inverse(b)
        if inverse not in self.real:
            self._record(inverse, self._field.power(self.real[b], -1))
        return self.multiply(a, inverse)

    def power(self, a: int, exponent: int) -> int:
        result = self.one
        for _ in range(exponent):
            result = self.multiply(result, a)
        return result

    def integer(self, number: int) -> int:
        """The fingerprint of an integer constant. The field must be prime."""
        return self._record(self._fingerprints.of(number), self._field.element(number))

    def _record(self, fingerprint: int, element: int) -> int:
        """Records a constant and its negative, and gives its fingerprint."""
        if fingerprint not in self.real:
            self.real[fingerprint] = element
            self.real[self._fingerprints.negate(fingerprint)] = self._field.subtract(0, element)
        return fingerprint


def small_fraction(element: int, field: Field, bits: int = 24) -> Fraction | None:
    """The element as a fraction whose terms have at most `bits` bits, or None.

    The method is rational reconstruction: Euclid's algorithm, stopped at the first small remainder.
    """
    if field.characteristic == 2:
        return Fraction(1) if element == 1 else None
    signed = min(element, element - field.size, key=abs)
    most = isqrt(field.size // 2)  # fractions with terms up to this are unique
    limit = 1 << bits
    if abs(signed) < min(limit, most):
        return Fraction(signed)
    if most < 16 * limit:  # in so small a field, many elements are fractions by chance
        return None
    remainder, numerator = field.size, element
    factor, denominator = 0, 1
    while numerator >= limit:
        quotient = remainder // numerator
        remainder, numerator = numerator, remainder - quotient * numerator
        factor, denominator = denominator, factor - quotient * denominator
    return Fraction(numerator, denominator) if abs(denominator) < limit else None
