"""Checks that each mark's registers are in their slots, on every way there."""

from collections.abc import Mapping
from functools import reduce

from ...isa.microecc.instructions import Slot
from .audit import Follower, Holdings
from .code import Code, Copy, Mark, Named, Node, Register, Source, Step, inner_blocks


def check_marks(code: Code, slots: Mapping[Source, Slot]) -> None:
    """In place, before the needless copies go."""
    checker = _Checker(slots)
    for entry in code.entries:
        checker.block(entry.body, reduce(checker.write, entry.params, Holdings()))
    for routine in code.routines:
        checker.correct(routine.body)


class _Checker(Follower):
    def __init__(self, slots: Mapping[Source, Slot]) -> None:
        super().__init__(slots)
        self._held_before: dict[Node, Holdings] = {}

    def _after(self, node: Node, held: Holdings) -> Holdings:
        self._held_before[node] = held & self._held_before.get(node, held)
        return super()._after(node, held)

    def correct(self, nodes: list[Node]) -> None:
        """A name whose value is gone moves up to where it was last there, or is dropped."""
        marks: dict[Node, list[Named]] = {node: [] for node in nodes}
        for index, node in enumerate(nodes):
            for block in inner_blocks(node):
                self.correct(block)
            for named in node.named if isinstance(node, Mark) else ():
                if place := self._last_holding(named, nodes, index):
                    marks[place].append(named)
        nodes[:] = [
            each
            for node, named in marks.items()
            for each in [Mark(named, node.span)] * bool(named) + [node] * (type(node) is not Mark)
        ]

    def _last_holding(self, named: Named, nodes: list[Node], index: int) -> Node | None:
        if not isinstance(register := named.holder, Register):
            return nodes[index]
        pair = self._slots.get(register), register
        while index >= 0 and isinstance(node := nodes[index], Step | Copy | Mark):
            if pair in self._held_before.get(node, ()):
                return node
            index -= 1
        return None
