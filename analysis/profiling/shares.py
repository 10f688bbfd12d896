"""Gives every cycle of a run to the instructions that it was spent on."""

from collections import Counter
from collections.abc import Sequence

import numpy
from numpy.typing import NDArray

from .activity import Activity, BusySpan


def cycles_by_address(activity: Activity, end: int) -> Counter[int]:
    """The cycles up to `end` that each address accounts for.

    The operations in flight share a cycle equally. If there is none, the instructions that run in
    that cycle share it. So a wait for a product is charged to the product, and the shares add up to
    the run.
    """
    shares = Counter[int]()
    groups = [operation.task for operation in activity.operations], activity.instructions
    times = numpy.unique(numpy.concatenate([_spans(tasks, end).ravel() for tasks in groups]))
    # Nothing starts or ends between two neighbouring times, so such an interval is shared whole.
    unclaimed = numpy.diff(times)
    for tasks in groups:
        firsts, lasts = numpy.searchsorted(times, _spans(tasks, end)).T
        begun, ended = (numpy.bincount(at, minlength=len(times)) for at in (firsts, lasts))
        running = numpy.cumsum(begun - ended)[:-1]
        # A prefix sum: the cycles that a task would have been charged by each of `times`, had it
        # run from the start. A task's share is the difference between its end and its start.
        earned = numpy.concatenate([[0], numpy.cumsum(unclaimed / numpy.maximum(running, 1))])
        for task, share in zip(tasks, (earned[lasts] - earned[firsts]).tolist(), strict=True):
            shares[task.address] += share
        unclaimed = numpy.where(running == 0, unclaimed, 0)
    return shares


def _spans(tasks: Sequence[BusySpan], end: int) -> NDArray[numpy.int64]:
    """The start and the end of each task as a row, with neither later than `end`."""
    spans = numpy.array([(task.start, task.end) for task in tasks], dtype=numpy.int64)
    return numpy.minimum(spans.reshape(-1, 2), end)
