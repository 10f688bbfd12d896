"""Finds the loop in which a run spends its time, from the run alone.

The ROM need not have a backward jump for the loop, since the compiler may have made it a tree of
calls. So a loop is recognised by an address that the run visits at about equal intervals.
"""

from bisect import bisect_left
from collections import defaultdict
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from .activity import Activity

_FEWEST_ROUNDS = 3
_LEAST_SHARE = 1 / 4
"""The share of the run that a loop must cover to be the main one."""
_ALIKE = 1 / 8
"""The fraction by which two lengths may differ, and still be those of one loop."""


class Round(NamedTuple):
    """The cycles of one round of a loop."""

    start: int
    end: int
    rounds: int
    """The number of rounds that the loop has in the whole run."""


class _Loop(NamedTuple):
    """The stretches of about equal length between the visits to one address."""

    address: int
    typical: Round
    covered: int
    """The cycles of all those stretches together."""

    @property
    def period(self) -> int:
        return self.typical.end - self.typical.start


def main_round(activity: Activity, end: int) -> Round | None:
    """A typical round of the main loop, from the middle of the run.

    Of nested loops that cover about the same cycles, the inner one is taken.
    """
    visits = defaultdict[int, list[int]](list)
    for instruction in activity.instructions:
        visits[instruction.address].append(instruction.start)
    starts = [operation.task.start for operation in activity.operations]

    def does_work(loop: _Loop) -> bool:
        """Whether a round starts several operations, unlike that of a loop that only waits."""
        return bisect_left(starts, loop.typical.end) - bisect_left(starts, loop.typical.start) > 1

    loops = [_loop(at, cycles) for at, cycles in visits.items() if len(cycles) > _FEWEST_ROUNDS]
    loops = [loop for loop in loops if loop.covered >= end * _LEAST_SHARE and does_work(loop)]
    if not loops:
        return None
    most = max(loop.covered for loop in loops)
    loops = [loop for loop in loops if _are_alike(loop.covered, most)]
    shortest = min(loop.period for loop in loops)
    inner = [loop for loop in loops if _are_alike(loop.period, shortest)]
    head = min(inner, key=lambda loop: loop.address)
    return head.typical._replace(rounds=max(loop.typical.rounds for loop in inner))


def _loop(address: int, visits: list[int]) -> _Loop:
    gaps = [later - earlier for earlier, later in pairwise(visits)]
    period = median_low(gaps)
    exact = [start for start, gap in zip(visits, gaps, strict=False) if gap == period]
    start = exact[(len(exact) - 1) // 2]
    covered = sum(gap for gap in gaps if _are_alike(gap, period))
    return _Loop(address, Round(start, start + period, len(visits)), covered)


def _are_alike(length: int, other: int) -> bool:
    return abs(length - other) <= other * _ALIKE
