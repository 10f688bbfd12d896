"""A program as the machine runs it: three sections of operations on cells of data memory.

The sections are basic blocks: the code before the loop, the loop's body, and the code after it. A
program without a loop has only the first. The graph says nothing of cycles or addresses.
"""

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
    """The name of a section, by its position relative to the loop."""

    BEFORE = 0
    LOOP = 1
    AFTER = 2


class Input(NamedTuple):
    """An input of the entry, by its position."""

    number: int


Contents = tuple[int | Input | None, ...]
"""What each cluster holds when a job starts: a field element, an input, or None for anything."""


@dataclass(eq=False)
class Cell:
    """A virtual register. The linker gives it one address, which it has in all clusters."""

    name: str | None = None
    contents: Contents = ()

    @property
    def holds_constant(self) -> bool:
        """Whether the cell has a constant in any cluster."""
        return any(isinstance(value, int) for value in self.contents)


class CellNames(NamedTuple):
    """Source variables for the debugger, with the cell or the constant that is their value."""

    bindings: Bindings
    position: int | None
    """The cell's index among the READ's operands or the WRITE's results; None for a constant."""
    number: int
    """The cell's cluster, or the constant's value."""


@dataclass(eq=False)
class Operation:
    """A use of a unit: a READ of the operands, and later a WRITE of the results."""

    kind: UnitKind
    modes: tuple[UnitMode, ...]
    operands: tuple[Cell, ...]
    results: tuple[Cell, ...]
    span: Span
    is_ordered: bool = False
    epoch: int = 0
    """A swap's epoch: how many times the key has advanced since its section or round began."""
    at_read: list[CellNames] = field(default_factory=list[CellNames])
    """The source variables that the debugger learns of at the READ. `at_write` is for the WRITE."""
    at_write: list[CellNames] = field(default_factory=list[CellNames])


@dataclass
class GraphSection:
    """Operations that give the right result if they run in order. No two write the same cell."""

    operations: list[Operation] = field(default_factory=list[Operation])
    advances: int = 0
    """How many times the section advances the key.

    With 2, for example, the last swap of epoch 0 and the last swap of epoch 1 advance it.
    """

    @property
    def epochs(self) -> list[list[int]]:
        """The indexes of the swaps, grouped by epoch, the earliest epoch first."""
        swaps: dict[int, list[int]] = {}
        for index, operation in enumerate(self.operations):
            if operation.kind is UnitKind.CSWAP:
                swaps.setdefault(operation.epoch, []).append(index)
        return [swaps[epoch] for epoch in sorted(swaps)]


class Home(NamedTuple):
    """The place of a port in data memory."""

    cell: Cell
    cluster: int


@dataclass
class DataflowGraph:
    """The operations and the ports of one entry."""

    name: str
    span: Span
    sections: dict[Part, GraphSection]
    rounds: int
    """How many times the loop runs, or 0 if there is no loop."""
    inputs: dict[int, Home]
    """The inputs that are in data memory, by their positions."""
    in_key: dict[int, Port]
    """The other inputs, in their places in the key register."""
    outputs: list[Home]
    carried: set[Cell] = field(default_factory=set[Cell])
    """The cells of the loop-carried values."""

    @property
    def main_part(self) -> Part:
        """The section that matters most to the time: the loop, if there is one."""
        return Part.LOOP if self.rounds else Part.BEFORE

    @property
    def operations(self) -> Iterator[Operation]:
        return (op for section in self.sections.values() for op in section.operations)

    @property
    def operations_run(self) -> int:
        """How many operations a whole run carries out."""
        before, loop, after = (len(self.sections[part].operations) for part in Part)
        return before + self.rounds * loop + after

    def __str__(self) -> str:
        numbers: dict[Cell, int] = {}

        def names(cells: tuple[Cell, ...]) -> str:
            return ", ".join(f"{c.name or ''}%{numbers.setdefault(c, len(numbers))}" for c in cells)

        lines: list[str] = []
        for part, section in self.sections.items():
            lines.append(
                f"loop of {self.rounds} rounds" if part is Part.LOOP else part.name.lower()
            )
            for op in section.operations:
                words: list[str] = [op.kind, *op.modes]
                if op.kind is UnitKind.CSWAP:
                    words.append(f"[{op.epoch}]")
                text = f"{names(op.results)} = {' '.join(words)} {names(op.operands)}"
                lines.append(f"  {text:<69} # line {op.span.line}")
        return "\n".join(lines) + "\n"
