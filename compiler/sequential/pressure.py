"""Register pressure: what code needs of data memory, as far as is known before banks are chosen."""

from collections.abc import Callable
from typing import NamedTuple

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


class Peak(NamedTuple):
    """The point of the code that needs most slots, with one register for each."""

    registers: list[Register]
    span: Span


class Pressure:
    """The live sets of some code, and the copies that coalescing could remove from it.

    The constructor removes the dead copies from `code`. `price` gives the cost of a copy from its
    frequency.
    """

    def __init__(self, code: MachineCode, price: Callable[[float], float]) -> None:
        liveness = live_code(code)
        self.prices = {node: price(frequency) for node, frequency in code.weighted()}
        """What a copy would cost at each node."""
        copies = (node for node in self.prices if isinstance(node, Copy))
        """The code's copies, the dearest first."""
        self.copies = sorted(copies, key=self.prices.__getitem__, reverse=True)
        self.groups = Groups(liveness.conflicts)
        """The registers that would share a slot if there were only one bank."""
        self.groups.merge_along(ends_of(self.copies))
        self._order = {register: number for number, register in enumerate(self.groups.leader)}
        self.live_sets = liveness.live_sets
        self.constants = {constant.value for constant in constants_in(code)}

    @property
    def peak(self) -> Peak:
        leader = self.groups.leader
        live_set, span = max(self.live_sets, key=lambda entry: len({leader[r] for r in entry[0]}))
        return Peak(self._distinct(live_set), span)

    def largest_live_sets(self) -> list[list[Register]]:
        """The live sets that limit allocation, each with one register for each slot that it needs.

        A live set is left out if it is a proper subset of the one just before or after it.
        """
        sets = [live_set for live_set, _ in self.live_sets]
        neighbours = zip([Live(), *sets], sets, [*sets[1:], Live()], strict=False)
        largest = (one for before, one, after in neighbours if not (one < before or one < after))
        return [self._distinct(live_set) for live_set in dict.fromkeys(largest)]

    def _distinct(self, live_set: Live) -> list[Register]:
        """One register for each slot that a live set needs, in a fixed order."""
        leader = self.groups.leader
        return list({leader[r]: r for r in sorted(live_set, key=self._order.__getitem__)}.values())

    def removes(self, copy: Copy) -> bool:
        """Whether coalescing removes the copy, provided that both its ends get the same bank."""
        leader = self.groups.leader
        return isinstance(copy.source, Register) and leader[copy.source] is leader[copy.result]
