"""Follows every path through a program whose inputs are unknown, to learn how long it takes.

Such a *survey* is abstract interpretation with constant propagation. An engine supplies the paths,
which fork at a branch on an unknown value. The search here orders and merges them, and gives the
cycle count if all paths share one.
"""

import heapq
from collections.abc import Hashable, Sequence
from itertools import count
from typing import Protocol, Self


class ExecutionPath(Protocol):
    """A run on unknown inputs, which has paused."""

    cycles: int
    has_ended: bool

    @property
    def is_rejected(self) -> bool: ...

    @property
    def place(self) -> Hashable:
        """The point in the program that the path has reached.

        Two paths that reach the same point in the same cycle are merged.
        """
        ...

    @property
    def future(self) -> Hashable:
        """A hashable value that is equal for two paths that will do the same from now on."""
        ...

    def advance(self) -> Sequence[Self] | None:
        """Runs on. Returns one path, two after a branch on an unknown, or None to give up."""

    def merge(self, other: Self) -> None:
        """Makes this path stand for `other` too, by forgetting where the two differ."""


def accepted_times(first: ExecutionPath) -> set[int] | None:
    """The cycles that the runs take unless they reject, as a set of at most one number.

    The set is empty if all runs reject, and the result is None if the time may vary. The path with
    the fewest cycles always goes on first. So the arms of a branch meet again if they take equally
    long, and a ladder stays a single path.
    """
    tie_breaker = count()
    waiting = {(0, first.place): first}
    queue = [(0, next(tie_breaker), first.place)]
    forked_at: dict[int, int] = {}  # the cycle of each fork, by the hash of its futures
    totals: set[int] = set()
    while queue:
        cycles, _, place = heapq.heappop(queue)
        paths = waiting.pop((cycles, place)).advance()
        if paths is None:
            return None
        if len(paths) > 1:
            futures = hash(tuple([path.future for path in paths]))
            if forked_at.setdefault(futures, paths[0].cycles) != paths[0].cycles:
                # The same state has come up in two different cycles, so the time varies or the
                # program loops for ever.
                return None
        for path in paths:
            if path.has_ended:
                if not path.is_rejected:
                    totals.add(path.cycles)
            elif other := waiting.get((path.cycles, path.place)):
                other.merge(path)
            else:
                waiting[path.cycles, path.place] = path
                heapq.heappush(queue, (path.cycles, next(tie_breaker), path.place))
        if len(totals) > 1:
            return None
    return totals
