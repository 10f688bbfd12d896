"""Live ranges of cells. Cells whose ranges do not meet may share a slot.

The ranges are taken from a sample run of the laid-out code, which shows every way in which the
rounds of a pipelined loop overlap.
"""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import NamedTuple

from ...isa.kummer.instructions import KummerOpcode
from .graph import Cell, DataflowGraph
from .layout import KummerCode

LiveRange = int
"""A set of steps, as a mask: bit i is set if the cell holds a value at step i."""

_ALWAYS: LiveRange = -1


class _Step(NamedTuple):
    is_write: bool
    cells: tuple[Cell, ...]


def live_ranges(graph: DataflowGraph, code: KummerCode) -> dict[Cell, LiveRange]:
    """The live range of each cell, in the order in which the cells first appear.

    Each word is a step. The host writes the inputs before them, and reads the outputs after them.
    """
    steps = [
        _Step(True, tuple(graph.inputs[number].cell for number in sorted(graph.inputs))),
        *(_Step(word.form.opcode is KummerOpcode.WRITE, word.cells) for word in code.sample_run),
        _Step(False, tuple(home.cell for home in graph.outputs)),
    ]
    ranges = defaultdict[Cell, LiveRange](int)
    last_write: dict[Cell, int] = {}
    for step, (is_write, cells) in enumerate(steps):
        for cell in cells:
            if is_write:
                last_write[cell] = step
            if cell.holds_constant:
                ranges[cell] = _ALWAYS
            else:
                ranges[cell] |= _steps_between(last_write[cell], step)
    return ranges


def slots_needed(ranges: Mapping[Cell, LiveRange]) -> int:
    """The slots that first fit needs, if it takes constants and inputs before the other cells."""
    occupied = defaultdict[int, LiveRange](int)
    for cell in sorted(ranges, key=lambda cell: not cell.contents):
        slot = next(slot for slot in count() if not occupied[slot] & ranges[cell])
        occupied[slot] |= ranges[cell]
    return len(occupied)


def _steps_between(first: int, last: int) -> LiveRange:
    """The steps from `first` to `last`, both included."""
    return (1 << (last + 1)) - (1 << first)
