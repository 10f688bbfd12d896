"""Tighter lower bounds on a loop's period, from two relaxations that need a solver.

`packing_bound` keeps the bus and forgets the dependences. `solver_bound` keeps the data flow, the
bus and the multipliers. Like the bounds of `bounds.py`, both hold for any schedule that repeats
with every round.
"""

from collections import Counter
from math import ceil
from typing import Any, NamedTuple

from ortools.linear_solver import pywraplp
from ortools.sat.python import cp_model

from ....diagnostics import InternalError
from ....isa.kummer.instructions import UnitKind
from .problem import SchedulingProblem

_MOST_STATES = 5_000
_SOLVER_WORK = 4.0
"""CP-SAT's budget, in its units of deterministic time."""
_TOLERANCE = 1e-3
"""The floating-point error that a solver's bound is allowed before it is rounded up."""


class _Pattern(NamedTuple):
    """One or two transfers at a fixed distance, such as the READ and the WRITE of a sum."""

    cycles: int
    """A mask in which bit i is set if the pattern has the bus in its cycle i."""
    phase: int | None
    """The remainder that the pattern's start must have modulo `problem.grid`, or None for any."""
    repeats: int
    """How many times a round has the pattern."""


_IDLE = _Pattern(cycles=0, phase=None, repeats=0)


class _BusState(NamedTuple):
    taken: int
    """A mask in which bit i is set if the bus is taken i cycles from now."""
    phase: int
    """The present cycle modulo `problem.grid`."""


def packing_bound(problem: SchedulingProblem) -> int:
    """The cycles in which the bus can carry one round's transfers, whatever they depend on.

    Transfers of several cycles do not pack tightly: a sum's write lies a fixed time after its read,
    and a product's transfers lie on a grid. So the bus is modelled as an automaton. Its states are
    `_BusState`s, and each transition is one cycle, in which one pattern starts or none does. A
    round of a loop is a closed walk that starts each pattern `repeats` times. The linear program
    has a variable for how often each transition is taken, and minimises their sum. The bound is 0
    if the automaton is too large.
    """
    solver: Any = pywraplp.Solver.CreateSolver("GLOP")
    moves: list[tuple[_Pattern, Any]] = [(_IDLE, None)]
    for pattern in _patterns(problem):
        moves.append((pattern, solver.Constraint(pattern.repeats, pattern.repeats)))
    states = [_BusState(taken=0, phase=0)]
    balances = {states[0]: solver.Constraint(0, 0)}  # as much flow enters a state as leaves it
    for state in states:  # the list grows as states are found
        for pattern, quota in moves:
            if state.taken & pattern.cycles or pattern.phase not in (None, state.phase):
                continue
            taken = state.taken | pattern.cycles
            following = _BusState(taken >> 1, (state.phase + 1) % problem.grid)
            if following not in balances:
                states.append(following)
                balances[following] = solver.Constraint(0, 0)
            flow = solver.NumVar(0, solver.infinity(), "")
            solver.Objective().SetCoefficient(flow, 1)
            if following != state:
                balances[state].SetCoefficient(flow, -1)
                balances[following].SetCoefficient(flow, 1)
            if quota is not None:
                quota.SetCoefficient(flow, 1)
        if len(states) > _MOST_STATES:
            return 0
    if solver.Solve() != pywraplp.Solver.OPTIMAL:
        return 0
    return problem.on_grid(ceil(solver.Objective().Value() - _TOLERANCE))


def _patterns(problem: SchedulingProblem) -> list[_Pattern]:
    """The patterns of one round: its jump, and its operations' transfers."""
    patterns = [_Pattern((1 << problem.target.cycles.jump) - 1, None, 1)]
    counts = Counter(zip(problem.kinds, problem.resources, strict=True))
    for (kind, resource), count in counts.items():
        read, write = (1 << resource.read) - 1, (1 << resource.write) - 1
        # A product's READ and WRITE lie so far apart that a single pattern for both would make the
        # automaton too large.
        if kind is UnitKind.MULT:
            patterns.append(_Pattern(read, 0, count))
            patterns.append(_Pattern(write, resource.latency % resource.grid, count))
        else:
            patterns.append(_Pattern(read | (write << resource.latency), None, count))
    return patterns


