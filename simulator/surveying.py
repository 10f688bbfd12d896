"""Follows every way through a program whose inputs are unknown, to learn how long it takes."""

import heapq
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Protocol, Self


class Way(Protocol):
    """A run that has paused."""

    cycles: int
    has_ended: bool

    @property
    def is_rejected(self) -> bool: ...

    @property
    def place(self) -> Hashable:
        """Two ways that are at one place in one cycle are merged."""
        ...

    @property
    def future(self) -> Hashable:
        """Equal for two ways that will do the same from now on."""
        ...

    def advance(self) -> Sequence[Self] | None:
        """Runs on. It gives two ways after a branch on an unknown, and None if it must give up."""

    def merge(self, other: Self) -> None: ...


def accepted_times(first: Way) -> set[int] | None:
    """The cycles of the runs that do not reject: one number or none. None if that is not shown.

    The earliest way goes first, so the arms of a balanced branch meet again, and a ladder stays
    a single way.
    """
    numbers = count()
    waiting, order = {(0, first.place): first}, [(0, next(numbers), first.place)]
    forked_at, totals = dict[int, int](), set[int]()
    while order:
        cycles, _, place = heapq.heappop(order)
        if (ways := waiting.pop((cycles, place)).advance()) is None:
            return None
        if len(ways) > 1:
            future = hash(tuple([way.future for way in ways]))
            if forked_at.setdefault(future, ways[0].cycles) != ways[0].cycles:
                return None  # the same future, begun at two different times
        for way in ways:
            if way.has_ended:
                totals.update([] if way.is_rejected else [way.cycles])
            elif other := waiting.get((way.cycles, way.place)):
                other.merge(way)
            else:
                waiting[way.cycles, way.place] = way
                heapq.heappush(order, (way.cycles, next(numbers), way.place))
        if len(totals) > 1:
            return None
    return totals
