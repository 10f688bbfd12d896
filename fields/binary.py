"""Arithmetic on polynomials over GF(2); bit i of an integer is the coefficient of z^i."""

from dataclasses import dataclass


def carryless_product(a: int, b: int) -> int:
    if a == b:  # a square has the same bits, with zeros between them
        return int(f"{a:b}", 4)
    if b.bit_count() <= 8:  # the tail of a trinomial or pentanomial
        product = 0
        while b:
            product ^= a * (b & -b)
            b &= b - 1
        return product
    multiples = [0, a]
    for digit in range(2, 16, 2):
        even = multiples[digit >> 1] << 1
        multiples += (even, even ^ a)
    product = 0
    for byte in b.to_bytes((b.bit_length() + 7) // 8, "big"):
        product = product << 8 ^ multiples[byte >> 4] << 4 ^ multiples[byte & 15]
    return product


def _remainder(a: int, divisor: int) -> int:
    while (excess := a.bit_length() - divisor.bit_length()) >= 0:
        a ^= divisor << excess
    return a


def _gcd(a: int, b: int) -> int:
    while b:
        a, b = b, _remainder(a, b)
    return a


@dataclass(frozen=True)
class BinaryField:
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

    def is_field(self) -> bool:
        """Ben-Or's test: a reducible polynomial shares a factor with some z^(2^i) + z."""
        z = frobenius = 0b10
        for _ in range(self.bits // 2):
            frobenius = self.multiply(frobenius, frobenius)
            if _gcd(self.modulus, frobenius ^ z) != 1:
                return False
        return self.bits >= 1

    def element(self, integer: int) -> int:
        pattern, bits = abs(integer), self.bits
        tail = self.modulus ^ 1 << bits
        if tail.bit_length() > bits // 2:
            return _remainder(pattern, self.modulus)
        while high := pattern >> bits:
            pattern ^= high << bits ^ carryless_product(high, tail)
        return pattern

    def add(self, a: int, b: int) -> int:
        return a ^ b

    def subtract(self, a: int, b: int) -> int:
        return a ^ b

    def multiply(self, a: int, b: int) -> int:
        return self.element(carryless_product(a, b))

    def power(self, a: int, exponent: int) -> int:
        """`a` to any integer power. The inverse of 0 is 0, and 0^0 is 1."""
        if a == 0:
            return int(exponent == 0)
        base = self._inverse(a) if exponent < 0 else a
        result = 1
        for bit in bin(abs(exponent) % (self.size - 1))[2:]:
            result = self.multiply(result, result)
            if bit == "1":
                result = self.multiply(result, base)
        return result

    def _inverse(self, a: int) -> int:
        # Euclid's algorithm, keeping u = a * u_factor and v = a * v_factor.
        u, v, u_factor, v_factor = a, self.modulus, 1, 0
        while u > 1:
            shift = u.bit_length() - v.bit_length()
            if shift < 0:
                u, v, u_factor, v_factor, shift = v, u, v_factor, u_factor, -shift
            u ^= v << shift
            u_factor ^= v_factor << shift
        return self.element(u_factor)
