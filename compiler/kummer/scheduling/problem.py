"""What the schedulers take and give: a dependence graph with resources, and a timetable.

A problem is one basic block or one loop body. Its operations are only numbers here, so that the
schedulers know nothing of cells, addresses or the source.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from operator import add
from typing import NamedTuple

from ....isa.kummer.instructions import UnitKind
from ....isa.kummer.target import KummerTarget


def round_up(cycles: int, step: int) -> int:
    """The least multiple of `step` that is no less than `cycles`."""
    return cycles + -cycles % step


class Resource(NamedTuple):
    """The units of one kind, and their timing in cycles."""

    units: int
    threads: int
    """How many operations each unit has in progress at once."""
    grid: int
    """The step between the cycles in which an operation may start. Only a multiplier's is not 1."""
    hold: int
    """How long an operation holds its thread."""
    read: int
    """How long the READ has the bus."""
    latency: int
    """The time from the start of the READ to the start of the WRITE."""
    write: int
    """How long the WRITE has the bus."""

    @staticmethod
    def of(kind: UnitKind, target: KummerTarget) -> Resource:
        cycles, read = target.cycles, target.words_per_slot
        write = read * kind.results
        if kind is UnitKind.MULT:
            threads, grid = target.units.threads, cycles.mult_slot
            hold = threads * grid * cycles.mult_passes
        else:
            threads, grid = 1, 1
            interval = cycles.cswap_interval if kind is UnitKind.CSWAP else cycles.addsub_interval
            hold = max(write, interval)
        return Resource(target.count(kind), threads, grid, hold, read, target.latency(kind), write)

    @property
    def capacity(self) -> int:
        """How many operations all the units together have in progress at once."""
        return self.units * self.threads

    @property
    def transfers(self) -> tuple[range, range]:
        """The cycles of an operation's READ and of its WRITE, counted from its start."""
        return range(self.read), range(self.latency, self.duration)

    @property
    def turns(self) -> range:
        """The delays after an operation's start at which its unit cannot start another.

        A multiplier's threads take turns, so only the turns of the operation's own thread are ruled
        out: 0, 15, 30 and 45 on the built-in targets. Any other unit is busy for all of `hold`.
        """
        return range(0, self.hold, self.threads * self.grid)

    @property
    def duration(self) -> int:
        """The time from an operation's start until its result is in memory."""
        return self.latency + self.write

    @property
    def reach(self) -> int:
        """The time from an operation's start until it has left both the bus and its unit."""
        return max(self.duration, self.hold)


class Edge(NamedTuple):
    """A dependence: `sink` starts at least `lag` cycles after `source`.

    `rounds` is the dependence distance: the edge leads to the `sink` of so many rounds later. So
    the rule is `starts[sink] + rounds * period >= starts[source] + lag`. The lag of an
    anti-dependence may be negative, since an operation writes long after it starts.
    """

    source: int
    sink: int
    lag: int
    rounds: int = 0


class JumpLimit(NamedTuple):
    """A limit on the start of the loop's jump: the cycle `starts[op] + lag + rounds * period`."""

    op: int
    lag: int
    rounds: int


class Timetable(NamedTuple):
    """A solution of a problem: the start and the unit of each operation."""

    starts: Sequence[int]
    units: Sequence[int]
    length: int
    """A basic block's cycles, or a loop's period. A loop's operations may run beyond the period."""
    jump: int | None = None
    """The cycle in which the loop's JUMP starts, or None for a basic block."""


