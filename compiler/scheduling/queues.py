"""A lower bound for operations that queue for the same units."""

from bisect import insort
from collections.abc import Callable, Iterable
from math import inf


def queue_bound(jobs: Iterable[tuple[float, float]], delay: Callable[[int], float]) -> float:
    """The earliest end. A job is its earliest start, and the time that must follow its start.

    `delay` gives the least time from one start to that so many places behind it. Any group of the
    jobs must be released, wait its turn, and then have its rest.
    """
    bound = -inf
    queue: list[float] = []
    for released, rest in sorted(jobs, key=lambda job: -job[0]):
        insort(queue, -rest)
        for ahead, less_rest in enumerate(queue):
            if (time := released + delay(ahead) - less_rest) > bound:
                bound = time
    return bound
