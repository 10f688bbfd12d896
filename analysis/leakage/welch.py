"""Welch's t-test between the even and the odd rows, one row at a time.

TVLA (test vector leakage assessment) makes the test twice, on independent halves of the traces.
Among thousands of samples, a single test exceeds the threshold somewhere by chance. It is very
unlikely that both tests do so at the same sample.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

THRESHOLD = 4.5
"""The customary bound on |t|, from Goodwill, Jun, Jaffe and Rohatgi."""
FEWEST_TRACES = 8
"""The fewest traces for the double test: two halves, of two groups, of two traces for a variance.
"""

Samples = NDArray[numpy.float64]


class _Moments:
    """The running mean and variance of each sample, by Welford's method.

    That method loses no precision to a large mean.
    """

    def __init__(self, samples: int) -> None:
        self.count = 0
        self._squares = numpy.zeros(samples)
        self.mean = numpy.zeros(samples)

    def add(self, trace: NDArray[numpy.float32]) -> None:
        self.count += 1
        distance = trace - self.mean
        self.mean += distance / self.count
        self._squares += distance * (trace - self.mean)

    @property
    def variance_of_mean(self) -> Samples:
        return self._squares / (self.count - 1) / self.count


class _Test:
    """One t-test between the even rows, which have the fixed job, and the odd ones."""

    def __init__(self, samples: int) -> None:
        self._groups = _Moments(samples), _Moments(samples)

    def add(self, row: int, trace: NDArray[numpy.float32]) -> None:
        self._groups[row % 2].add(trace)

    def t(self) -> Samples:
        """The t value of each sample.

        Where neither group varies, it is 0 if they agree, and otherwise infinite.
        """
        fixed, random = self._groups
        difference = fixed.mean - random.mean
        if min(fixed.count, random.count) < 2:
            return numpy.zeros_like(difference)
        with numpy.errstate(divide="ignore", invalid="ignore"):
            t = difference / numpy.sqrt(fixed.variance_of_mean + random.variance_of_mean)
        return numpy.where(difference == 0, 0.0, t)


class Assessment(NamedTuple):
    t: Samples
    """The t value of each sample, over all the traces."""
    halves: Samples
    """Two rows: t over the first half of the traces, and over the second."""

    @property
    def confirmed(self) -> Samples:
        """The |t| that both halves reach with the same sign. Above `THRESHOLD` it is a leak."""
        first, second = self.halves
        return numpy.where(
            numpy.sign(first) == numpy.sign(second), numpy.abs(self.halves).min(axis=0), 0.0
        )


def assess(traces: Iterable[NDArray[numpy.float32]], rows: int, samples: int) -> Assessment:
    """Makes the t-test on all the traces and on each half of them, in one pass."""
    whole, first, second = _Test(samples), _Test(samples), _Test(samples)
    for row, trace in enumerate(traces):
        whole.add(row, trace)
        half = first if row < rows // 2 else second
        half.add(row, trace)
    return Assessment(whole.t(), numpy.stack([first.t(), second.t()]))
