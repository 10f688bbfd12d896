"""One sample for each instruction: the bits that are set on its buses, or those that change."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...simulator.probing import ProbedStep

Buses = Iterable[tuple[int, int]]
"""The number of each bus that a step drives, with what it puts there."""


def _data(step: ProbedStep) -> Buses:
    yield from enumerate(value for _, value in step.reads)
    for number, (_, value) in enumerate(step.writes):
        yield ~number, value


def _addresses(step: ProbedStep) -> Buses:
    yield 0, step.address
    for sign, accesses in ((1, step.reads), (-1, step.writes)):
        numbers = (place.number for place, _ in accesses if place.number is not None)
        for bus, number in enumerate(numbers, 1):
            yield sign * bus, number


class LeakageModel(NamedTuple):
    buses: Callable[[ProbedStep], Buses]
    is_distance: bool

    def samples(self, steps: Iterable[ProbedStep]) -> Iterator[int]:
        """A bus starts at zero, and keeps its value until it is driven again."""
        held: dict[int, int] = {}
        for step in steps:
            sample = 0
            for bus, value in self.buses(step):
                sample += (value ^ held.get(bus, 0)).bit_count()
                if self.is_distance:
                    held[bus] = value
            yield sample


MODELS = {
    "data-weight": LeakageModel(_data, False),
    "data-distance": LeakageModel(_data, True),
    "address-weight": LeakageModel(_addresses, False),
    "address-distance": LeakageModel(_addresses, True),
}
