"""Lower bounds: the cycles that no schedule of a problem can beat.

A bound lets the search stop early, and tells the user how much could still be gained. For a loop it
is the minimum initiation interval of modulo scheduling: the larger of what the resources and the
recurrences allow. The bounds use only the problem's `flow` edges, so they hold however the loop is
laid out and whichever addresses its values get.

An operation's *tail* is the least time from its start to some later event, such as the start of an
operation that depends on it, or the end of the block.
"""

from bisect import insort
from collections.abc import Sequence
from functools import cache, partial
from math import inf

from ....isa.kummer.instructions import UnitKind
from ...scheduling.queues import queue_bound
from .problem import Resource, SchedulingProblem, round_up

_MOST_ANCESTORS = 72
"""The most ancestors from which an earliest start is bounded. Any subset gives a valid bound."""
_WIDE_GAP = 1.04
"""The ratio of a period to its bound above which a better bound is worth a solver's time."""
_MOST_SOLVED = 40
"""The most operations for which CP-SAT raises a bound in the time that a build can spare."""


def lower_bound(problem: SchedulingProblem) -> int:
    """A bound on a loop's period, or on the length of a basic block. It needs no solver."""
    if problem.is_loop:
        return _period_bound(problem)
    ops = range(len(problem.kinds))
    earliest = _earliest_starts(problem, ops)
    durations = [resource.duration for resource in problem.resources]
    return int(max(0, _earliest_after(problem, ops, earliest, durations)))


def tightened(problem: SchedulingProblem, bound: int, period: int) -> int:
    """A bound from the solvers if a loop's period is far from `bound`, and otherwise `bound`."""
    if not problem.is_loop or period <= bound * _WIDE_GAP:
        return bound
    from .relaxations import packing_bound, solver_bound  # slow to import

    bound = max(bound, packing_bound(problem))
    if len(problem.kinds) <= _MOST_SOLVED and UnitKind.MULT in problem.kinds:
        return solver_bound(problem, bound, period)
    return bound


def _period_bound(problem: SchedulingProblem) -> int:
    """The largest of the bounds from the bus, the recurrences, and each kind of unit."""
    count, resources = len(problem.kinds), problem.resources
    bus_cycles = problem.target.cycles.jump + sum(r.read + r.write for r in resources)
    recurrences = [problem.distances[op][count + op] for op in range(count)]
    bounds: list[float] = [bus_cycles, *recurrences]
    for kind in UnitKind:
        ops = [op for op in range(count) if problem.kinds[op] is kind]
        if not ops:
            continue
        resource = resources[ops[0]]
        thread_cycles = round_up(len(ops) * resource.hold, resource.capacity)
        bounds.append(thread_cycles // resource.capacity)
        # A period passes between the first operation of this kind in one round and the first in the
        # next. So the earliest possible start of the latter is a bound.
        earliest = _earliest_starts(problem, ops)
        bounds.append(min(earliest[count + op] for op in ops))
    return problem.on_grid(int(max(bounds)))


def _earliest_starts(problem: SchedulingProblem, firsts: Sequence[int]) -> list[float]:
    """The earliest start of each operation of `problem.unrolled`, given the units and the bus.

    Time counts from the first of `firsts` to start. An operation that depends on none of `firsts`
    gets -inf. The recursion is Langevin and Cerny's: an operation cannot start until its ancestors
    have all had their turns on the bus and the units, each no sooner than its own earliest start.
    """
    count, distances = len(problem.kinds), problem.distances
    # In a loop, time 0 is known to lie on the multiplier's grid only if a product starts then.
    knows_grid = not problem.is_loop or problem.kinds[firsts[0]] is UnitKind.MULT
    earliest: list[float] = []
    for op, predecessors in enumerate(problem.unrolled):
        tails = [distances[other][op] for other in range(op)]
        ancestors = [a for a in range(op) if earliest[a] > -inf and tails[a] > -inf]
        start = max(
            0 if op in firsts else -inf,
            *(earliest[source] + lag for source, lag in predecessors),
            _earliest_after(problem, _weightiest(problem, ancestors, tails), earliest, tails),
        )
        if knows_grid and start > -inf:
            start = round_up(int(start), problem.resources[op % count].grid)
        earliest.append(start)
    return earliest


def _weightiest(
    problem: SchedulingProblem, ancestors: Sequence[int], tails: Sequence[float]
) -> list[int]:
    """The ancestors that are likely to delay an operation most: products, and then the nearest."""
    kinds, count = problem.kinds, len(problem.kinds)

    def rank(ancestor: int) -> float:
        return 0 if kinds[ancestor % count] is UnitKind.MULT else tails[ancestor]

    return sorted(ancestors, key=rank)[:_MOST_ANCESTORS]


def _earliest_after(
    problem: SchedulingProblem,
    ops: Sequence[int],
    earliest: Sequence[float],
    tails: Sequence[float],
) -> float:
    """The earliest time that lies at least `tails[op]` after the start of each of `ops`.

    The result is a lower bound. Take any group of the operations. None of them starts before the
    least of their `earliest` times. They then queue for the bus, or for their units, and after the
    last in the queue comes at least the shortest of their tails.
    """
    count, bound = len(problem.kinds), -inf
    # For each operation so far: minus the part of its tail that follows its WRITE, and its cycles
    # on the bus. The list is kept sorted, so the longest such part comes first.
    on_bus: list[tuple[float, int]] = []
    on_units: dict[Resource, list[tuple[float, float]]] = {}
    for op in sorted(ops, key=lambda op: -earliest[op]):
        resource, released = problem.resources[op % count], earliest[op]
        insort(on_bus, (resource.duration - tails[op], resource.read + resource.write))
        busy = 0
        for negated_tail, cycles in on_bus:
            busy += cycles
            if (time := released + busy - negated_tail) > bound:  # faster than `max`
                bound = time
        on_units.setdefault(resource, []).append((released, tails[op]))
    for resource, jobs in on_units.items():
        bound = max(bound, queue_bound(jobs, partial(_queueing_delay, resource)))
    return bound


@cache
def _queueing_delay(resource: Resource, ahead: int) -> int:
    """The least time from a start on these units to the start that is `ahead` starts later."""
    gap = round_up(resource.read, resource.grid)
    full_turns, rest = divmod(ahead, resource.capacity)
    return max(ahead * gap, full_turns * resource.hold + rest * gap)
