"""A program as the machine runs it: three sections of operations on cells of data memory."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from ...diagnostics import Span
from ...isa import Port
from ...isa.kummer.instructions import UnitKind, UnitMode
from ..ir import Bindings


class Part(IntEnum):
    BEFORE = 0
    LOOP = 1
    AFTER = 2


class Input(NamedTuple):
    number: int


Contents = tuple[int | Input | None, ...]
"""What each cluster holds when a job starts: a field element, an input, or anything."""


@dataclass(eq=False)
class Cell:
    """One address, in all clusters at once."""

    name: str | None = None
    contents: Contents = ()

    @property
    def holds_constant(self) -> bool:
        return any(isinstance(value, int) for value in self.contents)


class CellNames(NamedTuple):
    """The source's names for one of the cells that a word moves, or else for a constant."""

    bindings: Bindings
    position: int | None
    number: int
    """The cluster, or the constant."""


@dataclass(eq=False)
class Operation:
    kind: UnitKind
    modes: tuple[UnitMode, ...]
    operands: tuple[Cell, ...]
    results: tuple[Cell, ...]
    span: Span
    is_ordered: bool = False
    epoch: int = 0
    """For a swap: how often the key has advanced since its section or round began."""
    at_read: list[CellNames] = field(default_factory=list[CellNames])
    at_write: list[CellNames] = field(default_factory=list[CellNames])


@dataclass
class GraphSection:
    """Run in order, its operations give the right result. None writes a cell that another does."""

    operations: list[Operation] = field(default_factory=list[Operation])
    advances: int = 0
    """The last swap of each epoch below this advances the key."""

    @property
    def epochs(self) -> list[list[int]]:
        """The indexes of its swaps, grouped by epoch and in order of it."""
        swaps: dict[int, list[int]] = {}
        for index, operation in enumerate(self.operations):
            if operation.kind is UnitKind.CSWAP:
                swaps.setdefault(operation.epoch, []).append(index)
        return [swaps[epoch] for epoch in sorted(swaps)]


class Home(NamedTuple):
    """Where a port lives."""

    cell: Cell
    cluster: int


@dataclass
class DataflowGraph:
    name: str
    span: Span
    sections: dict[Part, GraphSection]
    rounds: int
    """0 without a loop."""
    inputs: dict[int, Home]
    in_key: dict[int, Port]
    """The other inputs, in their places in the key register."""
    outputs: list[Home]
    carried: set[Cell] = field(default_factory=set[Cell])

    @property
    def main_part(self) -> Part:
        return Part.LOOP if self.rounds else Part.BEFORE

    @property
    def operations(self) -> Iterator[Operation]:
        return (op for section in self.sections.values() for op in section.operations)

    @property
    def operations_run(self) -> int:
        before, loop, after = (len(self.sections[part].operations) for part in Part)
        return before + self.rounds * loop + after

    def __str__(self) -> str:
        numbers: dict[Cell, int] = {}

        def names(cells: tuple[Cell, ...]) -> str:
            return ", ".join(f"{c.name or ''}%{numbers.setdefault(c, len(numbers))}" for c in cells)

        lines: list[str] = []
        for part, section in self.sections.items():
            lines.append(part.name.lower() + f" of {self.rounds} rounds" * (part is Part.LOOP))
            for op in section.operations:
                words = [op.kind, *op.modes, f"[{op.epoch}]" * (op.kind is UnitKind.CSWAP)]
                text = f"{names(op.results)} = {' '.join(filter(None, words))} {names(op.operands)}"
                lines.append(f"  {text:<69} # line {op.span.line}")
        return "\n".join(lines) + "\n"