def solver_bound(problem: SchedulingProblem, bound: int, period: int) -> int:
    """A bound from CP-SAT, between the known `bound` and a `period` that a schedule has reached.

    The loop must have products.
    """
    solver: Any = cp_model.CpSolver()
    solver.parameters.max_deterministic_time = _SOLVER_WORK
    solver.parameters.num_workers = 1
    solver.parameters.catch_sigint_signal = False
    solver.parameters.linearization_level = 0
    if solver.solve(_RelaxedLoop(problem, bound, period).model) == cp_model.INFEASIBLE:
        raise InternalError("a relaxation of the loop rules out its own schedule")
    return max(bound, problem.grid * ceil(solver.best_objective_bound - _TOLERANCE))


class _RelaxedLoop:
    """A CP-SAT model of one round, and of the next up to its first products.

    The model knows the data flow, the bus and the multipliers, and nothing of the jump, the
    addresses or the layout. Its objective is the period divided by `problem.grid`. Operations are
    numbered as in `problem.unrolled`.
    """

    def __init__(self, problem: SchedulingProblem, bound: int, period: int) -> None:
        self.model: Any = cp_model.CpModel()
        self._problem = problem
        self._count = len(problem.kinds)
        self._products = [op for op, kind in enumerate(problem.kinds) if kind is UnitKind.MULT]
        self._slots: dict[int, Any] = {}
        """Each operation's start, divided by its unit's `grid`."""
        self._starts: dict[int, Any] = {}
        period_in_slots = self.model.new_int_var(bound // problem.grid, period // problem.grid, "")
        self._add_operations(period_in_slots, period)
        self._obey_flow()
        self.model.add_min_equality(0, [self._slots[op] for op in self._products])
        self._share_bus()
        self._share_multipliers()
        self.model.minimize(period_in_slots)

    def _add_operations(self, period_in_slots: Any, longest_period: int) -> None:
        problem, count = self._problem, self._count
        next_round = [
            count + op
            for op in range(count)
            if not any(problem.distances[product][op] > 0 for product in self._products)
        ]
        # This limit on the starts rules out no period: a schedule that spreads wider has a long
        # idle gap, which could be closed.
        reach = count * (2 * longest_period + max(resource.reach for resource in problem.resources))
        for op in [*range(count), *next_round]:
            grid = problem.resources[op % count].grid
            self._slots[op] = self.model.new_int_var(-reach // grid, reach // grid, "")
            self._starts[op] = grid * self._slots[op]
            if op >= count:
                a_period_later = self._starts[op - count] + problem.grid * period_in_slots
                self.model.add(self._starts[op] == a_period_later)

    def _obey_flow(self) -> None:
        for op, start in self._starts.items():
            for source, lag in self._problem.unrolled[op]:
                if source in self._starts:
                    self.model.add(start >= self._starts[source] + lag)

    def _share_bus(self) -> None:
        transfers = [
            self._interval(start + transfer.start, len(transfer))
            for op, start in self._starts.items()
            for transfer in self._problem.resources[op % self._count].transfers
        ]
        self.model.add_no_overlap(transfers)

    def _share_multipliers(self) -> None:
        multiplier = self._problem.resources[self._products[0]]
        slots = [slot for op, slot in self._slots.items() if op % self._count in self._products]
        if multiplier.units == 1:
            passes = [slot + turn // multiplier.grid for slot in slots for turn in multiplier.turns]
            self.model.add_no_overlap([self._interval(slot, 1) for slot in passes])
        held = [self._interval(slot, multiplier.hold // multiplier.grid) for slot in slots]
        self.model.add_cumulative(held, [1] * len(held), multiplier.capacity)

    def _interval(self, start: Any, size: int) -> Any:
        return self.model.new_fixed_size_interval_var(start, size, "")
