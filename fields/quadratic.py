"""GF(p^2). The element c0 + c1*i is the integer c0 + c1*p."""

from dataclasses import dataclass

from .prime import PrimeField


@dataclass(frozen=True)
class QuadraticField:
    """GF(p), extended by a root i of the polynomial i^2 + linear*i + constant. `modulus` is p."""

    modulus: int
    linear: int
    constant: int

    @property
    def base(self) -> PrimeField:
        return PrimeField(self.modulus)

    @property
    def characteristic(self) -> int:
        return self.modulus

    @property
    def size(self) -> int:
        return self.modulus**2

    @property
    def bits(self) -> int:
        return (self.size - 1).bit_length()

    @property
    def root(self) -> int:
        """The element i."""
        return self.modulus

    def is_field(self) -> bool:
        """Whether p is an odd prime, modulo which the polynomial's discriminant is no square."""
        p, discriminant = self.modulus, self.linear**2 - 4 * self.constant
        return p > 2 and self.base.is_field() and pow(discriminant, p // 2, p) == p - 1

    def coefficients(self, a: int) -> tuple[int, int]:
        """The pair (c0, c1) of the element c0 + c1*i."""
        high, low = divmod(a, self.modulus)
        return low, high

    def from_coefficients(self, low: int, high: int) -> int:
        p = self.modulus
        return low % p + high % p * p

    def element(self, integer: int) -> int:
        return integer % self.modulus

    def add(self, a: int, b: int) -> int:
        (a1, a0), (b1, b0) = divmod(a, self.modulus), divmod(b, self.modulus)
        return self.from_coefficients(a0 + b0, a1 + b1)

    def subtract(self, a: int, b: int) -> int:
        (a1, a0), (b1, b0) = divmod(a, self.modulus), divmod(b, self.modulus)
        return self.from_coefficients(a0 - b0, a1 - b1)

    def multiply(self, a: int, b: int) -> int:
        (a1, a0), (b1, b0) = divmod(a, self.modulus), divmod(b, self.modulus)
        top = a1 * b1
        low, high = a0 * b0 - self.constant * top, a0 * b1 + a1 * b0 - self.linear * top
        return self.from_coefficients(low, high)

    def conjugate(self, a: int) -> int:
        """The image of an element under the Frobenius map: a^p."""
        low, high = self.coefficients(a)
        return self.from_coefficients(low - self.linear * high, -high)

    def power(self, a: int, exponent: int) -> int:
        """`a` to any integer power. The inverse of 0 is 0, and 0^0 is 1."""
        if exponent < 0:  # the inverse is the conjugate over the norm, which lies in GF(p)
            conjugate = self.conjugate(a)
            a = self.multiply(conjugate, self.base.power(self.multiply(a, conjugate), -1))
        if exponent == 0:
            return 1
        result = a
        for bit in f"{abs(exponent):b}"[1:]:
            result = self.multiply(result, result)
            if bit == "1":
                result = self.multiply(result, a)
        return result
