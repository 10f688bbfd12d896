"""What the units compute, bit for bit. Operands in [0, 2p) give results in [0, 2p)."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, TypeVar

from .instructions import UnitKind, UnitMode

V = TypeVar("V")

SwapVersion = Literal["v1", "v2", "v3"]


class UnitArithmetic(NamedTuple):
    add: Callable[[int, int], int]
    subtract: Callable[[int, int], int]
    multiply: Callable[[int, int], int]


def arithmetic(prime: int, element_bits: int, number: Callable[[int], int] = int) -> UnitArithmetic:
    """The units' operations modulo a prime.

    `number` gives the constants their type, so that a caller can compute with GMP's integers.
    """
    radix = 1 << element_bits
    assert 2 * prime <= radix
    modulus, limit, mask = number(prime), number(2 * prime), number(radix - 1)
    inverse = number(-pow(prime, -1, radix) % radix)

    def add(a: int, b: int) -> int:
        total = a + b
        return total if total < limit else (total - limit) & mask

    def subtract(a: int, b: int) -> int:
        return a - b if a >= b else (a - b + limit) & mask

    def multiply(a: int, b: int) -> int:
        """Montgomery's product, without the final subtraction."""
        product = a * b
        quotient = (product * inverse) & mask
        return ((product + quotient * modulus) >> element_bits) & mask

    return UnitArithmetic(add, subtract, multiply)


def operation_name(kind: UnitKind, modes: tuple[UnitMode, ...]) -> str:
    """The member of `UnitArithmetic` that a READ to AddSub or Mult starts."""
    if kind is UnitKind.MULT:
        return "multiply"
    return "subtract" if UnitMode.SUB in modes else "add"


def swapped(
    version: SwapVersion, is_cs1: bool, bit: int, previous_bit: int, pairs: Sequence[Sequence[V]]
) -> Sequence[Sequence[V]]:
    """CSWAP's two results for each cluster, given the two operands of each cluster in `pairs`.

    V1 exchanges its two operands if the key's bit is 1, and V2 if that bit differs from the
    previous bit. V3 takes (A, B) from cluster 0 and (C, D) from cluster 1, and has two modes:

        bit   CS0              CS1
        0     (A, B), (C, B)   (A, B), (C, D)
        1     (C, D), (A, D)   (C, D), (A, B)
    """
    if version != "v3":
        ((a, b),) = pairs
        swaps = bit ^ previous_bit if version == "v2" else bit
        return [(b, a)] if swaps else [(a, b)]
    (a, b), (c, d) = reversed(pairs) if bit else pairs
    return [(a, b), (c, d if is_cs1 else b)]
