"""A lower bound for operations that queue for the same units."""

from bisect import insort
from collections.abc import Callable, Iterable
from math import inf


def queue_bound(jobs: Iterable[tuple[float, float]], delay: Callable[[int], float]) -> float:
    """A lower bound on the time at which all jobs can have ended.

    A job is its release time, and its tail: the time that must follow its start. `delay` gives the
    least time from one start to the start that is so many places behind it in the queue.

    Of the jobs that are released at some time or later, the n with the longest tails must all
    start, and the last of them to do so still has at least the n-th longest tail.
    """
    bound = -inf
    negated_tails: list[float] = []  # in ascending order, so the longest tail is first
    for released, tail in sorted(jobs, key=lambda job: -job[0]):
        insort(negated_tails, -tail)
        for ahead, negated_tail in enumerate(negated_tails):
            end = released + delay(ahead) - negated_tail
            if end > bound:
                bound = end
    return bound
