"""Simulated annealing over the order in which operations are placed.

A move takes one operation to another step of the order, or holds it back a few cycles. The cost is
the time that one round takes alone: unlike the period, that changes by single cycles.
"""

from collections.abc import Callable, Iterator
from random import Random

from ...scheduling.annealing import Precedence, accepts, moved
from .closing import closed
from .placer import PlacedRound, Placer
from .problem import Timetable
from .rotation import Rotation

_HOT, _COLD = 2.0, 0.7
"""Temperatures, in cycles."""
_HOLDING_SHARE = 0.06
_LONGEST_HOLD = 8
_SPARE_CYCLES = 350
_WORD = 6
"""What a word counts as, in cycles of temperature, where the aim is size."""


class Annealer:
    def __init__(
        self, rotation: Rotation, start: Timetable, random: Random, for_size: bool
    ) -> None:
        self._rotation = rotation
        self._problem = problem = rotation.problem
        self._random = random.random
        self._placer = Placer(problem, None if for_size else start.length + _SPARE_CYCLES)
        before = [[source for source, _ in lags] for lags in problem.predecessors]
        self._precedence = Precedence(before)
        self._ends = [
            (op, resource.duration)
            for op, resource in enumerate(problem.resources)
            if problem.heights[op] == resource.duration
        ]
        self._cost: Callable[[PlacedRound], float] = self._size if for_size else self._time

    def run(self, trials: int) -> Iterator[PlacedRound]:
        """Each placement that it visits, if that is close to the best so far."""
        count = len(self._problem.kinds)
        current = self._placer.place(list(range(count)), [0] * count)
        if current is None:
            return
        cost = least = self._cost(current)
        yield current
        for trial in range(trials):
            if (candidate := self._neighbour(current)) is None:
                continue
            if candidate.places == current.places:
                current = candidate
                continue
            temperature = _HOT + (_COLD - _HOT) * trial / trials
            new_cost = self._cost(candidate)
            if accepts(new_cost - cost, temperature, self._random):
                current, cost, least = candidate, new_cost, min(least, new_cost)
                if cost <= least + 1:
                    yield current

    def timetable(self, placement: PlacedRound, longest: float) -> Timetable | None:
        rotation = self._rotation
        return closed(rotation.original, self._placer, placement, rotation.undo, longest)

    def _neighbour(self, current: PlacedRound) -> PlacedRound | None:
        random, order, releases = self._random, current.order, current.releases
        step = int(random() * len(order))
        op, release = order[step], 0
        if random() < _HOLDING_SHARE:
            if not releases[op] or random() < 0.5:
                release = current.starts[op] + 1 + int(random() * random() * _LONGEST_HOLD)
        else:
            if (destination := self._precedence.random_step(order, step, random)) == step:
                return None
            order = moved(order, step, destination)
            step = min(step, destination)
        if release != releases[op]:
            releases = releases[:]
            releases[op] = release
        return self._placer.place(order, releases, current, step)

    def _time(self, placement: PlacedRound) -> int:
        starts = placement.starts
        return max([starts[op] + duration for op, duration in self._ends]) - min(starts)

    def _size(self, placement: PlacedRound) -> float:
        return _WORD * self._problem.waits(placement.starts) + self._time(placement) / 100
