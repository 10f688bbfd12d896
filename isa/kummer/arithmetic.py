"""What the units compute, bit for bit. Operands in [0, 2p) give results in [0, 2p)."""

from collections.abc import Sequence
from typing import Literal, TypeVar

V = TypeVar("V")

SwapVersion = Literal["v1", "v2", "v3"]


class Arithmetic:
    def __init__(self, modulus: int, element_bits: int) -> None:
        self._modulus = modulus
        self._bits = element_bits
        self._mask = (1 << element_bits) - 1
        self._inverse = -pow(modulus, -1, 1 << element_bits) & self._mask

    def add(self, a: int, b: int) -> int:
        total, limit = a + b, 2 * self._modulus
        return (total - limit if total >= limit else total) & self._mask

    def subtract(self, a: int, b: int) -> int:
        return (a - b + 2 * self._modulus if a < b else a - b) & self._mask

    def multiply(self, a: int, b: int) -> int:
        """Montgomery's product, without the final subtraction."""
        product = a * b
        quotient = product * self._inverse & self._mask
        return product + quotient * self._modulus >> self._bits & self._mask


def swapped(
    version: SwapVersion, is_cs1: bool, bit: int, previous_bit: int, pairs: Sequence[Sequence[V]]
) -> Sequence[Sequence[V]]:
    """What CSWAP gives back to each cluster, for the pair of operands that came from each."""
    if version != "v3":
        ((a, b),) = pairs
        return [(b, a) if bit ^ (previous_bit if version == "v2" else 0) else (a, b)]
    (a, b), (c, d) = reversed(pairs) if bit else pairs
    return [(a, b), (c, d if is_cs1 else b)]
