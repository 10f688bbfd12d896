"""What a program needs of data memory, as far as that is known before banks are chosen."""

from collections.abc import Callable

from ...diagnostics import Span
from ..machine.coalescing import Groups
from ..machine.code import MachineCode, Register
from ..machine.liveness import Live, Liveness
from .code import Copy, constants_in, ends_of


def live_code(code: MachineCode) -> Liveness:
    """Removes the copies that nothing reads, and gives the liveness of the rest."""
    liveness = Liveness(code)
    code.remove(lambda node: isinstance(node, Copy) and (node, node.result) in liveness.dead)
    return liveness


class Pressure:
    """`price` says what a copy costs, by how often it runs."""

    def __init__(self, code: MachineCode, price: Callable[[float], float]) -> None:
        liveness = live_code(code)
        self.prices = {node: price(frequency) for node, frequency in code.weighted()}
        copies = (node for node in self.prices if isinstance(node, Copy))
        self.copies = sorted(copies, key=self.prices.__getitem__, reverse=True)
        self.groups = Groups(liveness.conflicts)
        self.groups.merge_along(ends_of(self.copies))
        self._order = {register: number for number, register in enumerate(self.groups.leader)}
        self.crowds = liveness.live_sets
        self.constants = {constant.value for constant in constants_in(code)}

    @property
    def peak(self) -> tuple[list[Register], Span]:
        leader = self.groups.leader
        crowd, span = max(self.crowds, key=lambda entry: len({leader[r] for r in entry[0]}))
        return self.distinct(crowd), span

    def largest_crowds(self) -> list[list[Register]]:
        """The sets of registers that are alive together, but for those within their neighbours."""
        sets = [crowd for crowd, _ in self.crowds]
        neighbours = zip([Live(), *sets], sets, [*sets[1:], Live()], strict=False)
        largest = (one for before, one, after in neighbours if not (one < before or one < after))
        return [self.distinct(crowd) for crowd in dict.fromkeys(largest)]

    def distinct(self, crowd: Live) -> list[Register]:
        """One register for each slot that the crowd needs, in a fixed order."""
        leader = self.groups.leader
        return list({leader[r]: r for r in sorted(crowd, key=self._order.__getitem__)}.values())

    def removes(self, copy: Copy) -> bool:
        leader = self.groups.leader
        return isinstance(copy.source, Register) and leader[copy.source] is leader[copy.result]
