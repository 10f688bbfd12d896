"""Turns one placed round into a timetable.

The placer schedules a round as if it ran alone. Closing the loop means finding the shortest period
(initiation interval) at which that round can recur, and a gap on the bus for the loop's jump.
"""

from collections.abc import Callable
from math import inf

from .placer import PlacedRound, Placer
from .problem import JumpLimit, SchedulingProblem, Timetable


def close_round(
    problem: SchedulingProblem,
    placer: Placer,
    placement: PlacedRound,
    undo: Callable[[Timetable], Timetable] = lambda timetable: timetable,
    longest: float = inf,
) -> Timetable | None:
    """The shortest timetable with this placement, or None if that is longer than `longest`.

    The placer may work on a rotation of `problem`. `undo` then converts a timetable of the rotation
    into one of `problem`.
    """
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
    """A loop's timetable, moved to start as early as the grid allows, and with a jump.

    The jump goes as near as it can to the start of the next round, so that the prologue and the
    epilogue need few copies of the kernel's words. The result is None if the jump has no gap, or a
    round lasts more than two periods.
    """
    origin = min(timetable.starts) // problem.grid * problem.grid
    starts = [start - origin for start in timetable.starts]
    period, jump_cycles = timetable.length, problem.target.cycles.jump
    running = list(zip(starts, problem.resources, strict=True))
    if max(start + resource.reach for start, resource in running) > min(starts) + 2 * period:
        return None

    busy: set[int] = set()  # the bus's row of the modulo reservation table
    for start, resource in running:
        for transfer in resource.transfers:
            for cycle in transfer:
                busy.add((start + cycle) % period)

    def cycle_of(limit: JumpLimit) -> int:
        return starts[limit.op] + limit.lag + limit.rounds * period

    lower, upper = problem.jump_limits
    allowed = range(max(map(cycle_of, lower)), min(map(cycle_of, upper)) + 1)
    ideal = min(starts) + period - jump_cycles
    for jump in sorted(allowed, key=lambda jump: abs(jump - ideal)):
        if busy.isdisjoint((jump + cycle) % period for cycle in range(jump_cycles)):
            return Timetable(starts, timetable.units, period, jump)
    return None
