"""Arithmetic on polynomials over GF(2); bit i of an integer is the coefficient of z^i."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .spread import SpreadField

_SPREAD_DEGREES = range(48, 256)
"""The degrees m at which products use the spread form of `spread.py`.

Below them, converting to that form costs more than it saves. Above them, a coefficient needs a lane
of two bytes instead of one.
"""


def carryless_product(a: int, b: int) -> int:
    """The product of two polynomials: bit by bit if `b` is sparse, else with 4-bit windows."""
    if a == b:  # a square has the same bits, with zeros between them
        return int(f"{a:b}", 4)
    if b.bit_count() <= 8:
        product = 0
        while b:
            lowest_bit = b & -b
            product ^= a * lowest_bit
            b ^= lowest_bit
        return product
    multiples = [0, a]  # of `a`, by each polynomial of four bits
    for digit in range(2, 16, 2):
        even = multiples[digit >> 1] << 1
        multiples += (even, even ^ a)
    product = 0
    for byte in b.to_bytes((b.bit_length() + 7) // 8, "big"):
        product = (product << 8) ^ (multiples[byte >> 4] << 4) ^ multiples[byte & 15]
    return product


def _remainder(a: int, divisor: int) -> int:
    while (excess := a.bit_length() - divisor.bit_length()) >= 0:
        a ^= divisor << excess
    return a


def _gcd(a: int, b: int) -> int:
    while b:
        a, b = b, _remainder(a, b)
    return a


def _square_and_multiply(multiply: Callable[[int, int], int], base: int, exponent: int) -> int:
    """`base` to a positive power."""
    result = base
    for bit in f"{exponent:b}"[1:]:
        result = multiply(result, result)
        if bit == "1":
            result = multiply(result, base)
    return result


@lru_cache(maxsize=64)
def _spread_field(modulus: int) -> "SpreadField":
    from .spread import SpreadField  # gmpy2 is slow to import

    return SpreadField(modulus)


@lru_cache(maxsize=64)
def _tail_exponents(modulus: int) -> tuple[int, ...] | None:
    """The exponents of the modulus's lower terms, or None if long division reduces more quickly.

    Modulo z^163 + z^7 + z^6 + z^3 + 1, z^163 equals z^7 + z^6 + z^3 + 1. So `element` can *fold* a
    polynomial: it takes off the part from z^163 up, and adds that part back shifted by 7, 6, 3 and
    0.
    """
    degree = modulus.bit_length() - 1
    exponents = tuple(n for n in range(degree) if modulus >> n & 1)
    bits_per_fold = degree - max(exponents, default=0)
    return exponents if len(exponents) <= bits_per_fold else None


@dataclass(frozen=True)
class BinaryField:
    """GF(2^m) in a polynomial basis. `modulus` is the reduction polynomial."""

    modulus: int

    @property
    def characteristic(self) -> int:
        return 2

    @property
    def size(self) -> int:
        return 1 << self.bits

    @property
    def bits(self) -> int:
        return self.modulus.bit_length() - 1

    @property
    def spread_form(self) -> "SpreadField":
        return _spread_field(self.modulus)

    def is_field(self) -> bool:
        """Whether the modulus is irreducible.

        This is Ben-Or's test: a reducible polynomial shares a factor with some z^(2^i) + z.
        """
        z = frobenius = 0b10
        for _ in range(self.bits // 2):
            frobenius = self.multiply(frobenius, frobenius)
            if _gcd(self.modulus, frobenius ^ z) != 1:
                return False
        return self.bits >= 1

    def element(self, integer: int) -> int:
        """The polynomial whose coefficients are an integer's bits, reduced. The sign is ignored."""
        pattern, bits = abs(integer), self.bits
        exponents = _tail_exponents(self.modulus)
        if exponents is None:
            return _remainder(pattern, self.modulus)
        while high := pattern >> bits:
            pattern ^= high << bits
            for exponent in exponents:
                pattern ^= high << exponent
        return pattern

    def add(self, a: int, b: int) -> int:
        return a ^ b

    def subtract(self, a: int, b: int) -> int:
        return a ^ b

    def multiply(self, a: int, b: int) -> int:
        bits = self.bits
        if a == b or b < 16 or bits not in _SPREAD_DEGREES or (a | b) >> bits:
            return self.element(carryless_product(a, b))
        form = self.spread_form
        return form.gather(form.multiply(form.spread(a), form.spread(b)))

    def power(self, a: int, exponent: int) -> int:
        """`a` to any integer power. The inverse of 0 is 0, and 0^0 is 1."""
        if a == 0:
            return 1 if exponent == 0 else 0
        base = self._inverse(a) if exponent < 0 else self.element(a)
        exponent = abs(exponent) % (self.size - 1)
        if exponent == 0:
            return 1
        if exponent <= 2 or self.bits not in _SPREAD_DEGREES:
            return _square_and_multiply(self.multiply, base, exponent)
        form = self.spread_form
        return form.gather(_square_and_multiply(form.multiply, form.spread(base), exponent))

    def _inverse(self, a: int) -> int:
        # Euclid's algorithm. Each of u and v holds a remainder, and in its low bits the factor
        # that turns `a` into that remainder, so one shift and one XOR serve both.
        low_bits = self.bits + 1
        u, v = self.element(a) << low_bits | 1, self.modulus << low_bits
        v_length = v.bit_length()
        while (u_length := u.bit_length()) > low_bits + 1:
            if u_length < v_length:
                u, v, u_length, v_length = v, u, v_length, u_length
            u ^= v << (u_length - v_length)
        return self.element(u % (1 << low_bits))
