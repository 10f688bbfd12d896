"""Cycles that no schedule of a graph can beat, whatever the shape of its loop or its addresses."""

from bisect import insort
from collections.abc import Sequence
from functools import cache, partial
from math import inf

from ....isa.kummer.instructions import UnitKind
from ...scheduling.queues import queue_bound
from .problem import Resource, SchedulingProblem

_MOST_WEIGHED = 72
"""Of an operation's ancestors: products first, then the nearest. Any subset gives a valid bound."""
_WIDE_GAP = 1.04
_MOST_SOLVED = 40
"""With more operations, CP-SAT raises no bound in the time that a build can spare."""


def lower_bound(problem: SchedulingProblem) -> int:
    """On a loop's period, or on the length of a straight section."""
    count, resources = len(problem.kinds), problem.resources
    if not problem.is_loop:
        earliest = _earliest_starts(problem, range(count))
        rests = [resource.duration for resource in resources]
        return int(max(0, _after_all(problem, range(count), earliest, rests)))
    bounds: list[float] = [problem.target.cycles.jump + sum(r.read + r.write for r in resources)]
    bounds += [problem.distances[op][count + op] for op in range(count)]
    for kind in UnitKind:
        if ops := [op for op in range(count) if problem.kinds[op] is kind]:
            resource = resources[ops[0]]
            bounds.append(-(-len(ops) * resource.hold // (resource.units * resource.threads)))
            # From the first of them in one round to the first in the next is exactly a period.
            earliest = _earliest_starts(problem, ops)
            bounds.append(min(earliest[count + op] for op in ops))
    return problem.on_grid(int(max(bounds)))


def tightened(problem: SchedulingProblem, bound: int, period: int) -> int:
    """A bound from solvers, if a loop's period is far from `bound` and they are likely to help."""
    if not problem.is_loop or period <= bound * _WIDE_GAP:
        return bound
    from .relaxations import packing_bound, refuted_below  # slow to import

    bound = max(bound, packing_bound(problem))
    if len(problem.kinds) <= _MOST_SOLVED and UnitKind.MULT in problem.kinds:
        return refuted_below(problem, bound, period)
    return bound


def _earliest_starts(problem: SchedulingProblem, firsts: Sequence[int]) -> list[float]:
    """Counted from the first of `firsts` to start, allowing for the units and the bus.

    The recursion is Langevin and Cerny's.
    """
    count, distances = len(problem.kinds), problem.distances
    on_grid = not problem.is_loop or problem.kinds[firsts[0]] is UnitKind.MULT
    earliest: list[float] = []
    for op, predecessors in enumerate(problem.two_rounds):
        rests = [distances[other][op] for other in range(op)]
        ancestors = [a for a in range(op) if earliest[a] > -inf and rests[a] > -inf]
        ancestors.sort(key=lambda a: rests[a] * (problem.kinds[a % count] is not UnitKind.MULT))
        start = max(
            0 if op in firsts else -inf,
            *(earliest[source] + lag for source, lag in predecessors),
            _after_all(problem, ancestors[:_MOST_WEIGHED], earliest, rests),
        )
        grid = problem.resources[op % count].grid if on_grid else 1
        earliest.append(start + -start % grid if start > -inf else start)
    return earliest


def _after_all(
    problem: SchedulingProblem,
    ops: Sequence[int],
    earliest: Sequence[float],
    rests: Sequence[float],
) -> float:
    """The earliest time that lies `rests[op]` after each of `ops`.

    Any group of them must be released, queue for its units or the bus, and then have its rest.
    """
    count, bound = len(problem.kinds), -inf
    on_bus: list[tuple[float, int]] = []
    on_units: dict[Resource, list[tuple[float, float]]] = {}
    for op in sorted(ops, key=lambda op: -earliest[op]):
        resource, released, busy = problem.resources[op % count], earliest[op], 0
        insort(on_bus, (resource.duration - rests[op], resource.read + resource.write))
        for less_rest, cycles in on_bus:
            busy += cycles
            if (time := released + busy - less_rest) > bound:
                bound = time
        on_units.setdefault(resource, []).append((released, rests[op]))
    for resource, jobs in on_units.items():
        bound = max(bound, queue_bound(jobs, partial(_queueing, resource)))
    return bound


@cache
def _queueing(resource: Resource, ahead: int) -> int:
    """The least time from the start of one operation to that of the one so many places behind."""
    gap = -(-resource.read // resource.grid) * resource.grid
    turns, rest = divmod(ahead, resource.units * resource.threads)
    return max(ahead * gap, turns * resource.hold + rest * gap)
