"""A lower bound for operations that queue for the same units."""

from bisect import insort
from collections.abc import Callable, Iterable
from math import inf


def queue_bound(jobs: Iterable[tuple[float, float]], delay: Callable[[int], float]) -> float:
    """A lower bound on the time at which all jobs can have ended.

    A job is a pair: its release time, which is its earliest start, and its tail, which is the least
    time from its start to the end of the schedule. `delay(n)` gives the least time from the start
    of one job to the start of the n-th job after it.

    Take any release time t, and of the jobs released at t or later, the n with the longest tails.
    The last of them starts at t + delay(n - 1) at the earliest, and has at least the shortest of
    those n tails still to go. The bound is the maximum over all t and n.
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
