"""The search names each value by its fingerprint: what it comes to at one random point.

Equal polynomials then have equal names, however they are computed. The point lies in a field of
about 60 bits with the real one's kind of arithmetic, which is quick and never too small.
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
        """The name that a value shares with its negative."""
        opposite = self._modulus - a
        return a if a < opposite else opposite


class BinaryFingerprints:
    """Elements are in spread form, where a product is quick."""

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
    return _BINARY if field.characteristic == 2 else _PRIME


def fingerprints_in(field: Field) -> Fingerprints:
    if isinstance(field, BinaryField):
        return BinaryFingerprints(field)
    assert isinstance(field, PrimeField)
    return PrimeFingerprints(field)


class Constants:
    """Arithmetic on the fingerprints of constants, which keeps track of their real values."""

    def __init__(self, field: Field, stand_in: Field, prints: Fingerprints, random: Random) -> None:
        self._field = field
        self._stand_in = stand_in
        self._prints = prints
        self._random = random
        self._symbols: list[int] = []
        self.real: dict[int, int] = {}
        self.zero, self.one = self._note(prints.of(0), 0), self._note(prints.of(1), 1)
        self.minus_one = prints.negate(self.one)
        self.two = self.add(self.one, self.one)

    def of(self, element: int) -> int:
        """The fingerprint of a real constant. That of 3*b is three times that of b."""
        field, prints = self._field, self._prints
        if field == self._stand_in or element in (0, 1):
            return self._note(prints.of(element), element)
        for symbol in [self.one, *self._symbols]:
            ratio = field.multiply(element, field.power(self.real[symbol], -1))
            if fraction := small_fraction(ratio, field):
                numerator, denominator = map(prints.of, fraction.as_integer_ratio())
                factor = prints.multiply(numerator, prints.inverse(denominator))
                return self._note(prints.multiply(factor, symbol), element)
        self._symbols.append(prints.of(self._random.getrandbits(60)))
        return self._note(self._symbols[-1], element)

    def add(self, a: int, b: int) -> int:
        total = self._prints.add(a, b)
        if total not in self.real:
            self._note(total, self._field.add(self.real[a], self.real[b]))
        return total

    def multiply(self, a: int, b: int) -> int:
        product = self._prints.multiply(a, b)
        if product not in self.real:
            self._note(product, self._field.multiply(self.real[a], self.real[b]))
        return product

    def divide(self, a: int, b: int) -> int:
        inverse = self._prints.inverse(b)
        if inverse not in self.real:
            self._note(inverse, self._field.power(self.real[b], -1))
        return self.multiply(a, inverse)

    def power(self, a: int, exponent: int) -> int:
        result = self.one
        for _ in range(exponent):
            result = self.multiply(result, a)
        return result

    def integer(self, number: int) -> int:
        """The sum of so many ones, in a prime field."""
        return self._note(self._prints.of(number), self._field.element(number))

    def _note(self, fingerprint: int, element: int) -> int:
        if fingerprint not in self.real:
            self.real[fingerprint] = element
            self.real[self._prints.negate(fingerprint)] = self._field.subtract(0, element)
        return fingerprint


def small_fraction(element: int, field: Field, bits: int = 24) -> Fraction | None:
    """The element as a fraction whose terms have so many bits, by rational reconstruction."""
    if field.characteristic == 2:
        return Fraction(1) if element == 1 else None
    signed, most = min(element, element - field.size, key=abs), isqrt(field.size // 2)
    if abs(signed) < min(1 << bits, most):
        return Fraction(signed)
    if most >> 4 < 1 << bits:  # in so small a field, many elements are fractions by chance
        return None
    (remainder, factor), (numerator, denominator) = (field.size, 0), (element, 1)
    while numerator >> bits:
        quotient = remainder // numerator
        remainder, numerator = numerator, remainder - quotient * numerator
        factor, denominator = denominator, factor - quotient * denominator
    return None if abs(denominator) >> bits else Fraction(numerator, denominator)
