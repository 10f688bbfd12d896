"""How the standards for each shape of curve write a number as bytes."""

from typing import Literal

_LITTLE_ENDIAN_SHAPES = ("montgomery", "edwards", "kummer")


def usual_byte_order(shape: str | None) -> Literal["big", "little"]:
    """A shape's byte order: little-endian where RFC 7748 and 8032 set the custom, else SEC 1's."""
    return "little" if shape in _LITTLE_ENDIAN_SHAPES else "big"
