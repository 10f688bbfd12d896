"""Places operations one at a time, each in the earliest cycle that its units and the bus allow.

The placer takes an order of a problem's operations, and gives their cycles and units. It is the
inner loop of the list scheduler and the annealer, which only choose the order.

For speed, its reservation table is one integer. The table has a row for each cycle and a column for
each unit, and a bit is set while an operation could still start there. The rows lie one after
another, the earliest in the highest bits. Finding the earliest place is then an AND and a
`bit_length`, and taking it is another AND. A *place* here is a pair of a start cycle and a unit,
and is known by that `bit_length`:

    place = bits - (cycle * width + column)

where `width` is the number of columns, and `bits` the size of the table.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

from ....isa.kummer.instructions import UnitKind
from .problem import Resource, SchedulingProblem, Timetable

_CACHED_BITS = 1 << 28
"""The size at which a cache of masks is emptied."""
_ALL_FREE = -1


class _Masks(dict[int, int]):
    """A cache that makes each mask when it is first needed. A hit costs only a dict's look-up."""

    def __init__(self, make: Callable[[int], int], room: int) -> None:
        self._make = make
        self._room = room

    def __missing__(self, key: int) -> int:
        if len(self) > self._room:
            self.clear()
        self[key] = mask = self._make(key)
        return mask


class _Column(NamedTuple):
    """A unit, as a column of the reservation table."""

    kind: UnitKind
    unit: int
    resource: Resource


@dataclass(slots=True)
class PlacedRound:
    """The operations of one round, placed as if no other round existed."""

    order: list[int]
    releases: list[int]
    """The cycle before which each operation was not allowed to start."""
    starts: list[int]
    places: list[int]
    tables: list[int]
    """The reservation table before each step of the order, and after the last.

    The tables are kept so that a changed order can be placed from its first changed step on.
    """


class Placer:
    """Places operations so that they start before the cycle `horizon`.

    The default horizon is late enough for any order.
    """

    def __init__(self, problem: SchedulingProblem, horizon: int | None = None) -> None:
        self.problem = problem
        resources = dict(zip(problem.kinds, problem.resources, strict=True))
        self._columns = [
            _Column(kind, unit, resource)
            for kind, resource in resources.items()
            for unit in range(resource.units)
        ]
        self._width = len(self._columns)
        self._margin = max(resource.reach for resource in resources.values())
        """Operations that start this many cycles apart cannot collide."""
        self._horizon = horizon or sum(r.reach + r.grid for r in problem.resources)
        self._bits = self._horizon * self._width
        self._conflicts = [self._conflicts_of(column) for column in range(self._width)]

        room = _CACHED_BITS // self._bits
        self._left_by = _Masks(self._places_left_by, room)
        """For each place, a mask of the places that remain possible once it is taken."""
        windows = {
            kind: _Masks(partial(self._from_cycle, self._places_for(kind)), room)
            for kind in resources
        }
        self._windows = [windows[kind] for kind in problem.kinds]
        """For each operation, a mask of the places for it, by the cycle in which it is ready."""

    def place(
        self,
        order: list[int],
        releases: list[int],
        previous: PlacedRound | None = None,
        unchanged: int = 0,
    ) -> PlacedRound | None:
        """Places the operations in `order`, or returns None if one finds no place in the horizon.

        The order must respect the edges. Its first `unchanged` steps are copied from `previous`.
        """
        if previous:
            starts, places = previous.starts[:], previous.places[:]
            tables = previous.tables[: unchanged + 1]
        else:
            starts, places = [0] * len(order), [0] * len(order)
            tables = [_ALL_FREE]
        predecessors, windows, left_by = self.problem.predecessors, self._windows, self._left_by
        free, bits, width = tables[-1], self._bits, self._width
        for op in order[unchanged:]:
            ready = releases[op]
            for source, lag in predecessors[op]:
                if (time := starts[source] + lag) > ready:  # faster than `max`
                    ready = time
            place = (free & windows[op][ready]).bit_length()
            if not place:
                return None
            places[op] = place
            starts[op] = (bits - place) // width
            free &= left_by[place]
            tables.append(free)
        return PlacedRound(order, releases, starts, places, tables)

    def periods(self, placement: PlacedRound) -> Iterator[int]:
        """Yields each period with which the round can recur, shortest first and without end."""
        problem, starts = self.problem, placement.starts
        shortest = 1
        for source, sink, lag, rounds in problem.edges:
            if rounds:
                shortfall = starts[source] + lag - starts[sink]
                shortest = max(shortest, -(-shortfall // rounds))  # rounded up
        taken = sum(1 << (place - 1) for place in placement.places)
        ruled_out = ~placement.tables[-1]
        for period in count(problem.on_grid(shortest), problem.grid):
            if not _later_round_collides(taken, ruled_out, period * self._width):
                yield period

    def timetable(self, placement: PlacedRound, length: int) -> Timetable:
        columns = [(self._bits - place) % self._width for place in placement.places]
        return Timetable(placement.starts, [self._columns[c].unit for c in columns], length)

    def _places_for(self, kind: UnitKind) -> int:
        """Where a kind of unit may start: in its columns, at multiples of `Resource.grid`."""
        grid = Resource.of(kind, self.problem.target).grid
        row = "".join("1" if column.kind is kind else "0" for column in self._columns)
        slot = row.ljust(grid * self._width, "0")
        table = slot * (self._horizon // grid + 1)
        return int(table[: self._bits], 2)

    def _from_cycle(self, places: int, cycle: int) -> int:
        """`places` without those before `cycle`."""
        return places & _ones(max(0, self._bits - cycle * self._width))

    def _conflicts_of(self, column: int) -> int:
        """The places that an operation in `column` rules out, relative to its own start.

        The mask is laid out like the reservation table, but has only the rows around that start.
        Its last row is `margin` cycles after the start. `_places_left_by` shifts it into position.
        """
        own, mask = self._columns[column].resource, 0
        for other_column, other in enumerate(self._columns):
            delays = _bus_collisions(own.transfers, other.resource.transfers)
            if other_column == column:
                delays.update(own.turns)
                delays.update(-turn for turn in own.turns)
            for delay in delays:
                rows_below = self._margin - delay
                mask |= 1 << (rows_below * self._width + self._width - 1 - other_column)
        return mask

    def _places_left_by(self, place: int) -> int:
        """The places that do not conflict with an operation at `place`."""
        start, column = divmod(self._bits - place, self._width)
        # The mask is shifted left and then right, because the net shift may go either way.
        conflicts = self._conflicts[column] << ((self._horizon - start) * self._width)
        conflicts >>= (self._margin + 1) * self._width
        return ~conflicts & _ones(self._bits)


def _ones(bits: int) -> int:
    return (1 << bits) - 1


def _later_round_collides(taken: int, ruled_out: int, shift: int) -> bool:
    """Whether a later round takes a place that this one rules out.

    A shift right by `shift` bits moves the places in `taken` a period later.
    """
    taken >>= shift
    while taken:
        if taken & ruled_out:
            return True
        taken >>= shift
    return False


def _bus_collisions(first: Sequence[range], second: Sequence[range]) -> set[int]:
    """The delays of the second operation at which its transfers meet those of the first."""
    delays: set[int] = set()
    for one in first:
        for other in second:
            delays.update(range(one.start - other.stop + 1, one.stop - other.start))
    return delays
