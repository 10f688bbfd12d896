"""What the units compute, bit for bit. Operands in [0, 2p) give results in [0, 2p)."""

from collections.abc import Callable, Sequence
from typing import Literal, TypeVar

from .instructions import Mode, UnitKind

V = TypeVar("V")

SwapVersion = Literal["v1", "v2", "v3"]


class Arithmetic:
    """`number` gives the constants their type. With GMP's integers, a product is twice as quick."""

    def __init__(self, modulus: int, element_bits: int, number: Callable[[int], int] = int) -> None:
        radix = 1 << element_bits
        assert 2 * modulus <= radix
        self._modulus = number(modulus)
        self._limit = number(2 * modulus)
        self._bits = element_bits
        self._mask = number(radix - 1)
        self._inverse = number(-pow(modulus, -1, radix) % radix)

    def add(self, a: int, b: int) -> int:
        total = a + b
        return total if total < self._limit else (total - self._limit) & self._mask

    def subtract(self, a: int, b: int) -> int:
        return a - b if a >= b else (a - b + self._limit) & self._mask

    def multiply(self, a: int, b: int) -> int:
        """Montgomery's product, without the final subtraction."""
        product = a * b
        quotient = product * self._inverse & self._mask
        return product + quotient * self._modulus >> self._bits & self._mask


def operation_name(kind: UnitKind, modes: tuple[Mode, ...]) -> str:
    """The method of `Arithmetic` that a READ to AddSub or Mult starts."""
    if kind is UnitKind.MULT:
        return "multiply"
    return "subtract" if Mode.SUB in modes else "add"


def swapped(
    version: SwapVersion, is_cs1: bool, bit: int, previous_bit: int, pairs: Sequence[Sequence[V]]
) -> Sequence[Sequence[V]]:
    """What CSWAP gives back to each cluster, for the pair of operands that came from each."""
    if version != "v3":
        ((a, b),) = pairs
        return [(b, a) if bit ^ (previous_bit if version == "v2" else 0) else (a, b)]
    (a, b), (c, d) = reversed(pairs) if bit else pairs
    return [(a, b), (c, d if is_cs1 else b)]
