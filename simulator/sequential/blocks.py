"""Makes instructions quick to repeat: a hot basic block becomes one Python function."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ...isa.refusals import Fault
from ...isa.sequential.alu import Alu
from ...isa.sequential.generation import defined, statements
from ...isa.sequential.instructions import Cell, Instruction, Slot
from ...isa.sequential.meaning import LEGAL, TAKEN
from ...isa.sequential.pipeline import Action
from ..fetching import Fetcher

Cells = list[int | None]
"""The slots and the registers of a core. None was never written."""

_MOST_INLINED = 24
"""A meaning with more parts is called, since copies of it would take long to compile."""


class CompiledBlock(NamedTuple):
    """`run` takes the cells, and says whether the last instruction's branch is taken.

    It stores nothing until all its arithmetic is done. So when it raises `Fault`, the same
    instructions can be stepped to find the guilty one.
    """

    run: Callable[[Cells], int]
    cycles: int
    last: int
    """The address of its last instruction."""


def compile_block(
    rom: Fetcher[Instruction], start: int, alu: Alu, index: Mapping[Cell, int]
) -> CompiledBlock | None:
    """`index` has the place of each cell in the list."""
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
    slots = (cell for cell in instruction.written if isinstance(cell, Slot))
    changes_alu = any(slot.number in alu.target.alu_numbers for slot in slots)
    return not changes_alu and not instruction.opcode.uses_stream


class SequentialBlockWriter:
    """Writes the function. Each cell is loaded once, and stored once."""

    def __init__(self, alu: Alu, index: Mapping[Cell, int]) -> None:
        self._alu = alu
        self._index = index
        self._known: dict[str, Any] = {"Fault": Fault}
        self._lines: list[str] = []
        self._loaded: dict[int, str] = {}
        self._stored: dict[int, str] = {}
        self._taken = "1"
        self._count = 0

    def add(self, instruction: Instruction) -> None:
        meaning, number = instruction.opcode.exact, self._count
        self._count += 1
        self._known[unit := f"unit{number}"] = self._alu.unit(instruction)
        values = {name: self._value(instruction.operand(name)) for name in meaning.reads}
        if len(meaning.parts) <= _MOST_INLINED:
            lines, results = statements([*meaning.results.values()], values, unit, f"v{number}_")
        else:
            self._known[f"run{number}"] = meaning.function
            results = [f"v{number}_{place}" for place in range(len(meaning.results))]
            lines = [f"{', '.join(results)}, = run{number}({', '.join([unit, *values.values()])})"]
        self._lines += lines
        for older, newer in instruction.shifts if isinstance(instruction, Action) else ():
            place = self._index[newer]
            self._stored[self._index[older]] = self._stored.get(place) or self._copy_of(place)
        for name, result in zip(meaning.results, results, strict=True):
            if name == LEGAL:
                self._lines.append(f"if not {result}: raise Fault")
            elif name == TAKEN:
                self._taken = result
            else:
                cell = instruction.operand(name)
                assert not isinstance(cell, int)
                self._stored[self._index[cell]] = result

    def _value(self, operand: Cell | int) -> str:
        if isinstance(operand, int):
            return f"{operand:d}"
        place = self._index[operand]
        return self._stored.get(place) or self._loaded.setdefault(place, f"c{place}")

    def _copy_of(self, place: int) -> str:
        """What the cell held at the start, even if that is nothing."""
        self._lines.append(f"old{place} = cells[{place}]")
        return f"old{place}"

    def function(self) -> Callable[[Cells], int]:
        loads: list[str] = []
        for place, name in self._loaded.items():
            loads += f"{name} = cells[{place}]", f"if {name} is None: raise Fault"
        stores = [f"cells[{place}] = {value}" for place, value in self._stored.items()]
        body = [*loads, *self._lines, *stores, f"return {self._taken}"]
        return defined(["cells"], body, self._known)
