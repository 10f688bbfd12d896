"""Simulated annealing over the order in which operations are placed.

The annealer takes a rotated problem, and yields good placements of one round. It finds the orders
that the list scheduler's fixed priorities miss.

A move either takes one operation to another position in the order, or changes its release time,
which is the cycle before which it may not start. A late release *holds the operation back*, and
leaves its earliest place to an operation that comes later in the order. The cost is the time that
one round takes alone. That guides the search better than the period does, because it changes by
single cycles, and the period only by steps of the multiplier's grid.
"""

from collections.abc import Callable, Iterator
from random import Random

from ...scheduling.annealing import Precedence, accepts, moved
from .closing import close_round
from .placer import PlacedRound, Placer
from .problem import Timetable
from .rotation import Rotation

_HOT, _COLD = 2.0, 0.7
"""The first and the last temperature, in cycles."""
_HOLDING_SHARE = 0.06
"""The share of moves that set or clear a release time. The other moves change the order."""
_LONGEST_HOLD = 8
"""The most cycles by which one move holds an operation back."""
_SPARE_CYCLES = 350
"""How far beyond the first timetable's length an operation may be placed."""
_WORD_COST = 6
"""The cost of one WAIT where the aim is size, on the same scale as the temperatures."""


class Annealer:
    """Searches for a short round, or with `for_size` for a round with few WAITs."""

    def __init__(
        self, rotation: Rotation, start: Timetable, random: Random, for_size: bool
    ) -> None:
        problem = rotation.problem
        self._rotation = rotation
        self._problem = problem
        self._draw = random.random
        self._placer = Placer(problem, None if for_size else start.length + _SPARE_CYCLES)
        sources = [[source for source, _ in lags] for lags in problem.predecessors]
        self._precedence = Precedence(sources)
        self._last_operations = [
            (op, resource.duration)
            for op, resource in enumerate(problem.resources)
            if problem.heights[op] == resource.duration
        ]
        """The operations that can be the last of a round to end, each with its duration."""
        self._cost: Callable[[PlacedRound], float] = self._size if for_size else self._time

    def run(self, trials: int) -> Iterator[PlacedRound]:
        """Yields each accepted placement whose cost is within 1 of the least so far."""
        count = len(self._problem.kinds)
        current = self._placer.place(list(range(count)), [0] * count)
        if current is None:
            return
        cost = least = self._cost(current)
        yield current
        for trial in range(trials):
            candidate = self._neighbour(current)
            if candidate is None:
                continue
            if candidate.places == current.places:  # another order for the same schedule
                current = candidate
                continue
            temperature = _HOT + (_COLD - _HOT) * trial / trials
            new_cost = self._cost(candidate)
            if accepts(new_cost - cost, temperature, self._draw):
                current, cost = candidate, new_cost
                least = min(least, cost)
                if cost <= least + 1:
                    yield current

    def timetable(self, placement: PlacedRound, longest: float) -> Timetable | None:
        """The placement as a timetable of the unrotated problem; None if longer than `longest`."""
        rotation = self._rotation
        return close_round(rotation.original, self._placer, placement, rotation.undo, longest)

    def _neighbour(self, current: PlacedRound) -> PlacedRound | None:
        """The placement after one random move; None if the order stays the same or does not fit."""
        draw, order, releases = self._draw, current.order, current.releases
        step = int(draw() * len(order))
        op = order[step]
        # Every move clears the operation's release time, unless it sets a new one.
        release = 0
        if draw() < _HOLDING_SHARE:
            if not releases[op] or draw() < 0.5:
                # The product of two draws favours short holds.
                release = current.starts[op] + 1 + int(draw() * draw() * _LONGEST_HOLD)
        else:
            destination = self._precedence.random_step(order, step, draw)
            if destination == step:
                return None
            order = moved(order, step, destination)
            step = min(step, destination)
        if release != releases[op]:
            releases = releases[:]
            releases[op] = release
        return self._placer.place(order, releases, current, step)

    def _time(self, placement: PlacedRound) -> int:
        """The cycles from the round's first start to its last end."""
        starts = placement.starts
        return max([starts[op] + duration for op, duration in self._last_operations]) - min(starts)

    def _size(self, placement: PlacedRound) -> float:
        """The cost of the round's WAITs. Its time counts only a little."""
        return _WORD_COST * self._problem.waits(placement.starts) + self._time(placement) / 100
