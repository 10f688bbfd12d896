"""Arithmetic modulo a prime; or modulo any number, if no field is needed."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PrimeField:
    """The integers modulo a number, which are a field only if `is_field` says so."""

    modulus: int

    @property
    def characteristic(self) -> int:
        return self.modulus

    @property
    def size(self) -> int:
        return self.modulus

    @property
    def bits(self) -> int:
        return self.modulus.bit_length()

    def is_field(self) -> bool:
        from sympy.ntheory.primetest import isprime  # slow to import

        return bool(isprime(self.modulus))

    def element(self, integer: int) -> int:
        return integer % self.modulus

    def add(self, a: int, b: int) -> int:
        return (a + b) % self.modulus

    def subtract(self, a: int, b: int) -> int:
        return (a - b) % self.modulus

    def multiply(self, a: int, b: int) -> int:
        return a * b % self.modulus

    def power(self, a: int, exponent: int) -> int:
        """`a` to any integer power. A non-unit, such as 0, has the inverse 0, and 0^0 is 1."""
        try:
            return pow(a, exponent, self.modulus)
        except ValueError:
            return 0
