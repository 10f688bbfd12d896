"""The search of `-O 2`, which takes a valid timetable and gives a better one if it can.

The search goes in turns. In each, the annealer makes several passes, each on a rotation of the
loop, and then CP-SAT starts from the best timetable so far. The annealer covers much ground fast,
and the solver finds overlaps of rounds that the annealer cannot see.

The budget counts trials and the solver's deterministic work, never seconds, and the random numbers
are seeded. So a search gives the same result on every computer.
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
"""The number of the annealer's passes in three successive turns.

After these turns comes a *fresh start*: the annealer goes back to the timetable that the search
began with. A turn's passes share its trials. Longer passes find more, but try fewer rotations.
"""
_TRIALS = 180_000
"""The annealer's moves in one turn."""
_SOLVER_WORK = 1.5
"""CP-SAT's budget for one turn, in its units of deterministic time."""
_POLISHING_WORK = 0.3
"""CP-SAT's budget for the last step, which shortens the prologue and the epilogue."""
_USUAL_OPERATIONS = 66
"""The size of problem that gets the whole budget.

A larger problem gets fewer trials, since each takes longer. A smaller one needs fewer.
"""
_MOST_ROTATIONS = 12
"""The number of quietest cycles from which a pass draws the beginning of its rotation."""
_DETOUR = 1.02
"""The factor by which a timetable may exceed the recent best, and still start the next pass."""


class ScheduleSearch:
    """A search that may be interrupted: `best` is always valid, and never worse than `start`.

    The search stops improving when it reaches `bound`. It calls `report` with the share of the
    budget that is spent, and the best length so far.
    """

    def __init__(
        self,
        problem: SchedulingProblem,
        start: Timetable,
        bound: int,
        report: Callable[[float, int], object],
    ) -> None:
        self.best = start
        self._start = start
        self._current = start
        """The timetable from which the annealer's next pass starts."""
        self._recent_best = start.length
        """The shortest length since the last fresh start."""
        self._problem = problem
        self._bound = bound
        self._report = report
        self._random = Random(0)
        self._share_done = 0.0
        count = len(problem.kinds)
        self._scale = min(count / _USUAL_OPERATIONS, _USUAL_OPERATIONS / count)

    def run(self, effort: float, uses_solver: bool = True) -> None:
        """Searches for one turn for each unit of effort. A fraction gives a shorter last turn."""
        self._report_progress()
        turns = ceil(effort)
        for turn in range(turns):
            share = min(1, effort - turn) * self._scale
            passes = _PASSES[turn % len(_PASSES)]
            if turn % len(_PASSES) == 0:
                self._continue_from(self._start)
            for step in range(passes):
                self._share_done = (turn + step / passes / 2) / turns
                if not self._is_optimal:
                    self._anneal(round(share * _TRIALS / passes))
            self._share_done = (turn + 1 / 2) / turns
            if uses_solver and not self._is_optimal:
                self._solve(share * _SOLVER_WORK, seed=turn)
        if uses_solver and effort and self._problem.is_loop:
            self._solve(min(1, effort) * self._scale * _POLISHING_WORK, seed=0, polishes=True)

    @property
    def _is_optimal(self) -> bool:
        return self.best.length <= self._bound

    def _continue_from(self, timetable: Timetable) -> None:
        self._current = timetable
        self._recent_best = timetable.length

    def _anneal(self, trials: int) -> None:
        """Makes one pass of the annealer, on a random rotation of the current timetable."""
        cycles = quiet_cycles(self._problem, self._current)[:_MOST_ROTATIONS]
        opening = cycles[int(self._random.random() * len(cycles))] if cycles else None
        rotation = Rotation.at(self._problem, self._current, opening)
        if rotation is None:
            return
        self._report_progress()
        annealer = Annealer(rotation, self._current, self._random, for_size=False)
        longest = self._recent_best * _DETOUR
        for placement in annealer.run(trials):
            timetable = annealer.timetable(placement, longest)
            if timetable is None:
                continue
            self._current = timetable
            longest = timetable.length - 1
            self._recent_best = min(self._recent_best, timetable.length)
            self._consider(timetable)
            self._report_progress()
            if self._is_optimal:
                return

    def _solve(self, work: float, seed: int, polishes: bool = False) -> None:
        """Runs CP-SAT from the best timetable.

        When it `polishes`, the solver keeps the period and shortens the prologue and the epilogue.
        """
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
            # The solver puts the jump anywhere, and a better place may be free.
            if problem.is_loop and (tidied := with_jump(problem, timetable)):
                self._consider(tidied)

        is_proved = solve(model, work, seed, found, self._report_progress)
        if is_proved:
            self._bound = self.best.length  # no timetable that obeys our edges is shorter
        if self.best.length < hint.length:
            self._continue_from(self.best)
        self._report_progress()

    def _consider(self, timetable: Timetable) -> None:
        """Makes the timetable the best, unless it is worse."""
        if self._cost(timetable) <= self._cost(self.best):
            self.best = timetable

    def _cost(self, timetable: Timetable) -> tuple[int, int]:
        return timetable.length, self._problem.one_round(timetable)

    def _report_progress(self) -> None:
        self._report(self._share_done, self.best.length)


def smallest(problem: SchedulingProblem, start: Timetable) -> Timetable:
    """Anneals a timetable for size: for few gaps on the bus, and so few WAITs."""
    rotation = Rotation.at(problem, start, None)
    assert rotation
    annealer = Annealer(rotation, start, Random(0), for_size=True)
    best, fewest = start, problem.waits(start.starts)
    count = len(problem.kinds)
    trials = min(400 * count, 10**6 // count)
    for placement in annealer.run(trials):
        waits = rotation.problem.waits(placement.starts)
        if waits < fewest:
            best = annealer.timetable(placement, inf) or best
            fewest = waits
    return best
