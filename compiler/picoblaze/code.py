"""Structured code for the datapath: commands on registers that have no numbers yet."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...diagnostics import Span
from ...isa.picoblaze.commands import Opcode
from ..backend import Interface
from ..ir import Bindings, Count


@dataclass(eq=False)
class Register:
    span: Span
    name: str | None = None
    is_resident: bool = False
    """It keeps its number throughout the ROM, and nothing else is stored there."""
    value: int | None = None
    """What block RAM holds in it from the start."""
    pin: int | None = None


@dataclass(eq=False)
class Counter:
    """A loop's counter, in the registers of every controller."""

    count: Count

    @property
    def size(self) -> int:
        """In bytes."""
        return max(1, (self.count.first.bit_length() + 7) // 8)


class Byte(NamedTuple):
    """What a controller can send: a constant, or a counter plus that constant."""

    number: int
    counter: Counter | None = None


Source = Register | Byte


@dataclass(eq=False)
class Step:
    """One command. Without a source, it reads the accumulator."""

    opcode: Opcode
    source: Source | None
    span: Span
    destination: Register | None = None
    tests: bool = False
    stops: bool = False
    flag_names: Bindings = ()


@dataclass(eq=False)
class Copies:
    """All at once. They change the accumulator, but not the flag."""

    sources: dict[Register, Source]
    span: Span


@dataclass(eq=False)
class Reject:
    if_flag: bool
    span: Span


@dataclass(eq=False)
class Branch:
    if_set: list[Node]
    if_clear: list[Node]
    span: Span


@dataclass(eq=False)
class Loop:
    """It goes on by its counter, or else while the flag is as it says."""

    body: list[Node]
    goes_on: Counter | bool
    span: Span


@dataclass(eq=False)
class Routine:
    name: str
    span: Span
    params: list[Register]
    results: list[Register]
    body: list[Node] = field(default_factory=list["Node"])


@dataclass(eq=False, kw_only=True)
class Entry(Routine):
    """Its results are its outputs, and then the inputs that it keeps."""

    interface: Interface
    has_status: bool
    has_check: bool
    ending: list[Node]
    """It sets any status, and stops unless the entry returns."""

    @property
    def outputs(self) -> list[Register]:
        return self.results[: len(self.interface.outputs)]


@dataclass(eq=False)
class Call:
    routine: Routine
    span: Span


class Named(NamedTuple):
    holder: Register | Counter | Step | int
    """A step stands for its result, perhaps only in the accumulator. A number is a constant."""
    bindings: Bindings


@dataclass(eq=False)
class Mark:
    """No command: from here on, these values have these names in the source."""

    named: list[Named]


Node = Step | Copies | Reject | Branch | Loop | Call | Mark


@dataclass
class Code:
    entries: list[Entry]
    subroutines: list[Routine]
    """Each comes after all that call it."""
    rejections: dict[bool, list[Node]]
    """By whether it returns."""
    status: Register

    @property
    def bodies(self) -> list[list[Node]]:
        bodies = [routine.body for routine in (*self.entries, *self.subroutines)]
        return [*bodies, *(entry.ending for entry in self.entries), *self.rejections.values()]


def regions(node: Node) -> Sequence[list[Node]]:
    if isinstance(node, Branch):
        return node.if_set, node.if_clear
    return [node.body] if isinstance(node, Loop) else []


def walk(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        for region in regions(node):
            yield from walk(region)


def loading(source: Source, span: Span) -> Step:
    return Step(Opcode.BYTE if isinstance(source, Byte) else Opcode.LOAD, source, span)
