"""Turns one placed round into a timetable: finds a loop's period, and a gap for its jump."""

from collections.abc import Callable
from math import inf

from .placer import PlacedRound, Placer
from .problem import SchedulingProblem, Timetable


def closed(
    problem: SchedulingProblem,
    placer: Placer,
    placement: PlacedRound,
    undo: Callable[[Timetable], Timetable] = lambda timetable: timetable,
    longest: float = inf,
) -> Timetable | None:
    """`undo` takes a timetable of the placer's problem to one of `problem`."""
    if not problem.is_loop:
        length = placer.problem.end(placement.starts)
        return undo(placer.timetable(placement, length)) if length <= longest else None
    for period in placer.periods(placement):
        if period > longest:
            break
        if timetable := with_jump(problem, undo(placer.timetable(placement, period))):
            return timetable
    return None


def with_jump(problem: SchedulingProblem, timetable: Timetable) -> Timetable | None:
    """The jump goes just before the next round if it can, so that little is stored twice."""
    origin = min(timetable.starts) // problem.grid * problem.grid
    starts, period = [start - origin for start in timetable.starts], timetable.length
    running = list(zip(starts, problem.resources, strict=True))
    if max(start + resource.reach for start, resource in running) > min(starts) + 2 * period:
        return None
    busy = {
        (start + cycle) % period
        for start, resource in running
        for transfer in resource.transfers
        for cycle in transfer
    }
    lower, upper = (
        [starts[op] + lag + rounds * period for op, lag, rounds in limits]
        for limits in problem.jump_limits
    )
    cycles = range(problem.target.cycles.jump)
    ideal = min(starts) + period - len(cycles)
    for jump in sorted(range(max(lower), min(upper) + 1), key=lambda jump: abs(jump - ideal)):
        if busy.isdisjoint((jump + cycle) % period for cycle in cycles):
            return Timetable(starts, timetable.units, period, jump)
    return None
