"""Values on a machine whose clusters run in lock-step, and how they get from one to the other."""

from typing import NamedTuple

from .building import GraphBuilder, Site
from .graph import Cell
from .key import Parity
from .swaps import Swaps


class Ref(NamedTuple):
    cell: Cell
    lane: int | None = None
    """The one cluster that holds the value. Without it, each holds what it needs."""


class Lanes:
    def __init__(self, builder: GraphBuilder, swaps: Swaps) -> None:
        self._builder = builder
        self._swaps = swaps

    def aligned(self, refs: list[Ref], site: Site) -> tuple[list[Cell], int | None]:
        """The values, all in one lane."""
        lane = next((ref.lane for ref in refs if ref.lane is not None), None)
        return [self._moved(ref, lane, site) for ref in refs], lane

    def pack(self, first: Ref, second: Ref, site: Site) -> Cell:
        if first.cell is second.cell and first.lane != 1 and second.lane != 0:
            return first.cell
        if first.cell is second.cell and (first.lane, second.lane) == (1, 0):
            return self._swaps.reversed(first.cell, site)
        builder = self._builder
        left = builder.multiply(self._moved(first, 0, site), builder.constant(1, 0), site)
        right = builder.multiply(self._moved(second, 1, site), builder.constant(0, 1), site)
        return builder.add(left, right, site)

    def swap(self, parity: Parity, a: Ref, b: Ref, site: Site) -> list[Ref] | None:
        """By V3 alone, if the two are the lanes of one cell."""
        if not _are_partners(a, b) or not (cell := self._swaps.exchange(parity, a.cell, site)):
            return None
        return [Ref(cell, ref.lane) for ref in ((b, a) if parity.flipped else (a, b))]

    def select(self, parity: Parity, if_set: Ref, if_clear: Ref, site: Site) -> Ref | None:
        names_its_lane = _are_partners(if_set, if_clear) and if_set.lane != parity.flipped
        cell = self._swaps.broadcast(parity, if_set.cell, site) if names_its_lane else None
        return cell and Ref(cell)

    def _moved(self, ref: Ref, lane: int | None, site: Site) -> Cell:
        return ref.cell if ref.lane in (None, lane) else self._swaps.reversed(ref.cell, site)


def _are_partners(a: Ref, b: Ref) -> bool:
    return a.cell is b.cell and {a.lane, b.lane} == {0, 1}
