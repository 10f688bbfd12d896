"""Improves a schedule: anneals it from several seams, hands it to CP-SAT, and does so again.

The budget counts trials and the solver's deterministic work, never seconds.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from math import ceil, inf
from random import Random

from .annealing import Annealer
from .closing import with_jump
from .problem import SchedulingProblem, Timetable
from .rotation import Rotation, quiet_cycles

_PASSES = (6, 3, 3)
"""In each turn since a fresh start. Longer passes find more, but try fewer seams."""
_TRIALS = 180_000
_POLISHING_WORK = 0.3
_USUAL_OPERATIONS = 66
"""A larger problem gets fewer trials, since each takes longer; a smaller needs fewer."""
_SOLVER_WORK = 1.5
_SEAMS = 12
_DETOUR = 1.02
"""The next pass starts from a result that is at most this much worse than a recent one."""


class ScheduleSearch:
    """`best` is valid at any moment, and never worse than `start`."""

    def __init__(
        self,
        problem: SchedulingProblem,
        start: Timetable,
        bound: int,
        report: Callable[[float, int], object],
    ) -> None:
        self.best = self._current = self._start = start
        self._recent_best = start.length
        self._problem = problem
        self._bound = bound
        self._report = report
        self._random = Random(0)
        self._share_done = 0.0
        count = len(problem.kinds)
        self._scale = min(count / _USUAL_OPERATIONS, _USUAL_OPERATIONS / count)

    def run(self, effort: float, uses_solver: bool = True) -> None:
        """Each whole unit of effort is one turn of both searches."""
        self._tell()
        for turn in range(ceil(effort)):
            share, passes = min(1, effort - turn) * self._scale, _PASSES[turn % len(_PASSES)]
            if turn % len(_PASSES) == 0:
                self._current, self._recent_best = self._start, self._start.length
            for step in range(passes):
                self._share_done = (turn + step / passes / 2) / ceil(effort)
                if not self._is_optimal:
                    self._anneal(round(share * _TRIALS / passes))
            self._share_done = (turn + 1 / 2) / ceil(effort)
            if uses_solver and not self._is_optimal:
                self._solve(share * _SOLVER_WORK, seed=turn)
        if uses_solver and effort and self._problem.is_loop:
            self._solve(min(1, effort) * self._scale * _POLISHING_WORK, seed=0, polishes=True)

    @property
    def _is_optimal(self) -> bool:
        return self.best.length <= self._bound

    def _anneal(self, trials: int) -> None:
        problem, seams = self._problem, quiet_cycles(self._problem, self._current)[:_SEAMS]
        seam = seams[int(self._random.random() * len(seams))] if seams else None
        if not (rotation := Rotation.at(problem, self._current, seam)):
            return
        self._tell()
        annealer = Annealer(rotation, self._current, self._random, for_size=False)
        longest = self._recent_best * _DETOUR
        for placement in annealer.run(trials):
            if timetable := annealer.timetable(placement, longest):
                self._current, longest = timetable, timetable.length - 1
                self._recent_best = min(self._recent_best, timetable.length)
                self._consider(timetable)
                self._tell()
                if self._is_optimal:
                    return

    def _solve(self, work: float, seed: int, polishes: bool = False) -> None:
        """Polishing keeps the period, and shortens the prologue and the epilogue."""
        with ThreadPoolExecutor(1) as pool:  # Ctrl-C would break this slow import, not just end it
            pool.submit(import_module, ".solver", __package__).result()
        from .model import ScheduleModel
        from .solver import solve

        problem, hint = self._problem, self.best
        model = ScheduleModel(problem, hint, hint.length if polishes else self._bound)
        if polishes:
            model.minimise_one_round(hint)

        def found(timetable: Timetable) -> None:
            self._consider(timetable)
            self._consider(problem.is_loop and with_jump(problem, timetable) or timetable)

        if solve(model, work, seed, found, self._tell):
            self._bound = self.best.length  # no loop of our shape is faster
        if self.best.length < hint.length:
            self._current, self._recent_best = self.best, self.best.length
        self._tell()

    def _consider(self, timetable: Timetable) -> None:
        self.best = min(timetable, self.best, key=lambda t: (t.length, self._problem.one_round(t)))

    def _tell(self) -> None:
        self._report(self._share_done, self.best.length)


def smallest(problem: SchedulingProblem, start: Timetable) -> Timetable:
    """Few gaps on the bus, and so few WAITs."""
    rotation = Rotation.at(problem, start, None)
    assert rotation
    annealer, best = Annealer(rotation, start, Random(0), for_size=True), start
    fewest = problem.waits(start.starts)
    count = len(problem.kinds)
    for placement in annealer.run(min(400 * count, 10**6 // count)):
        if (waits := rotation.problem.waits(placement.starts)) < fewest:
            best, fewest = annealer.timetable(placement, inf) or best, waits
    return best
