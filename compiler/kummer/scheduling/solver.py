"""Runs CP-SAT on the model, in a thread of its own so that Ctrl-C is heard."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from ortools.sat.python import cp_model

from .model import ScheduleModel
from .problem import Timetable

_HEARTBEAT_SECONDS = 0.1


class _Listener(cp_model.CpSolverSolutionCallback):
    """Hands on each solution as a timetable."""

    def __init__(self, model: ScheduleModel, found: Callable[[Timetable], None]) -> None:
        super().__init__()
        self._model = model
        self._found = found

    def on_solution_callback(self) -> None:
        self._found(self._model.timetable(self.value))


def solve(
    model: ScheduleModel,
    work: float,
    seed: int,
    found: Callable[[Timetable], None],
    heartbeat: Callable[[], None],
) -> bool:
    """Solves the model, and returns whether the last solution is proved to be the best.

    Each solution goes to `found`, and `heartbeat` is called while the solver works. One worker and
    a budget of deterministic work make the outcome the same on every computer.
    """
    solver = cp_model.CpSolver()
    parameters: Any = solver.parameters
    parameters.num_workers = 1
    parameters.max_deterministic_time = work
    parameters.random_seed = seed
    parameters.linearization_level = 0
    parameters.cp_model_probing_level = 0
    parameters.catch_sigint_signal = False
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(solver.solve, model.model, _Listener(model, found))
        try:
            while not wait([outcome], _HEARTBEAT_SECONDS).done:
                heartbeat()
        finally:
            while not outcome.done():  # a request to stop is lost if the search has not begun
                solver.stop_search()
                wait([outcome], _HEARTBEAT_SECONDS)
    return outcome.result() == cp_model.OPTIMAL
