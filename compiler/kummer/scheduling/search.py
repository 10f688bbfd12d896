"""Improves a schedule: anneals it from several seams, hands it to CP-SAT, and does so again.

The budget counts trials and the solver's deterministic work, never seconds.
"""

from collections.abc import Callable
from math import ceil, inf
from random import Random

from .annealing import Annealer
from .closing import with_jump
from .problem import Problem, Timetable
from .rotation import Rotation, quiet_cycles

_PASSES = 6
_TRIALS_PER_OPERATION = 450
_USUAL_OPERATIONS = 66
"""A larger problem gets fewer trials, since each takes longer; a smaller needs fewer."""
_SOLVER_WORK = 1.5
_SEAMS = 12
_DETOUR = 1.02
"""The next pass starts from a result that is at most this much worse than the best."""


class Search:
    """`best` is valid at any moment, and never worse than `start`."""

    def __init__(
        self, problem: Problem, start: Timetable, bound: int, report: Callable[[float, int], object]
    ) -> None:
        self.best = self._current = start
        self._problem = problem
        self._bound = bound
        self._report = report
        self._random = Random(0)
        self._share_done = 0.0
        count = len(problem.kinds)
        self._scale = min(count / _USUAL_OPERATIONS, _USUAL_OPERATIONS / count)

    def run(self, effort: float, uses_solver: bool = True) -> None:
        """Each whole unit of effort is one turn of both searches."""
        turns = ceil(effort)
        for turn in range(turns):
            share = min(1, effort - turn) * self._scale
            for step in range(_PASSES + uses_solver):
                self._share_done = (turn + step / (_PASSES + 2)) / turns
                self._report(self._share_done, self.best.length)
                if self.best.length <= self._bound:
                    return
                if step < _PASSES:
                    self._anneal(round(share * _TRIALS_PER_OPERATION * _USUAL_OPERATIONS))
                elif self._solve(share * _SOLVER_WORK, seed=turn):
                    return

    def _anneal(self, trials: int) -> None:
        problem, seams = self._problem, quiet_cycles(self._problem, self._current)[:_SEAMS]
        seam = seams[int(self._random.random() * len(seams))] if seams else None
        if not (rotation := Rotation.at(problem, self._current, seam)):
            return
        annealer = Annealer(rotation, self._current, self._random, for_size=False)
        longest = self.best.length * _DETOUR
        for placement in annealer.run(trials):
            if timetable := annealer.timetable(placement, longest):
                self._current, longest = timetable, timetable.length - 1
                self._consider(timetable)
                if timetable.length <= self._bound:
                    return

    def _solve(self, work: float, seed: int) -> bool:
        from .solver import solve  # slow to import, and a stored schedule does without

        def found(timetable: Timetable) -> None:
            if timetable.length < self.best.length:
                tidy = with_jump(self._problem, timetable) if self._problem.is_loop else timetable
                self.best = self._current = tidy or timetable

        def heartbeat() -> None:
            self._report(self._share_done, self.best.length)

        return solve(self._problem, self.best, self._bound, work, seed, found, heartbeat)

    def _consider(self, timetable: Timetable) -> None:
        """Of two loops with one period, the one whose round is shorter also ends sooner."""
        self.best = min(self.best, timetable, key=lambda t: (t.length, self._problem.end(t.starts)))
        self._report(self._share_done, self.best.length)


def smallest(problem: Problem, start: Timetable) -> Timetable:
    """Few gaps on the bus, and so few WAITs."""
    rotation = Rotation.at(problem, start, None)
    assert rotation
    annealer, best = Annealer(rotation, start, Random(0), for_size=True), start
    fewest = problem.waits(start.starts)
    count = len(problem.kinds)
    for placement in annealer.run(min(_TRIALS_PER_OPERATION * count, 10**6 // count)):
        if (waits := rotation.problem.waits(placement.starts)) < fewest:
            best, fewest = annealer.timetable(placement, inf) or best, waits
    return best
