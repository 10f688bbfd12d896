"""Checks that each mark's registers are in their places, on every way there."""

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
    """In place, before the needless copies go."""
    checker = _Checker(places)
    for entry in code.entries:
        checker.block(entry.body, checker.at_start(entry))
    for routine in code.routines:
        checker.correct(routine.body)


class _Checker(Tracker):
    def __init__(self, places: Places) -> None:
        super().__init__(places)
        self._held_before: dict[Node, Holdings] = {}

    def after(self, node: Node, held: Holdings) -> Holdings:
        self._held_before[node] = held & self._held_before.get(node, held)
        return super().after(node, held)

    def correct(self, nodes: list[Node]) -> None:
        """A name whose value is gone moves up to where it was last there, or is dropped."""
        marks: dict[Node, list[RegisterNames]] = {node: [] for node in nodes}
        for index, node in enumerate(nodes):
            for block in inner_blocks(node):
                self.correct(block)
            for named in node.named if isinstance(node, Mark) else ():
                if place := self._last_holding(named, nodes, index):
                    marks[place].append(named)
        nodes.clear()
        for node, named in marks.items():
            if named:
                nodes.append(Mark(named, node.span))
            if not isinstance(node, Mark):
                nodes.append(node)

    def _last_holding(self, named: RegisterNames, nodes: list[Node], index: int) -> Node | None:
        if not isinstance(register := named.holder, Register):
            return nodes[index]
        pair = self._places.get(register), register
        while index >= 0 and isinstance(
            node := nodes[index], MachineInstruction | ParallelCopy | Mark
        ):
            if pair in self._held_before.get(node, ()):
                return node
            index -= 1
        return None
