"""The types of values. A value of a compound type is a Python tuple."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from . import syntax


class Simple(Enum):
    FIELD = "field"
    BIT = "bit"
    NUMBER = "number"
    """The type of a literal, until its use makes it an integer, a bit or an element of a ring."""
    GROUP = "group element"
    """The type of a point whatever its coordinates, which only contracts have."""

    def __str__(self) -> str:
        return self.value


FIELD, BIT, NUMBER, GROUP = Simple


@dataclass(frozen=True)
class Scalar:
    """An integer; with a width, one in [0, 2^width)."""

    width: int | None = None

    def __str__(self) -> str:
        return "scalar" if self.width is None else f"scalar[{self.width}]"


INTEGER = Scalar()


@dataclass(frozen=True)
class Residue:
    """An integer modulo an odd number."""

    modulus: int
    text: str = field(compare=False)
    """The modulus as the source writes it."""

    def __str__(self) -> str:
        return f"mod[{self.text}]"


@dataclass(frozen=True)
class Point:
    """A point in a declared coordinate system."""

    system: syntax.Coordinates
    coordinate: Type = FIELD
    """The type of each coordinate. Over GF(p^2), a machine holds one as an array."""

    @property
    def members(self) -> tuple[Type, ...]:
        return (self.coordinate,) * len(self.system.stored)

    def __str__(self) -> str:
        return self.system.name.text


@dataclass(frozen=True)
class Array:
    member: Type
    length: int

    @property
    def members(self) -> tuple[Type, ...]:
        return (self.member,) * self.length

    def __str__(self) -> str:
        return f"{self.member}[{self.length}]"


@dataclass(frozen=True)
class Tuple:
    members: tuple[Type, ...]

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.members))})"


Compound = Point | Array | Tuple
Type = Simple | Scalar | Residue | Compound


def leaves(type: Type, name: str = "") -> Iterator[tuple[str, Type]]:
    """The simple parts of a value called `name`, with their own names."""
    if not isinstance(type, Compound):
        yield name, type
        return
    for index, member in enumerate(type.members):
        suffix = f".{type.system.stored[index].text}" if isinstance(type, Point) else f"[{index}]"
        yield from leaves(member, name + suffix)


def size_of(type: Type) -> int:
    """The number of simple parts in a value of a type."""
    if isinstance(type, Array):
        return type.length * size_of(type.member)
    return sum(map(size_of, type.members)) if isinstance(type, Compound) else 1


def value_count(type: Type, field_size: int) -> int:
    """How many values a simple type has."""
    if isinstance(type, Scalar):
        assert type.width is not None
        return 1 << type.width
    if isinstance(type, Residue):
        return type.modulus
    return 2 if type is BIT else field_size


def flatten(value: Any) -> list[Any]:
    """The simple parts of a value, in the order of `leaves`."""
    if type(value) is not tuple:
        return [value]
    return [leaf for part in value for leaf in flatten(part)]


def assemble(type: Type, parts: Iterable[Any]) -> Any:
    """The inverse of `flatten`; takes from `parts` only as many as `type` needs."""
    remaining = iter(parts)
    if isinstance(type, Compound):
        return tuple([assemble(member, remaining) for member in type.members])
    return next(remaining)


def filled(type: Type, leaf: Callable[[Type], Any]) -> Any:
    """A value of a type, in which `leaf` gives each simple part from its type."""
    return assemble(type, (leaf(part) for _, part in leaves(type)))
