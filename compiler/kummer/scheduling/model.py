"""Exact modulo scheduling: a problem as a CP-SAT model, with a method for each kind of constraint.

The model takes a problem and a valid timetable, which is the solver's hint. Unlike the placer, it
sees rounds overlap, so it can find what no rotation does, and can prove a timetable the best.

A loop's period (its initiation interval) is a variable, so "modulo the period" would not be linear.
Instead, each operation that may overlap the previous round has two *instances* in the model, the
second a period after the first. The bus and the units are then shared as in straight code.

The solver's path depends on the order in which variables and constraints are made. A change to that
order changes the schedules that it finds.
"""

from collections.abc import Callable
from typing import Any

from ortools.sat.python import cp_model

from ....isa.kummer.instructions import UnitKind
from .problem import Resource, SchedulingProblem, Timetable


class ScheduleModel:
    """A model whose solutions are timetables no longer than `hint`, and no shorter than `bound`."""

    def __init__(self, problem: SchedulingProblem, hint: Timetable, bound: int) -> None:
        self.model: Any = cp_model.CpModel()
        self._problem = problem
        if problem.is_loop:
            grid, longest_round = problem.grid, 2 * hint.length
        else:
            grid, longest_round = 1, hint.length
        self._horizon = longest_round + problem.grid
        length_in_slots = self._variable(bound // grid, hint.length // grid, hint.length // grid)
        self._length = grid * length_in_slots
        self._instances: list[tuple[int, Any]] = []
        """Each instance, as its operation and its start divided by that operation's `grid`."""
        self._starts = [self._add_instance(op, start) for op, start in enumerate(hint.starts)]
        self._on_unit = [self._unit_choice(op, unit) for op, unit in enumerate(hint.units)]
        self._jumps: list[Any] = []
        """The starts of this round's jump, the previous round's and the next round's."""
        if hint.jump is None:
            self._finish_in_time()
        else:
            self._place_jump(hint.jump, hint.length)
            self._overlap_rounds(hint)
        self._obey_edges()
        self._share_bus()
        for kind in UnitKind:
            self._share_units(kind)
        self.model.minimize(length_in_slots)

    def minimise_one_round(self, hint: Timetable) -> None:
        """Makes the objective `SchedulingProblem.one_round`, which is the time of a lone round.

        The period must be fixed at the hint's, by making the model with that as its `bound`.
        """
        assert hint.jump is not None
        problem, jump = self._problem, self._jumps[0]
        end = self._variable(0, 3 * self._horizon, problem.one_round(hint))
        self.model.add(end >= jump + problem.target.cycles.jump)
        for op, resource in enumerate(problem.resources):
            start = self._starts[op]
            runs_again = self._variable(0, 1, int(hint.starts[op] + hint.length < hint.jump))
            self.model.add(start + self._length >= jump).only_enforce_if(~runs_again)
            self.model.add(end >= start + resource.duration + hint.length * runs_again)
        self.model.minimize(end)

    def timetable(self, value: Callable[[Any], int]) -> Timetable:
        """The timetable of a solution, in which `value` evaluates an expression."""
        units = [[value(chosen) for chosen in choice].index(1) for choice in self._on_unit]
        jump = value(self._jumps[0]) if self._jumps else None
        return Timetable(list(map(value, self._starts)), units, value(self._length), jump)

    def _variable(self, low: int, high: int, hinted: int) -> Any:
        variable = self.model.new_int_var(low, high, "")
        self.model.add_hint(variable, hinted)
        return variable

    def _add_instance(self, op: int, hinted: int) -> Any:
        """Adds an instance of the operation, and returns its start in cycles."""
        grid = self._problem.resources[op].grid
        slot = self._variable(0, 2 * self._horizon // grid, hinted // grid)
        self._instances.append((op, slot))
        return grid * slot

    def _unit_choice(self, op: int, hinted: int) -> list[Any]:
        """A literal for each unit of the operation's kind. Exactly one is true."""
        count = self._problem.resources[op].units
        if count == 1:
            return [True]
        choice = [self._variable(0, 1, int(unit == hinted)) for unit in range(count)]
        self.model.add_exactly_one(choice)
        return choice

    def _finish_in_time(self) -> None:
        for start, resource in zip(self._starts, self._problem.resources, strict=True):
            self.model.add(start + resource.duration <= self._length)

    def _place_jump(self, hinted: int, period: int) -> None:
        for rounds in (0, -1, 1):
            jump = self._variable(-self._horizon, 3 * self._horizon, hinted + rounds * period)
            self._jumps.append(jump)
            self.model.add(jump == self._jumps[0] + rounds * self._length)
        jump = self._jumps[0]
        lower, upper = self._problem.jump_limits
        for op, lag, rounds in lower:
            self.model.add(jump >= self._starts[op] + lag + rounds * self._length)
        for op, lag, rounds in upper:
            self.model.add(jump <= self._starts[op] + lag + rounds * self._length)

    def _overlap_rounds(self, hint: Timetable) -> None:
        """Adds the second instances, which stand for the beginning of the next round.

        A round must end within two periods, so that it can meet only its neighbours. It must also
        begin before the cycle `problem.grid`, which rules out mere shifts of one solution.
        """
        problem = self._problem
        first = self._variable(0, problem.grid - 1, min(hint.starts))
        self.model.add_min_equality(first, self._starts)
        for start, resource in zip(self._starts, problem.resources, strict=True):
            self.model.add(start + resource.reach <= first + 2 * self._length)
        for op in _early_operations(problem):
            later = self._add_instance(op, hint.starts[op] + hint.length)
            self.model.add(later == self._starts[op] + self._length)

    def _obey_edges(self) -> None:
        for source, sink, lag, rounds in self._problem.edges:
            self.model.add(self._starts[sink] + rounds * self._length >= self._starts[source] + lag)

    def _share_bus(self) -> None:
        interval, problem = self.model.new_fixed_size_interval_var, self._problem
        intervals = [interval(start, problem.target.cycles.jump, "") for start in self._jumps]
        for op, slot in self._instances:
            resource = problem.resources[op]
            start = resource.grid * slot
            for transfer in resource.transfers:
                intervals.append(interval(start + transfer.start, len(transfer), ""))
        self.model.add_no_overlap(intervals)

    def _share_units(self, kind: UnitKind) -> None:
        """Keeps operations apart on each unit of a kind. Times are divided by the unit's `grid`."""
        problem, model = self._problem, self.model
        instances = [(op, slot) for op, slot in self._instances if problem.kinds[op] is kind]
        if not instances:
            return
        resource = Resource.of(kind, problem.target)
        hold = resource.hold // resource.grid
        # The intervals in which an operation occupies its unit, each as a delay and a size.
        if resource.threads > 1:
            uses = [(turn // resource.grid, 1) for turn in resource.turns]
        else:
            uses = [(0, hold)]
        interval = model.new_optional_fixed_size_interval_var
        for unit in range(resource.units):
            model.add_no_overlap(
                interval(slot + delay, size, self._on_unit[op][unit], "")
                for op, slot in instances
                for delay, size in uses
            )
        if resource.capacity > 1:  # redundant, but it prunes
            held = [model.new_fixed_size_interval_var(slot, hold, "") for _, slot in instances]
            model.add_cumulative(held, [1] * len(held), resource.capacity)


def _early_operations(problem: SchedulingProblem) -> list[int]:
    """The operations that may start while the previous round still needs the bus or a unit."""
    count, resources = len(problem.kinds), problem.resources
    return [
        op
        for op in range(count)
        if any(problem.distances[last][count + op] < resources[last].reach for last in range(count))
    ]
