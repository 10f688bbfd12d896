"""Values on a machine whose two clusters run in lock-step, and how they get from one to the other.

Only CSWAP V3 connects the clusters. It can always copy from cluster 0 to cluster 1, but nothing
leaves cluster 1 while the key's bit is 0.
"""

from typing import NamedTuple

from ..backend import LaneCrossing
from ..ir import Function, Kind, Operand, carried
from .building import GraphBuilder, Site
from .graph import Cell
from .key import Parity
from .swaps import Swaps


class Ref(NamedTuple):
    """The place of a value of the IR."""

    cell: Cell
    lane: int | None = None
    """The only cluster that holds the value, or None if every cluster holds its copy or share."""


def packed_values(main: Function) -> set[Operand]:
    """The values that stand for a pair of values, one in each lane.

    They are the results of PACK, and whatever is computed from those until a LANE takes one out.
    """
    packed: set[Operand] = set()
    while True:
        known = len(packed)
        for op in main.walk():
            if op.kind is Kind.LOOP:
                for first, current, following, final in carried(op):
                    if first in packed or following in packed:
                        packed.update((current, final))
            else:
                passes_on = op.kind is not Kind.LANE and not packed.isdisjoint(op.operands)
                if passes_on or op.kind is Kind.PACK:
                    packed.update(op.results)
        if len(packed) == known:
            return packed


class LaneBuilder:
    """Builds the operations that move values between lanes."""

    def __init__(self, builder: GraphBuilder, swaps: Swaps) -> None:
        self._builder = builder
        self._swaps = swaps

    def aligned(self, refs: list[Ref], site: Site, in_all: bool) -> tuple[list[Cell], int | None]:
        """Brings values into the same lane, or with `in_all` into both, so a unit can combine them.

        Returns their cells, and the lane that they are in, which is None for both.
        """
        lane = None
        # The highest lane is taken, since a value can always move from lane 0 to lane 1.
        if not in_all:
            lane = max((ref.lane for ref in refs if ref.lane is not None), default=None)
        return [self._moved(ref, lane, site) for ref in refs], lane

    def pack(self, first: Ref, second: Ref, site: Site) -> Cell:
        """A cell with `first` in lane 0 and `second` in lane 1."""
        builder = self._builder
        left = self._moved(first, 0, site)
        right = self._moved(second, 1, site)
        if first.cell is second.cell:
            return right
        only_left = builder.multiply(left, builder.constant(1, 0), site)
        only_right = builder.multiply(right, builder.constant(0, 1), site)
        return builder.add(only_left, only_right, site)

    def swap(self, parity: Parity, a: Ref, b: Ref, site: Site) -> list[Ref] | None:
        """Swaps the two lanes of one cell by V3 alone. Returns None if that cannot do the swap."""
        if not _are_partners(a, b):
            return None
        cell = self._swaps.exchange(parity, a.cell, site)
        if cell is None:
            return None
        if parity.flipped:
            a, b = b, a
        return [Ref(cell, a.lane), Ref(cell, b.lane)]

    def select(self, parity: Parity, if_set: Ref, if_clear: Ref, site: Site) -> Ref | None:
        """Selects a lane of one cell by V3 alone. Returns None if that cannot make the choice."""
        lane_if_set = 0 if parity.flipped else 1  # V3 broadcasts the lane that the key's bit names
        if not _are_partners(if_set, if_clear) or if_set.lane != lane_if_set:
            return None
        cell = self._swaps.broadcast(parity, if_set.cell, site)
        return Ref(cell) if cell else None

    def _moved(self, ref: Ref, lane: int | None, site: Site) -> Cell:
        """A cell that has the value in `lane`, or in both lanes if that is None."""
        if ref.lane is None or ref.lane == lane:
            return ref.cell
        if ref.lane == 0:
            return self._swaps.spread(ref.cell, site)
        raise LaneCrossing(
            f"target {self._builder.target.name} cannot move a value from lane 1 to lane 0 here",
            site.span,
            "that takes a bit of the key: `cswap(bit, V[0], V[1])`, or `V[bit]`",
        )


def _are_partners(a: Ref, b: Ref) -> bool:
    """Whether two values are the two lanes of one cell."""
    return a.cell is b.cell and {a.lane, b.lane} == {0, 1}
