"""A problem as a CP-SAT model, with one method for each family of constraints.

A loop's period is a variable. Operations that may overlap the previous round appear twice, the
second time a period later, so that every constraint stays linear.
"""

from collections.abc import Callable
from typing import Any

from ortools.sat.python import cp_model

from ....isa.kummer.instructions import UnitKind
from .problem import SchedulingProblem, Timetable


class ScheduleModel:
    """Its solutions are no longer than `hint`, and no shorter than `bound`."""

    def __init__(self, problem: SchedulingProblem, hint: Timetable, bound: int) -> None:
        self.model: Any = cp_model.CpModel()
        self._problem = problem
        grid = problem.grid if problem.is_loop else 1
        self._horizon = (1 + problem.is_loop) * hint.length + problem.grid
        self._period = self._variable(bound // grid, hint.length // grid, hint.length // grid)
        self.length = grid * self._period
        self._starts: list[Any] = []
        self._copies: list[tuple[int, Any]] = []
        """Each operation with its start, in slots of its own grid."""
        for op, resource in enumerate(problem.resources):
            self._starts.append(self._add_copy(op, hint.starts[op], resource.grid))
        self._on_unit = [self._unit_choice(op, unit) for op, unit in enumerate(hint.units)]
        self._jumps: list[Any] = []
        if hint.jump is None:
            self._finish_in_time()
        else:
            self._place_jump(hint.jump, hint.length)
            self._overlap_rounds(hint)
        self._obey_edges()
        self._share_bus()
        for kind in UnitKind:
            self._share_units(kind)
        self.model.minimize(self._period)

    def minimise_one_round(self, hint: Timetable) -> None:
        """Instead of the period: what `SchedulingProblem.one_round` measures."""
        assert hint.jump is not None
        problem, cycles = self._problem, self._problem.target.cycles.jump
        end = self._variable(0, 3 * self._horizon, problem.one_round(hint))
        self.model.add(end >= self._jumps[0] + cycles)
        for start, hinted, resource in zip(
            self._starts, hint.starts, problem.resources, strict=True
        ):
            runs_again = self._variable(0, 1, int(hinted + hint.length < hint.jump))
            self.model.add(start + self.length >= self._jumps[0]).only_enforce_if(~runs_again)
            self.model.add(end >= start + resource.duration + hint.length * runs_again)
        self.model.minimize(end)

    def timetable(self, value: Callable[[Any], int]) -> Timetable:
        units = [[value(chosen) for chosen in choice].index(1) for choice in self._on_unit]
        jump = value(self._jumps[0]) if self._jumps else None
        return Timetable(list(map(value, self._starts)), units, value(self.length), jump)

    def _variable(self, low: int, high: int, hinted: int) -> Any:
        variable = self.model.new_int_var(low, high, "")
        self.model.add_hint(variable, hinted)
        return variable

    def _add_copy(self, op: int, hinted: int, grid: int) -> Any:
        slot = self._variable(0, 2 * self._horizon // grid, hinted // grid)
        self._copies.append((op, slot))
        return grid * slot

    def _unit_choice(self, op: int, hinted: int) -> list[Any]:
        if (count := self._problem.resources[op].units) == 1:
            return [True]
        choice = [self._variable(0, 1, int(unit == hinted)) for unit in range(count)]
        self.model.add_exactly_one(choice)
        return choice

    def _finish_in_time(self) -> None:
        for start, resource in zip(self._starts, self._problem.resources, strict=True):
            self.model.add(start + resource.duration <= self.length)

    def _place_jump(self, hinted: int, period: int) -> None:
        for rounds in (0, -1, 1):
            jump = self._variable(-self._horizon, 3 * self._horizon, hinted + rounds * period)
            self._jumps.append(jump)
            self.model.add(jump == self._jumps[0] + rounds * self.length)
        jump, (lower, upper) = self._jumps[0], self._problem.jump_limits
        for op, lag, rounds in lower:
            self.model.add(jump >= self._starts[op] + lag + rounds * self.length)
        for op, lag, rounds in upper:
            self.model.add(jump <= self._starts[op] + lag + rounds * self.length)

    def _overlap_rounds(self, hint: Timetable) -> None:
        """A round starts at once, and is over before the next but one begins."""
        problem = self._problem
        first = self._variable(0, problem.grid - 1, min(hint.starts))
        self.model.add_min_equality(first, self._starts)
        for start, resource in zip(self._starts, problem.resources, strict=True):
            self.model.add(start + resource.reach <= first + 2 * self.length)
        for op in _early_operations(problem):
            later = self._add_copy(op, hint.starts[op] + hint.length, problem.resources[op].grid)
            self.model.add(later == self._starts[op] + self.length)

    def _obey_edges(self) -> None:
        for source, sink, lag, rounds in self._problem.edges:
            self.model.add(self._starts[sink] + rounds * self.length >= self._starts[source] + lag)

    def _share_bus(self) -> None:
        interval, problem = self.model.new_fixed_size_interval_var, self._problem
        intervals = [interval(start, problem.target.cycles.jump, "") for start in self._jumps]
        for op, slot in self._copies:
            resource = problem.resources[op]
            start = resource.grid * slot
            intervals += [interval(start + t.start, len(t), "") for t in resource.transfers]
        self.model.add_no_overlap(intervals)

    def _share_units(self, kind: UnitKind) -> None:
        """Times are in slots of the unit's grid here."""
        copies = [(op, slot) for op, slot in self._copies if self._problem.kinds[op] is kind]
        if not copies:
            return
        resource, model = self._problem.resources[copies[0][0]], self.model
        hold = resource.hold // resource.grid
        turns = [(turn // resource.grid, 1) for turn in resource.turns]
        for unit in range(resource.units):
            model.add_no_overlap(
                model.new_optional_fixed_size_interval_var(
                    slot + delay, size, self._on_unit[op][unit], ""
                )
                for op, slot in copies
                for delay, size in (turns if resource.threads > 1 else [(0, hold)])
            )
        if (capacity := resource.units * resource.threads) > 1:  # redundant, but it prunes
            held = [model.new_fixed_size_interval_var(slot, hold, "") for _, slot in copies]
            model.add_cumulative(held, [1] * len(held), capacity)


def _early_operations(problem: SchedulingProblem) -> list[int]:
    """Those that the edges do not keep clear of the whole previous round."""
    count, resources = len(problem.kinds), problem.resources
    return [
        op
        for op in range(count)
        if any(problem.distances[last][count + op] < resources[last].reach for last in range(count))
    ]
