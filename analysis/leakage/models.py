"""The leakage models, which give one sample for each instruction.

A sample is the number of bits that are set on the instruction's buses (Hamming weight), or the
number that change there (Hamming distance).
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ...simulator.probing import ProbedStep

Bus = tuple[str, int]
"""What a bus is for, and which of the instruction's reads or writes it serves."""
Buses = Iterable[tuple[Bus, int]]
"""Each bus that a step drives, with the value that it puts there."""


def _data(step: ProbedStep) -> Buses:
    """The values that a step reads and writes."""
    for index, (_, value) in enumerate(step.reads):
        yield ("read", index), value
    for index, (_, value) in enumerate(step.writes):
        yield ("write", index), value


def _addresses(step: ProbedStep) -> Buses:
    """The address of a step's instruction, and the addresses of the data that it reads and writes.

    A place without an address, such as an accumulator, drives no address bus.
    """
    yield ("fetch", 0), step.address
    for direction, accesses in (("read", step.reads), ("write", step.writes)):
        addresses = (place.number for place, _ in accesses if place.number is not None)
        for index, address in enumerate(addresses):
            yield (direction, index), address


class LeakageModel(NamedTuple):
    buses: Callable[[ProbedStep], Buses]
    is_distance: bool

    def samples(self, steps: Iterable[ProbedStep]) -> Iterator[int]:
        """Yields a sample for each step.

        For a distance, a bus starts at zero and keeps its value until it is driven again.
        """
        held: dict[Bus, int] = {}
        for step in steps:
            sample = 0
            for bus, value in self.buses(step):
                sample += (value ^ held.get(bus, 0)).bit_count()
                if self.is_distance:
                    held[bus] = value
            yield sample


MODELS = {
    "data-weight": LeakageModel(_data, is_distance=False),
    "data-distance": LeakageModel(_data, is_distance=True),
    "address-weight": LeakageModel(_addresses, is_distance=False),
    "address-distance": LeakageModel(_addresses, is_distance=True),
}