@dataclass(frozen=True)
class SchedulingProblem:
    """Operations to be scheduled, numbered so that the edges within a round lead forwards."""

    target: KummerTarget
    kinds: Sequence[UnitKind]
    flow: Sequence[Edge]
    """The edges that any schedule must obey: those of data, and of the order of the key's bits."""
    artificial: Sequence[Edge]
    """The edges that other code could avoid: anti-dependences, and those of `ordered` blocks.

    The schedulers obey these edges, but the lower bounds ignore them.
    """
    is_loop: bool = False
    overlaps: bool = True
    """Whether a round may begin before the previous one has ended."""
    non_speculative: frozenset[int] = frozenset()
    """The operations that must wait for the previous round's jump.

    All other operations may start before that jump. In the last round they then run once too often,
    and their results are never used.
    """

    @cached_property
    def resources(self) -> list[Resource]:
        """The resource of each operation."""
        of_kind = {kind: Resource.of(kind, self.target) for kind in set(self.kinds)}
        return [of_kind[kind] for kind in self.kinds]

    @cached_property
    def edges(self) -> list[Edge]:
        return [*self.flow, *self.artificial]

    @cached_property
    def predecessors(self) -> list[list[tuple[int, int]]]:
        """Each operation's predecessors within the round, as pairs of a source and a lag.

        This is a transitive reduction: an edge is left out if a path of others implies it.
        """
        direct: list[dict[int, int]] = [{} for _ in self.kinds]
        for source, sink, lag, rounds in self.edges:
            if not rounds:
                direct[sink][source] = max(lag, direct[sink].get(source, lag))
        predecessors: list[list[tuple[int, int]]] = []
        paths: list[dict[int, int]] = []  # to each operation, the longest from each ancestor
        for lags in direct:
            needed: list[tuple[int, int]] = []
            longest: dict[int, int] = {}
            for source, lag in sorted(lags.items(), reverse=True):
                if longest.get(source, -inf) >= lag:
                    continue
                needed.append((source, lag))
                longest[source] = lag
                for ancestor, to_source in paths[source].items():
                    length = to_source + lag
                    longest[ancestor] = max(length, longest.get(ancestor, length))
            predecessors.append(needed)
            paths.append(longest)
        return predecessors

    @cached_property
    def heights(self) -> list[int]:
        """The longest path from each operation's start to the end of its round."""
        heights = [resource.duration for resource in self.resources]
        for op in reversed(range(len(heights))):
            for source, lag in self.predecessors[op]:
                heights[source] = max(heights[source], lag + heights[op])
        return heights

    @cached_property
    def unrolled(self) -> list[list[tuple[int, int]]]:
        """Each operation's predecessors by `flow` alone, with a loop unrolled to two rounds.

        Operation `op` of the second round has the number `op + len(kinds)`.
        """
        count = len(self.kinds)
        copies = 2 if self.is_loop else 1
        predecessors: list[list[tuple[int, int]]] = [[] for _ in range(copies * count)]
        for source, sink, lag, rounds in self.flow:
            for copy in range(copies - rounds):
                predecessors[sink + (copy + rounds) * count].append((source + copy * count, lag))
        return predecessors

    @cached_property
    def distances(self) -> list[list[float]]:
        """The longest path from each operation of `unrolled` to each, or -inf if there is none."""
        table = [[-inf] * len(self.unrolled) for _ in self.unrolled]
        for origin, row in enumerate(table):
            row[origin] = 0
            for op in range(origin + 1, len(row)):
                paths = [row[source] + lag for source, lag in self.unrolled[op]]
                row[op] = max(paths, default=-inf)
        return table

    @cached_property
    def grid(self) -> int:
        """The step between possible periods, which keeps every round's products on the grid."""
        return self.target.cycles.mult_slot if UnitKind.MULT in self.kinds else 1

    def on_grid(self, cycles: int) -> int:
        return round_up(cycles, self.grid)

    def end(self, starts: Sequence[int]) -> int:
        """The cycle by which all results are in memory."""
        durations = (resource.duration for resource in self.resources)
        return max(map(add, starts, durations), default=0)

    def one_round(self, timetable: Timetable) -> int:
        """The cycles that the loop would take if it ran once. Each further round adds a period."""
        starts, _, period, jump = timetable
        if jump is None:
            return timetable.length
        # An operation of the next round that starts before the jump must still be finished,
        # although the loop then ends.
        last_starts = [start + period if start + period < jump else start for start in starts]
        return max(self.end(last_starts), jump + self.target.cycles.jump)

    @cached_property
    def jump_limits(self) -> tuple[list[JumpLimit], list[JumpLimit]]:
        """The lower and the upper limits on the start of the loop's jump.

        The jump tests whether the key is used up, so it must follow the READs of its round's swaps.
        The other limits keep a round's operations near that jump:

        - If rounds may overlap, an operation ends at most a period after the jump starts. Otherwise
          it ends before the jump.
        - A speculative operation starts after the jump of two rounds ago. Any other operation
          starts after the previous round's jump.
        """
        lower: list[JumpLimit] = []
        upper: list[JumpLimit] = []
        for op, resource in enumerate(self.resources):
            if self.overlaps:
                lower.append(JumpLimit(op, resource.reach, rounds=-1))
            else:
                lower.append(JumpLimit(op, resource.duration, rounds=0))
            if self.kinds[op] is UnitKind.CSWAP:
                lower.append(JumpLimit(op, resource.read, rounds=0))
            may_speculate = self.overlaps and op not in self.non_speculative
            upper.append(JumpLimit(op, -self.target.cycles.jump, rounds=2 if may_speculate else 1))
        return lower, upper

    def waits(self, starts: Sequence[int]) -> int:
        """How many transfers leave the bus idle after them. Each such gap costs a word."""
        begins, ends = set(starts), set[int]()
        for start, resource in zip(starts, self.resources, strict=True):
            begins.add(start + resource.latency)
            ends.update((start + resource.read, start + resource.duration))
        return len(ends - begins)
