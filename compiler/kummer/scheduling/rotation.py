"""A loop, opened at another point than its source's first line.

Placing operations in order works well only where rounds hardly overlap. Opening the loop where
little is in flight gives that, and pipelines the operations on either side of the old seam.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...scheduling.topological import in_order
from .problem import Edge, SchedulingProblem, Timetable


@dataclass(frozen=True)
class Rotation:
    original: SchedulingProblem
    problem: SchedulingProblem
    """Its operations are numbered in the order in which they started."""
    ops: Sequence[int]
    """The original number of each."""
    stages: Sequence[int]
    """By original number: how many rounds late each one now runs."""

    @staticmethod
    def at(problem: SchedulingProblem, timetable: Timetable, cycle: int | None) -> Rotation | None:
        """None if a value's last read would lie beyond the seam, and its next write before it."""
        stages, starts = [0] * len(problem.kinds), list(timetable.starts)
        if cycle is not None:
            for op, start in enumerate(timetable.starts):
                stages[op], starts[op] = divmod(start - cycle, timetable.length)

        def shifted(edges: Sequence[Edge]) -> list[Edge]:
            return [e._replace(rounds=e.rounds + stages[e.sink] - stages[e.source]) for e in edges]

        flow, shape = shifted(problem.flow), shifted(problem.shape)
        ops = in_order(starts, [(e.source, e.sink) for e in flow + shape if not e.rounds])
        if ops is None or any(edge.rounds < 0 for edge in flow + shape):
            return None
        number = {op: index for index, op in enumerate(ops)}
        flow, shape = (
            [Edge(number[e.source], number[e.sink], e.lag, e.rounds) for e in edges]
            for edges in (flow, shape)
        )
        kinds = [problem.kinds[op] for op in ops]
        return Rotation(problem, SchedulingProblem(problem.target, kinds, flow, shape), ops, stages)

    def undo(self, timetable: Timetable) -> Timetable:
        starts, units = [0] * len(self.ops), [0] * len(self.ops)
        for op, start, unit in zip(self.ops, timetable.starts, timetable.units, strict=True):
            starts[op], units[op] = start + self.stages[op] * timetable.length, unit
        return Timetable(starts, units, timetable.length)


def quiet_cycles(problem: SchedulingProblem, timetable: Timetable) -> list[int]:
    """The starts of operations, those first at which the least work is in flight."""
    if not problem.is_loop or not problem.overlaps:
        return []
    running = list(zip(timetable.starts, problem.resources, strict=True))

    def in_flight(cycle: int) -> int:
        ages = (((cycle - start) % timetable.length, r.duration) for start, r in running)
        return sum(duration - age for age, duration in ages if 0 < age < duration)

    return sorted(timetable.starts, key=in_flight)
