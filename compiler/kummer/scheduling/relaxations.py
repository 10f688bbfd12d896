"""Tighter bounds on a loop's period, from two relaxations that need a solver.

Like those of `bounds.py`, they hold for any schedule that repeats with every iteration.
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


class _Pattern(NamedTuple):
    """Transfers that lie a fixed distance apart. Bit i of `cycles` is set if cycle i is taken."""

    cycles: int
    phase: int | None
    """Where it must start on the multiplier's grid."""
    repeats: int


def packing_bound(problem: SchedulingProblem) -> int:
    """The cycles in which the bus can carry one round's transfers, whatever they depend on.

    Transfers of several cycles do not pack tightly: a sum's write lies a fixed time after its read,
    and a product's transfers lie on a grid. The bus is an automaton whose state is the cycles ahead
    that are taken. A loop is a circulation in it, and linear programming finds the shortest.
    """
    patterns, grid = _patterns(problem), problem.grid
    solver: Any = pywraplp.Solver.CreateSolver("GLOP")
    counts = [solver.Constraint(pattern.repeats, pattern.repeats) for pattern in patterns]
    states = [(0, 0)]
    balances = {states[0]: solver.Constraint(0, 0)}
    for taken, phase in states:
        for pattern, count in [(_Pattern(0, None, 0), None), *zip(patterns, counts, strict=True)]:
            if taken & pattern.cycles or pattern.phase not in (None, phase):
                continue
            following = (taken | pattern.cycles) >> 1, (phase + 1) % grid
            if following not in balances:
                states.append(following)
                balances[following] = solver.Constraint(0, 0)
            flow = solver.NumVar(0, solver.infinity(), "")
            solver.Objective().SetCoefficient(flow, 1)
            if following != (taken, phase):
                balances[taken, phase].SetCoefficient(flow, -1)
                balances[following].SetCoefficient(flow, 1)
            if count:
                count.SetCoefficient(flow, 1)
        if len(states) > _MOST_STATES:
            return 0
    if solver.Solve() != pywraplp.Solver.OPTIMAL:
        return 0
    return problem.on_grid(ceil(solver.Objective().Value() - 1e-3))


def _patterns(problem: SchedulingProblem) -> list[_Pattern]:
    """A product's read and write count apart, or the automaton would be too large."""
    patterns = [_Pattern((1 << problem.target.cycles.jump) - 1, None, 1)]
    for (kind, resource), count in Counter(
        zip(problem.kinds, problem.resources, strict=True)
    ).items():
        read, write = (1 << resource.read) - 1, (1 << resource.write) - 1
        if kind is UnitKind.MULT:
            patterns.append(_Pattern(read, 0, count))
            patterns.append(_Pattern(write, resource.latency % resource.grid, count))
        else:
            patterns.append(_Pattern(read | write << resource.latency, None, count))
    return patterns


def refuted_below(problem: SchedulingProblem, bound: int, period: int) -> int:
    """A bound from `bound` to `period`, which a schedule has reached. The loop has products.

    CP-SAT schedules one round, and the next up to its first products. It knows the data flow, the
    bus and the multipliers, and nothing of the jump, the addresses or the shape of the code.
    """
    count, grid, distances = len(problem.kinds), problem.grid, problem.distances
    products = [op for op in range(count) if problem.kinds[op] is UnitKind.MULT]
    early = [op for op in range(count) if not any(distances[each][op] > 0 for each in products)]
    model: Any = cp_model.CpModel()
    turns = model.new_int_var(bound // grid, period // grid, "")
    # Operations that lie further apart than this could be moved together.
    reach = count * (2 * period + max(resource.reach for resource in problem.resources))
    slots: dict[int, Any] = {}
    starts: dict[int, Any] = {}
    for op in [*range(count), *(count + op for op in early)]:
        step = problem.resources[op % count].grid
        slots[op] = model.new_int_var(-reach // step, reach // step, "")
        starts[op] = step * slots[op]
        if op >= count:
            model.add(starts[op] == starts[op - count] + grid * turns)
    for op, start in starts.items():
        for source, lag in problem.two_rounds[op]:
            if source in starts:
                model.add(start >= starts[source] + lag)
    model.add_min_equality(0, [slots[op] for op in products])

    interval = model.new_fixed_size_interval_var
    transfers = ((op, each) for op in starts for each in problem.resources[op % count].transfers)
    model.add_no_overlap(
        [interval(starts[op] + each.start, len(each), "") for op, each in transfers]
    )
    multiplier = problem.resources[products[0]]
    begins = [slot for op, slot in slots.items() if op % count in products]
    if multiplier.units == 1:
        passes = [begin + turn // grid for begin in begins for turn in multiplier.turns]
        model.add_no_overlap([interval(each, 1, "") for each in passes])
    held = [interval(begin, multiplier.hold // grid, "") for begin in begins]
    model.add_cumulative(held, [1] * len(held), multiplier.units * multiplier.threads)
    model.minimize(turns)

    solver: Any = cp_model.CpSolver()
    solver.parameters.max_deterministic_time = _SOLVER_WORK
    solver.parameters.num_workers = 1
    solver.parameters.catch_sigint_signal = False
    solver.parameters.linearization_level = 0
    if solver.solve(model) == cp_model.INFEASIBLE:
        raise InternalError("a relaxation of the loop rules out its own schedule")
    return max(bound, grid * ceil(solver.best_objective_bound - 1e-3))
