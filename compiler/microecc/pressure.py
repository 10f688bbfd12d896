"""What a program needs of data memory, as far as that is known before banks are chosen."""

from collections.abc import Callable

from ...diagnostics import Span
from ..coalescing import Groups
from .code import Code, Copy, Register, ends_of
from .liveness import Live, Liveness


class Pressure:
    """`price` says what a copy costs, by how often it runs."""

    def __init__(self, code: Code, price: Callable[[float], float]) -> None:
        liveness = Liveness(code)
        code.remove(liveness.dead_copies.__contains__)
        self.prices = {node: price(often) for node, often in code.weighted()}
        copies = (node for node in self.prices if isinstance(node, Copy))
        self.copies = sorted(copies, key=self.prices.__getitem__, reverse=True)
        self.groups = Groups(liveness.conflicts)
        self.groups.merge_along(ends_of(self.copies))
        self.crowds = liveness.crowds
        self.constants = {constant.value for constant in code.constants()} - {0}

    @property
    def peak(self) -> tuple[list[Register], Span]:
        leader = self.groups.leader
        crowd, span = max(self.crowds, key=lambda entry: len({leader[r] for r in entry[0]}))
        return self.distinct(crowd), span

    def distinct(self, crowd: Live) -> list[Register]:
        """One register for each slot that the crowd needs, in a fixed order."""
        leader = self.groups.leader
        return list({leader[r]: r for r in leader if r in crowd}.values())

    def removes(self, copy: Copy) -> bool:
        leader = self.groups.leader
        return isinstance(copy.source, Register) and leader[copy.source] is leader[copy.result]
