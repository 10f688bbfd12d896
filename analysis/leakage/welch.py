"""Welch's t-test between the even and the odd rows, one row at a time."""

from collections.abc import Iterable

import numpy
from numpy.typing import NDArray

THRESHOLD = 4.5
"""The customary one, of Goodwill, Jun, Jaffe and Rohatgi."""

Samples = NDArray[numpy.float64]


class _Moments:
    """By Welford's method, which loses nothing to a large mean."""

    def __init__(self, samples: int) -> None:
        self._count = 0
        self._squares = numpy.zeros(samples)
        self.mean = numpy.zeros(samples)

    def add(self, trace: NDArray[numpy.float32]) -> None:
        self._count += 1
        distance = trace - self.mean
        self.mean += distance / self._count
        self._squares += distance * (trace - self.mean)

    @property
    def variance_of_mean(self) -> Samples:
        return self._squares / (self._count - 1) / self._count


def welch_t(traces: Iterable[NDArray[numpy.float32]], samples: int) -> Samples:
    """Where neither group varies, it is 0 if they agree, and else infinite."""
    fixed, random = groups = _Moments(samples), _Moments(samples)
    for row, trace in enumerate(traces):
        groups[row % 2].add(trace)
    difference = fixed.mean - random.mean
    with numpy.errstate(divide="ignore", invalid="ignore"):
        t = difference / numpy.sqrt(fixed.variance_of_mean + random.variance_of_mean)
    return numpy.where(difference == 0, 0.0, t)
