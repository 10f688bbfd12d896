"""List scheduling: operations go, in an order of priority, each into the first place left."""

from collections.abc import Iterator

from ....isa.kummer.instructions import UnitKind
from ...scheduling.topological import in_order
from .closing import closed
from .placer import Placer
from .problem import SchedulingProblem, Timetable
from .rotation import Rotation, quiet_cycles

_SEAMS = 8


def as_written(problem: SchedulingProblem) -> Timetable:
    return _placed(problem, Placer(problem), list(range(len(problem.kinds))))


def list_schedule(problem: SchedulingProblem) -> Timetable:
    """The best of a few rules of priority, and for a loop of a few points to open it at."""
    placer = Placer(problem)
    best = min((_placed(problem, placer, o) for o in _orders(problem)), key=lambda t: t.length)
    first = best
    for cycle in quiet_cycles(problem, first)[:_SEAMS]:
        if rotation := Rotation.at(problem, first, cycle):
            placer = Placer(rotation.problem)
            for order in _orders(rotation.problem):
                placement = placer.place(order, [0] * len(order))
                assert placement
                best = closed(problem, placer, placement, rotation.undo, best.length - 1) or best
    return best


def _placed(problem: SchedulingProblem, placer: Placer, order: list[int]) -> Timetable:
    placement = placer.place(order, [0] * len(order))
    timetable = placement and closed(problem, placer, placement)
    assert timetable, "there is room for any order, and a period for any placement"
    return timetable


def _orders(problem: SchedulingProblem) -> Iterator[list[int]]:
    """As numbered; by the longest remaining path; and the same with a head start for products."""
    pairs = [(source, op) for op, lags in enumerate(problem.predecessors) for source, _ in lags]
    yield list(range(len(problem.kinds)))
    latency = problem.target.cycles.mult
    for bonus in (0, latency // 2, problem.end(problem.heights)):
        priorities = [
            -height - bonus * (kind is UnitKind.MULT)
            for height, kind in zip(problem.heights, problem.kinds, strict=True)
        ]
        order = in_order(priorities, pairs)
        assert order is not None
        yield order
