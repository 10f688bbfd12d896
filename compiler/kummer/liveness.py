"""When each cell is alive. Cells that are never alive together may share a slot."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count

from ...isa.kummer.instructions import KummerOpcode
from .graph import Cell, DataflowGraph
from .layout import KummerCode


def slots_needed(lives: Mapping[Cell, int]) -> int:
    """By first fit: constants and inputs, and then the rest in the order of their first writes."""
    taken: defaultdict[int, int] = defaultdict(int)
    for cell in sorted(lives, key=lambda cell: not cell.contents):
        slot = next(slot for slot in count() if not taken[slot] & lives[cell])
        taken[slot] |= lives[cell]
    return len(taken)


def lives_of(graph: DataflowGraph, code: KummerCode) -> dict[Cell, int]:
    """A bit for each step at which the cell holds a value; the first and last are the host's."""
    steps = [
        (True, tuple(graph.inputs[number].cell for number in sorted(graph.inputs))),
        *((word.form.opcode is KummerOpcode.WRITE, word.cells) for word in code.sample_run),
        (False, tuple(home.cell for home in graph.outputs)),
    ]
    lives: defaultdict[Cell, int] = defaultdict(int)
    written: dict[Cell, int] = {}
    for step, (is_write, cells) in enumerate(steps):
        for cell in cells:
            if is_write:
                written[cell] = step
            lives[cell] |= -1 if cell.holds_constant else (2 << step) - (1 << written[cell])
    return lives
