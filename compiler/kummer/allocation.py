"""Gives each cell a slot of data memory. Cells that are never alive together may share one."""

from collections import defaultdict
from itertools import count

from ...isa.kummer.instructions import Opcode
from .graph import Cell, Graph
from .timeline import Code


def allocate(graph: Graph, code: Code) -> dict[Cell, int]:
    """Constants and inputs come first, and the rest in the order of their first writes."""
    taken: defaultdict[int, int] = defaultdict(int)
    slots: dict[Cell, int] = {}
    for cell, life in sorted(lives_of(graph, code).items(), key=lambda pair: not pair[0].contents):
        slots[cell] = next(slot for slot in count() if not taken[slot] & life)
        taken[slots[cell]] |= life
    return slots


def lives_of(graph: Graph, code: Code) -> dict[Cell, int]:
    """A bit for each step at which the cell holds a value; the first and last are the host's."""
    steps = [
        (True, tuple(graph.inputs[number].cell for number in sorted(graph.inputs))),
        *((word.form.opcode is Opcode.WRITE, word.cells) for word in code.sample_run),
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
