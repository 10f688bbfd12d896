"""A topological sort that follows priorities."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from heapq import heappop, heappush


def in_order(priorities: Sequence[int], pairs: Iterable[tuple[int, int]]) -> list[int] | None:
    """Orders the indexes of `priorities` so that the first of each pair precedes the second.

    Of those that may come next, the one with the lowest priority does. Gives None if the pairs form
    a cycle.
    """
    sorter = TopologicalSorter[int](dict.fromkeys(range(len(priorities)), ()))
    for first, second in pairs:
        sorter.add(second, first)
    try:
        sorter.prepare()
    except CycleError:
        return None
    ready: list[tuple[int, int]] = []
    order: list[int] = []
    while sorter.is_active():
        for index in sorter.get_ready():
            heappush(ready, (priorities[index], index))
        order.append(heappop(ready)[1])
        sorter.done(order[-1])
    return order
