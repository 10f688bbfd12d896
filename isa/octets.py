"""How the standards write the value of a port as bytes."""

from typing import Literal, NamedTuple

from .image import Port

_LITTLE_ENDIAN_SHAPES = ("montgomery", "edwards", "kummer")


class Octets(NamedTuple):
    """The arguments of `int.to_bytes`."""

    length: int
    order: Literal["big", "little"]


def octets_of(port: Port, shape: str | None) -> Octets:
    """Little-endian where RFC 7748 and RFC 8032 set the custom, and otherwise as SEC 1 has it.

    `shape` is that of the build's curve, or None if it has no curve.
    """
    return Octets((port.bits + 7) // 8, "little" if shape in _LITTLE_ENDIAN_SHAPES else "big")
