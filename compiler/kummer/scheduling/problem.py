"""One section of a program as the schedulers see it: resources, and lags between operations."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import NamedTuple

from ....isa.kummer.instructions import UnitKind
from ....isa.kummer.target import KummerTarget


class Resource(NamedTuple):
    """The units of one kind. An operation starts on the grid, and holds a thread of one unit."""

    units: int
    threads: int
    grid: int
    hold: int
    read: int
    latency: int
    write: int

    @staticmethod
    def of(kind: UnitKind, target: KummerTarget) -> Resource:
        cycles, read = target.cycles, target.words_per_slot
        threads, grid, write = 1, 1, read * kind.results
        if kind is UnitKind.MULT:
            threads, grid = target.units.threads, cycles.mult_slot
            hold = threads * grid * cycles.mult_passes
        else:
            hold = max(write, getattr(cycles, f"{kind}_interval"))
        return Resource(target.count(kind), threads, grid, hold, read, target.latency(kind), write)

    @property
    def transfers(self) -> tuple[range, range]:
        """When it has the bus, counted from its start."""
        return range(self.read), range(self.latency, self.duration)

    @property
    def turns(self) -> range:
        """The delays at which another operation would find the unit busy."""
        return range(0, self.hold, self.threads * self.grid)

    @property
    def duration(self) -> int:
        return self.latency + self.write

    @property
    def reach(self) -> int:
        """After this it is in nobody's way."""
        return max(self.duration, self.hold)


class Edge(NamedTuple):
    """`sink`, so many `rounds` later, starts at least `lag` cycles after `source`."""

    source: int
    sink: int
    lag: int
    rounds: int = 0


class Timetable(NamedTuple):
    """A solution. A loop's `length` is its period, and its operations may run beyond that."""

    starts: Sequence[int]
    units: Sequence[int]
    length: int
    jump: int | None = None


@dataclass(frozen=True)
class SchedulingProblem:
    """Operations are numbered so that the edges within a round lead forwards."""

    target: KummerTarget
    kinds: Sequence[UnitKind]
    flow: Sequence[Edge]
    """What any schedule must obey: data, and the order of the key's bits."""
    shape: Sequence[Edge]
    """What our code adds to that: each value has one address, and `ordered` blocks."""
    is_loop: bool = False
    overlaps: bool = True
    """Whether a round may begin before the last has ended."""
    pinned: frozenset[int] = frozenset()
    """What must wait for the previous round's jump. The rest may run once too often."""

    @cached_property
    def resources(self) -> list[Resource]:
        of_kind = {kind: Resource.of(kind, self.target) for kind in set(self.kinds)}
        return [of_kind[kind] for kind in self.kinds]

    @cached_property
    def edges(self) -> list[Edge]:
        return [*self.flow, *self.shape]

    @cached_property
    def predecessors(self) -> list[list[tuple[int, int]]]:
        """Those within the round, each with its lag, less those that the others imply."""
        direct: list[dict[int, int]] = [{} for _ in self.kinds]
        for source, sink, lag, rounds in self.edges:
            if not rounds:
                direct[sink][source] = max(lag, direct[sink].get(source, lag))
        needed: list[list[tuple[int, int]]] = []
        paths: list[dict[int, int]] = []
        for lags in direct:
            needed.append([])
            paths.append(known := {})
            for source, lag in sorted(lags.items(), reverse=True):
                if known.get(source, -inf) < lag:
                    needed[-1].append((source, lag))
                    for origin, before in (*paths[source].items(), (source, 0)):
                        known[origin] = max(before + lag, known.get(origin, before + lag))
        return needed

    @cached_property
    def heights(self) -> list[int]:
        """The longest path from each operation's start to the end of its round."""
        heights = [resource.duration for resource in self.resources]
        for op in reversed(range(len(heights))):
            for source, lag in self.predecessors[op]:
                heights[source] = max(heights[source], lag + heights[op])
        return heights

    @cached_property
    def two_rounds(self) -> list[list[tuple[int, int]]]:
        """Predecessors by `flow` alone, for the operations of one round and then of the next."""
        count = len(self.kinds)
        found: list[list[tuple[int, int]]] = [[] for _ in range(count * (1 + self.is_loop))]
        for source, sink, lag, rounds in self.flow:
            for offset in range(0, len(found) - rounds * count, count):
                found[sink + rounds * count + offset].append((source + offset, lag))
        return found

    @cached_property
    def distances(self) -> list[list[float]]:
        """The longest path from each operation to each, in `two_rounds`."""
        table = [[-inf] * len(self.two_rounds) for _ in self.two_rounds]
        for origin, row in enumerate(table):
            row[origin] = 0
            for op in range(origin + 1, len(row)):
                row[op] = max([row[s] + lag for s, lag in self.two_rounds[op]], default=-inf)
        return table

    @cached_property
    def grid(self) -> int:
        """A loop's period is a multiple of this, so that its products stay on their grid."""
        return self.target.cycles.mult_slot if UnitKind.MULT in self.kinds else 1

    def on_grid(self, cycles: int) -> int:
        return -(-cycles // self.grid) * self.grid

    def end(self, starts: Sequence[int]) -> int:
        return max(map(int.__add__, starts, (r.duration for r in self.resources)), default=0)

    def one_round(self, timetable: Timetable) -> int:
        """When the loop would be over if it ran once. Each further round adds the period."""
        starts, _, period, jump = timetable
        if jump is None:
            return timetable.length
        lasts = [start + period * (start + period < jump) for start in starts]
        return max(self.end(lasts), jump + self.target.cycles.jump)

    @cached_property
    def jump_limits(self) -> tuple[list[tuple[int, int, int]], list[tuple[int, int, int]]]:
        """The jump starts between `start[op] + lag + rounds * period` of the first and second.

        It follows its round's swaps, since it tests the key. And what a round does outside the
        stretch between two jumps lies within the stretch before or the one after.
        """
        lower: list[tuple[int, int, int]] = []
        upper: list[tuple[int, int, int]] = []
        for op, resource in enumerate(self.resources):
            lower.append((op, resource.reach, -1) if self.overlaps else (op, resource.duration, 0))
            if self.kinds[op] is UnitKind.CSWAP:
                lower.append((op, resource.read, 0))
            is_pinned = op in self.pinned or not self.overlaps
            upper.append((op, -self.target.cycles.jump, 1 if is_pinned else 2))
        return lower, upper

    def waits(self, starts: Sequence[int]) -> int:
        """The gaps on the bus, each of which costs a word."""
        begins, ends = set(starts), set[int]()
        for start, resource in zip(starts, self.resources, strict=True):
            begins.add(start + resource.latency)
            ends.update((start + resource.read, start + resource.duration))
        return len(ends - begins)
