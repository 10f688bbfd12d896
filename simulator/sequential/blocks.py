"""Compiles a hot basic block into one Python function, so that it is quick to repeat.

The function keeps values in local variables, and has each instruction's meaning inlined. It reports
no errors of its own: where something is wrong, it raises a bare `Fault` before storing anything.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ...isa.refusals import Fault
from ...isa.sequential.alu import Alu
from ...isa.sequential.generation import defined, statements
from ...isa.sequential.instructions import Cell, Instruction, Slot
from ...isa.sequential.meaning import LEGAL, TAKEN
from ...isa.sequential.pipeline import Action
from ..fetching import Fetcher

Cells = list[int | None]
"""The values of the slots and the registers of a core. None marks one that was never written."""

_MOST_INLINED = 24
"""The most subexpressions that an instruction's meaning may have, to be inlined.

A larger meaning is called as a function, since many copies of it would be slow to compile.
"""


class CompiledBlock(NamedTuple):
    """A basic block as a function.

    `run` takes the cells, and returns whether the last instruction's branch is taken. It stores
    nothing until all its arithmetic is done. So when it raises `Fault`, the same instructions can
    be stepped to find the one at fault.
    """

    run: Callable[[Cells], int]
    cycles: int
    last: int
    """The address of its last instruction."""


def compile_block(
    rom: Fetcher[Instruction], start: int, alu: Alu, index: Mapping[Cell, int]
) -> CompiledBlock | None:
    """Compiles the basic block that begins at `start`, or returns None if it must be stepped.

    `index` has the position of each cell in `Cells`.
    """
    writer, address, cycles = SequentialBlockWriter(alu, index), start, 0
    while (instruction := rom.peek(address)) and _can_join(instruction, alu):
        try:
            cycles += alu.cycles(instruction)
        except Fault:
            return None
        writer.add(instruction)
        address += 1
        if instruction.opcode.control:
            break
    return CompiledBlock(writer.function(), cycles, address - 1) if address > start else None


def _can_join(instruction: Instruction, alu: Alu) -> bool:
    """Whether an instruction may be in a block: it neither configures the ALU nor uses a stream."""
    slots = (cell for cell in instruction.written if isinstance(cell, Slot))
    changes_alu = any(slot.number in alu.target.alu_numbers for slot in slots)
    return not changes_alu and not instruction.opcode.uses_stream


class SequentialBlockWriter:
    """Writes the function of a run of instructions. Each cell is loaded once, and stored once."""

    def __init__(self, alu: Alu, index: Mapping[Cell, int]) -> None:
        self._alu = alu
        self._index = index
        self._globals: dict[str, Any] = {"Fault": Fault}
        self._lines: list[str] = []
        self._loaded: dict[int, str] = {}
        """The variable of each cell that is read before it is written, by the cell's position."""
        self._stored: dict[int, str] = {}
        """The latest value of each cell that is written, by the cell's position."""
        self._taken = "1"
        """The expression for whether the block's last instruction takes its branch."""
        self._count = 0

    def add(self, instruction: Instruction) -> None:
        results = self._compute(instruction, self._count)
        self._count += 1
        if isinstance(instruction, Action):
            for older, newer in instruction.shifts:
                self._stored[self._index[older]] = self._unchecked_value(newer)
        for name, result in zip(instruction.opcode.exact.results, results, strict=True):
            if name == LEGAL:
                self._lines.append(f"if not {result}: raise Fault")
            elif name == TAKEN:
                self._taken = result
            else:
                cell = instruction.operand(name)
                assert not isinstance(cell, int)
                self._stored[self._index[cell]] = result

    def function(self) -> Callable[[Cells], int]:
        loads: list[str] = []
        for position, name in self._loaded.items():
            loads.append(f"{name} = cells[{position}]")
            loads.append(f"if {name} is None: raise Fault")
        stores = [f"cells[{position}] = {value}" for position, value in self._stored.items()]
        body = [*loads, *self._lines, *stores, f"return {self._taken}"]
        return defined(["cells"], body, self._globals)

    def _compute(self, instruction: Instruction, number: int) -> Sequence[str]:
        """Writes the arithmetic of the block's instruction `number`, and returns its results."""
        meaning, unit = instruction.opcode.exact, f"unit{number}"
        self._globals[unit] = self._alu.unit(instruction)
        values = {name: self._value(instruction.operand(name)) for name in meaning.reads}
        if len(meaning.parts) <= _MOST_INLINED:
            lines, results = statements([*meaning.results.values()], values, unit, f"v{number}_")
            self._lines += lines
            return results
        self._globals[f"run{number}"] = meaning.function
        results = [f"v{number}_{place}" for place in range(len(meaning.results))]
        arguments = ", ".join([unit, *values.values()])
        self._lines.append(f"{', '.join(results)}, = run{number}({arguments})")
        return results

    def _value(self, operand: Cell | int) -> str:
        """The text of an operand's present value. The function checks that a cell has one."""
        if isinstance(operand, int):
            return f"{operand:d}"
        position = self._index[operand]
        if position in self._stored:
            return self._stored[position]
        return self._loaded.setdefault(position, f"c{position}")

    def _unchecked_value(self, cell: Cell) -> str:
        """The text of a cell's present value, which may be None."""
        position = self._index[cell]
        if position in self._stored:
            return self._stored[position]
        self._lines.append(f"old{position} = cells[{position}]")
        return f"old{position}"
