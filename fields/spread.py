"""GF(2^m) by integer products (Kronecker substitution).

An element in spread form has each coefficient in the lowest bit of a lane of its own. An integer
product of two such numbers counts, in each lane, the terms that meet there. The lanes are wide
enough that no count carries over, so their lowest bits are the product of the polynomials.

A lane is one or two bytes. With one byte, z^2 + 1 is spread as 0x01_00_01.
"""

from gmpy2 import mpz  # pyright: ignore[reportAttributeAccessIssue]

_PARITY_DIGITS = b"01" * 128
"""A table for `bytes.translate`, which maps a byte to its lowest bit, as a digit."""


class SpreadField:
    """Products in GF(2^m) in spread form.

    Converting costs more than a product, so long computations should stay in spread form.
    """

    def __init__(self, modulus: int) -> None:
        self.bits = degree = modulus.bit_length() - 1
        # An encoding with a fixed width puts each binary digit into its lane in one call.
        assert degree < 1 << 16
        self._lane_bytes, self._encoding = (1, "ascii") if degree < 1 << 8 else (2, "utf-16-be")
        self.lane_bits = 8 * self._lane_bytes
        self._width = degree * self.lane_bits
        # A mask of the lowest bit of each lane. It reduces every count modulo 2.
        self._ones = mpz(((1 << self._width) - 1) // ((1 << self.lane_bits) - 1))
        # A tail is a polynomial without its leading term, z^m. Barrett's reduction needs those of
        # the modulus and of its reciprocal, which is the quotient of z^(2m) by the modulus.
        self._tail = self.spread(modulus ^ (1 << degree))
        self._reciprocal_tail = self.spread(_quotient(1 << 2 * degree, modulus) ^ (1 << degree))

    def spread(self, element: int) -> int:
        """The spread form of a reduced element. The result is one of GMP's integers."""
        return mpz.from_bytes(f"{element:b}".encode(self._encoding), "big") & self._ones

    def gather(self, spread: int) -> int:
        """The inverse of `spread`."""
        size = self._lane_bytes
        lowest_bytes = spread.to_bytes(self.bits * size, "big")[size - 1 :: size]
        return int(lowest_bytes.translate(_PARITY_DIGITS), 2)

    def multiply(self, a: int, b: int) -> int:
        """The product, by Barrett's reduction, whose quotient is exact for polynomials."""
        width, ones = self._width, self._ones
        product = a * b
        high = (product >> width) & ones
        quotient = (high ^ (high * self._reciprocal_tail >> width)) & ones
        return (product ^ quotient * self._tail) & ones


def _quotient(dividend: int, divisor: int) -> int:
    quotient = 0
    while (excess := dividend.bit_length() - divisor.bit_length()) >= 0:
        dividend ^= divisor << excess
        quotient |= 1 << excess
    return quotient
