"""A core on the bench: it can be stopped in any cycle, saved, restored and tampered with.

Unlike a plain core, it reads what was never written as block RAM does after power-up.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..isa import Entry, Image, Location, Port, Status
from .result import Result

Checkpoint = Any
"""All of a probe's state. It may be restored any number of times."""


class Storage(NamedTuple):
    """What holds a value: a slot, a register, a flag or a port."""

    memory: str
    number: int | None = None

    def __str__(self) -> str:
        return self.memory if self.number is None else f"{self.memory}[{self.number}]"


Access = tuple[Storage, int]


class ProbedStep(NamedTuple):
    """What one instruction did."""

    cycle: int
    address: int
    reads: Sequence[Access] = ()
    writes: Sequence[Access] = ()
    copies: Sequence[Storage] = ()
    """These take the first result too."""
    bit_of: Storage | None = None
    """It picked one bit out of this."""
    steered_by: Storage | None = None
    """This made it jump, select or swap, or not."""

    @property
    def written(self) -> list[Storage]:
        return [*(place for place, _ in self.writes), *self.copies]


class Probe(ABC):
    """Whatever runs instructions raises `Fault` where they break a rule of the machine."""

    _image: Image
    _entry: Entry

    @abstractmethod
    def load_job(self, entry: Entry, inputs: Mapping[str, Any]) -> None:
        """Stand before the first instruction. Data memory keeps what it holds."""

    @property
    @abstractmethod
    def cycle(self) -> int:
        """The cycle in which the next instruction begins."""

    @property
    @abstractmethod
    def has_ended(self) -> bool: ...

    @property
    @abstractmethod
    def point(self) -> tuple[int, object]:
        """The next instruction's address, and the calls that led there."""

    @property
    @abstractmethod
    def control(self) -> object:
        """All that decides the rest of the run, except for the places that its steps read."""

    @abstractmethod
    def checkpoint(self) -> Checkpoint: ...

    @abstractmethod
    def restore(self, checkpoint: Checkpoint) -> None: ...

    @abstractmethod
    def run_until(self, cycle: int) -> None:
        """At full speed, every instruction that begins before that cycle."""

    @abstractmethod
    def step(self) -> ProbedStep: ...

    @abstractmethod
    def skip(self) -> None:
        """The next instruction takes its time, and does nothing."""

    @abstractmethod
    def inspect(self, place: Storage) -> int: ...

    @abstractmethod
    def alter(self, place: Storage, value: int) -> None: ...

    @abstractmethod
    def width(self, place: Storage) -> int: ...

    @abstractmethod
    def place_at(self, location: Location) -> Storage: ...

    @abstractmethod
    def _outputs(self) -> dict[str, int]: ...

    presets: frozenset[Storage] = frozenset()
    """The places that the image gives a value."""
    settings: Sequence[Storage] = ()
    """Those of them that set up the arithmetic, and that no instruction need name."""

    def place_of(self, port: Port) -> Storage:
        assert port.location
        return self.place_at(port.location)

    def misread(self, step: ProbedStep) -> None:
        """Take the next step, which would be `step`, with the opposite of the bit that it picks."""
        for place in self.step().written:
            self.alter(place, self.inspect(place) ^ 1)

    def missteer(self, step: ProbedStep) -> None:
        """Take the next step, which would be `step`, the other way. Its signal is unchanged."""
        signal = step.steered_by
        assert signal
        value = self.inspect(signal)
        self.alter(signal, value ^ 1)
        if signal not in self.step().written:
            self.alter(signal, value)

    def result(self) -> Result:
        """What the host finds at the end. It takes no outputs unless the status is OK."""
        location = self._entry.status
        code = self.inspect(self.place_at(location)) if location else Status.OK
        if code == Status.OK:
            return Result("ok", self._outputs(), self.cycle)
        return Result("rejected" if code == Status.REJECTED else "alarm", {}, self.cycle)


def powered_up(image: Image) -> Image:
    """With a value in every word of data memory."""
    memories = {
        name: replace(memory, written=set(range(len(memory.words))))
        for name, memory in image.memories.items()
        if name not in image.target.programs
    }
    return replace(image, memories=image.memories | memories)
