"""Places operations one at a time, each in the earliest cycle that its units and the bus allow.

The free places are the bits of one integer: a bit for each cycle and unit, the earliest highest.
Finding a place is then an AND and a `bit_length`, and taking it is another AND.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count

from ....isa.kummer.instructions import UnitKind
from .problem import SchedulingProblem, Timetable

_CACHED_BITS = 1 << 28


class _Masks(dict[int, int]):
    """Makes each mask when it is first needed."""

    def __init__(self, make: Callable[[int], int], room: int) -> None:
        self._make = make
        self._room = room

    def __missing__(self, key: int) -> int:
        if len(self) > self._room:
            self.clear()
        self[key] = mask = self._make(key)
        return mask


@dataclass(slots=True)
class PlacedRound:
    """As if no other round existed."""

    order: list[int]
    releases: list[int]
    starts: list[int]
    places: list[int]
    free: list[int]
    """What was free before each step, and after the last."""


class Placer:
    """Operations start before `horizon`; by default, that leaves room for any order."""

    def __init__(self, problem: SchedulingProblem, horizon: int | None = None) -> None:
        self.problem = problem
        resources = dict(zip(problem.kinds, problem.resources, strict=True))
        self._columns = [(kind, n, r) for kind, r in resources.items() for n in range(r.units)]
        self._width = len(self._columns)
        self._margin = max(resource.reach for resource in resources.values())
        self._horizon = horizon or sum(r.reach + r.grid for r in problem.resources)
        self.bits = self._horizon * self._width
        self._claims = [self._claim(column) for column in range(self._width)]
        room = _CACHED_BITS // self.bits
        self._left_by = _Masks(self._all_but, room)
        windows = {k: _Masks(partial(self._from, self._on_grid(k)), room) for k in resources}
        self._windows = [windows[kind] for kind in problem.kinds]

    def place(
        self,
        order: list[int],
        releases: list[int],
        before: PlacedRound | None = None,
        kept: int = 0,
    ) -> PlacedRound | None:
        """`order` respects the edges. Its first `kept` steps are as they were `before`."""
        starts, places, history = [0] * len(order), [0] * len(order), [-1]
        if before:
            starts, places, history = before.starts[:], before.places[:], before.free[: kept + 1]
        predecessors, windows, left_by = self.problem.predecessors, self._windows, self._left_by
        free, bits, width = history[-1], self.bits, self._width
        for op in order[kept:]:
            ready = releases[op]
            for source, lag in predecessors[op]:
                if (time := starts[source] + lag) > ready:
                    ready = time
            if not (place := (free & windows[op][ready]).bit_length()):
                return None
            places[op], starts[op] = place, (bits - place) // width
            history.append(free := free & left_by[place])
        return PlacedRound(order, releases, starts, places, history)

    def periods(self, placement: PlacedRound) -> Iterator[int]:
        """Each period with which the round can recur, shortest first."""
        problem, starts = self.problem, placement.starts
        needs = [
            -((starts[sink] - starts[source] - lag) // rounds)
            for source, sink, lag, rounds in problem.edges
            if rounds
        ]
        taken = sum(1 << place - 1 for place in placement.places)
        claimed = ~placement.free[-1]
        for period in count(problem.on_grid(max([1, *needs])), problem.grid):
            if not _recurs_in(taken, claimed, period * self._width):
                yield period

    def timetable(self, placement: PlacedRound, length: int) -> Timetable:
        columns = ((self.bits - place) % self._width for place in placement.places)
        return Timetable(placement.starts, [self._columns[c][1] for c in columns], length)

    def _on_grid(self, kind: UnitKind) -> int:
        grid = next(resource.grid for own, _, resource in self._columns if own is kind)
        row = "".join("01"[own is kind] for own, _, _ in self._columns)
        rows = row.ljust(grid * self._width, "0") * (self._horizon // grid + 1)
        return int(rows[: self.bits], 2)

    def _from(self, places: int, ready: int) -> int:
        return places & (1 << max(0, self.bits - ready * self._width)) - 1

    def _claim(self, column: int) -> int:
        """The places that an operation rules out, within `margin` cycles of its start."""
        own, mask = self._columns[column][2], 0
        for other_column, (_, _, other) in enumerate(self._columns):
            delays = _collisions(own.transfers, other.transfers)
            if other_column == column:
                delays |= {sign * turn for turn in own.turns for sign in (1, -1)}
            for delay in delays:
                mask |= 1 << (self._margin - delay + 1) * self._width - 1 - other_column
        return mask

    def _all_but(self, place: int) -> int:
        start, column = divmod(self.bits - place, self._width)
        claimed = self._claims[column] << (self._horizon - start) * self._width
        return ~(claimed >> (self._margin + 1) * self._width) & (1 << self.bits) - 1


def _recurs_in(taken: int, claimed: int, shift: int) -> bool:
    while taken := taken >> shift:
        if taken & claimed:
            return True
    return False


def _collisions(first: Sequence[range], second: Sequence[range]) -> set[int]:
    """The delays of the second operation at which both want the bus at once."""
    return {
        delay
        for one in first
        for other in second
        for delay in range(one.start - other.stop + 1, one.stop - other.start)
    }
