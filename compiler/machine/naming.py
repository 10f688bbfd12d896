"""Keeps the debugger's names correct after register allocation.

A `Mark` does not keep its registers live, so by the time a run reaches the mark, their places may
hold other values. The dataflow analysis of `audit.py` says where each value is still in its place
on every path.
"""

from .audit import Holdings, Places, Tracker
from .code import (
    MachineCode,
    MachineInstruction,
    Mark,
    Node,
    ParallelCopy,
    Register,
    RegisterNames,
    inner_blocks,
)


def check_marks(code: MachineCode, places: Places) -> None:
    """Moves or drops each name whose value is overwritten before its mark. Changes `code` in place.

    This must run before the copies within one place are removed.
    """
    checker = _Checker(places)
    for entry in code.entries:
        checker.block(entry.body, checker.at_start(entry))
    for routine in code.routines:
        checker.correct(routine.body)


class _Checker(Tracker):
    def __init__(self, places: Places) -> None:
        super().__init__(places)
        self._held_before: dict[Node, Holdings] = {}
        """What is held before each node, on all visits to it."""

    def after(self, node: Node, held: Holdings) -> Holdings:
        self._held_before[node] = held & self._held_before.get(node, held)
        return super().after(node, held)

    def correct(self, nodes: list[Node]) -> None:
        """Moves each name whose value is gone up to where it was last held, or drops it."""
        marks: dict[Node, list[RegisterNames]] = {node: [] for node in nodes}
        for index, node in enumerate(nodes):
            for block in inner_blocks(node):
                self.correct(block)
            if isinstance(node, Mark):
                for named in node.named:
                    if place := self._last_holding(named, nodes, index):
                        marks[place].append(named)
        nodes.clear()
        for node, named in marks.items():
            if named:
                nodes.append(Mark(named, node.span))
            if not isinstance(node, Mark):
                nodes.append(node)

    def _last_holding(self, named: RegisterNames, nodes: list[Node], index: int) -> Node | None:
        """The last node of the basic block, up to `index`, before which the value is held."""
        register = named.holder
        if not isinstance(register, Register):
            return nodes[index]
        holding = self._places.get(register), register
        for position in range(index, -1, -1):
            node = nodes[position]
            if not isinstance(node, MachineInstruction | ParallelCopy | Mark):
                break
            if holding in self._held_before.get(node, ()):
                return node
        return None
