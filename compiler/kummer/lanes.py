"""Values on a machine whose clusters run in lock-step, and how they get from one to the other."""

from typing import NamedTuple

from ..backend import LaneCrossing
from ..ir import Function, Kind, Operand, carried
from .building import GraphBuilder, Site
from .graph import Cell
from .key import Parity
from .swaps import Swaps


class Ref(NamedTuple):
    cell: Cell
    lane: int | None = None
    """The one cluster that holds the value. Without it, each holds what it needs."""


def packed_values(main: Function) -> set[Operand]:
    """Those that stand for one value in each lane: all that lies between PACK and LANE."""
    packed: set[Operand] = set()
    count = -1
    while count < (count := len(packed)):
        for op in main.walk():
            if op.kind is Kind.LOOP:
                for first, current, following, final in carried(op):
                    packed.update([current, final] if {first, following} & packed else [])
            elif op.kind is Kind.PACK or (op.kind is not Kind.LANE and packed & {*op.operands}):
                packed.update(op.results)
    return packed


class LaneBuilder:
    def __init__(self, builder: GraphBuilder, swaps: Swaps) -> None:
        self._builder = builder
        self._swaps = swaps

    def aligned(self, refs: list[Ref], site: Site, in_all: bool) -> tuple[list[Cell], int | None]:
        """The values, all in one lane, or else `in_all`."""
        lanes = [ref.lane for ref in refs if ref.lane is not None and not in_all]
        lane = max(lanes, default=None)
        return [self._moved(ref, lane, site) for ref in refs], lane

    def pack(self, first: Ref, second: Ref, site: Site) -> Cell:
        builder, left, right = (
            self._builder,
            self._moved(first, 0, site),
            self._moved(second, 1, site),
        )
        if first.cell is second.cell:
            return right
        left = builder.multiply(left, builder.constant(1, 0), site)
        return builder.add(left, builder.multiply(right, builder.constant(0, 1), site), site)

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
        """While the key's bit is 0, nothing leaves cluster 1."""
        if ref.lane in (None, lane):
            return ref.cell
        if ref.lane == 0:
            return self._swaps.spread(ref.cell, site)
        raise LaneCrossing(
            f"target {self._builder.target.name} cannot move a value from lane 1 to lane 0 here",
            site.span,
            "that takes a bit of the key: `cswap(bit, V[0], V[1])`, or `V[bit]`",
        )


def _are_partners(a: Ref, b: Ref) -> bool:
    return a.cell is b.cell and {a.lane, b.lane} == {0, 1}
