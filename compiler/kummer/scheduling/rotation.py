"""Software pipelining by loop rotation, which moves the point at which a round begins.

If a loop's body is `a b c`, the same operations also run as rounds of `b c a`, where `a` belongs to
the next iteration of the source. `c` and `a` can then overlap within one round.

This matters because the placer sees one round alone, and so works well only if rounds hardly
overlap. A rotation takes a loop and a timetable of it, and gives a problem whose round begins at a
chosen cycle of that timetable. A *quiet* cycle, in which little work is in flight, suits best.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...scheduling.topological import in_order
from .problem import Edge, SchedulingProblem, Timetable


@dataclass(frozen=True)
class Rotation:
    """A rotated problem, and the way back from its timetables to those of the original."""

    original: SchedulingProblem
    problem: SchedulingProblem
    """The rotated problem. Its operations are numbered in the order in which they started."""
    ops: Sequence[int]
    """The original number of each operation."""
    stages: Sequence[int]
    """Each operation's pipeline stage, by its original number.

    In round i of the rotated loop, an operation works for round i - stage of the original.
    """

    @staticmethod
    def at(problem: SchedulingProblem, timetable: Timetable, cycle: int | None) -> Rotation | None:
        """The rotation that begins at `cycle`. If `cycle` is None, operations are only renumbered.

        The result is None if the rotation would break an anti-dependence. An operation may start
        before the last READ of the cell that it overwrites, since its WRITE comes much later. The
        rotated problem cannot express that: its edges must not lead to an earlier round, or form a
        cycle within one.
        """
        stages, starts = [0] * len(problem.kinds), list(timetable.starts)
        if cycle is not None:
            for op, start in enumerate(timetable.starts):
                stages[op], starts[op] = divmod(start - cycle, timetable.length)

        def retimed(edges: Sequence[Edge]) -> list[Edge]:
            return [e._replace(rounds=e.rounds + stages[e.sink] - stages[e.source]) for e in edges]

        flow, artificial = retimed(problem.flow), retimed(problem.artificial)
        edges = flow + artificial
        ops = in_order(starts, [(edge.source, edge.sink) for edge in edges if not edge.rounds])
        if ops is None or any(edge.rounds < 0 for edge in edges):
            return None
        number = {op: index for index, op in enumerate(ops)}

        def renumbered(edges: Sequence[Edge]) -> list[Edge]:
            return [Edge(number[e.source], number[e.sink], e.lag, e.rounds) for e in edges]

        kinds = [problem.kinds[op] for op in ops]
        rotated = SchedulingProblem(problem.target, kinds, renumbered(flow), renumbered(artificial))
        return Rotation(problem, rotated, ops, stages)

    def undo(self, timetable: Timetable) -> Timetable:
        """Turns a timetable of the rotated problem into one of the original, without a jump."""
        starts, units = [0] * len(self.ops), [0] * len(self.ops)
        for op, start, unit in zip(self.ops, timetable.starts, timetable.units, strict=True):
            starts[op] = start + self.stages[op] * timetable.length
            units[op] = unit
        return Timetable(starts, units, timetable.length)


def quiet_cycles(problem: SchedulingProblem, timetable: Timetable) -> list[int]:
    """The cycles at which a rotation may begin, the one with the least work in flight first.

    They are the starts of the operations. The list is empty for a basic block, and for a loop whose
    rounds may not overlap.
    """
    if not problem.is_loop or not problem.overlaps:
        return []
    durations = [resource.duration for resource in problem.resources]

    def work_in_flight(cycle: int) -> int:
        work = 0
        for start, duration in zip(timetable.starts, durations, strict=True):
            age = (cycle - start) % timetable.length
            if 0 < age < duration:
                work += duration - age
        return work

    return sorted(timetable.starts, key=work_in_flight)
