"""List scheduling: operations go, in an order of priority, each into the first place left.

It takes a problem and quickly gives a fair timetable. That is the result of `-O 1`, and the point
from which `-O 2` searches.
"""

from collections.abc import Iterator

from ....isa.kummer.instructions import UnitKind
from ...scheduling.topological import in_order
from .closing import close_round
from .placer import Placer
from .problem import SchedulingProblem, Timetable
from .rotation import Rotation, quiet_cycles

_MOST_ROTATIONS = 8


def as_written(problem: SchedulingProblem) -> Timetable:
    """The timetable in which the operations are placed in the order of their numbers."""
    return _timetable(problem, Placer(problem), list(range(len(problem.kinds))))


def list_schedule(problem: SchedulingProblem) -> Timetable:
    """The best timetable from a few rules of priority, and for a loop from a few rotations."""
    placer = Placer(problem)
    timetables = [_timetable(problem, placer, order) for order in _orders(problem)]
    unrotated = min(timetables, key=lambda timetable: timetable.length)
    best = unrotated
    for cycle in quiet_cycles(problem, unrotated)[:_MOST_ROTATIONS]:
        rotation = Rotation.at(problem, unrotated, cycle)
        if rotation is None:
            continue
        placer = Placer(rotation.problem)
        for order in _orders(rotation.problem):
            placement = placer.place(order, [0] * len(order))
            assert placement
            if shorter := close_round(problem, placer, placement, rotation.undo, best.length - 1):
                best = shorter
    return best


def _timetable(problem: SchedulingProblem, placer: Placer, order: list[int]) -> Timetable:
    placement = placer.place(order, [0] * len(order))
    assert placement, "there is room for any order"
    timetable = close_round(problem, placer, placement)
    assert timetable, "there is a period for any placement"
    return timetable


def _orders(problem: SchedulingProblem) -> Iterator[list[int]]:
    """The orders to try: first as numbered, and then three by the longest path to the end.

    The three differ in how much they favour products: not at all, by half the multiplier's latency,
    or over every other operation that is ready.
    """
    yield list(range(len(problem.kinds)))
    pairs = [(source, op) for op, lags in enumerate(problem.predecessors) for source, _ in lags]
    above_every_height = problem.end(problem.heights)
    for head_start in (0, problem.target.cycles.mult // 2, above_every_height):
        priorities = [
            -(height + head_start) if kind is UnitKind.MULT else -height
            for height, kind in zip(problem.heights, problem.kinds, strict=True)
        ]
        order = in_order(priorities, pairs)
        assert order is not None
        yield order
