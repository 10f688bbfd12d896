"""A probe is a core that can be stopped in any cycle, saved, restored and tampered with.

The fault and leakage analyses work through it, and so need to know no engine. A plain core stops
with an error when it reads a slot that was never written. A probe goes on with the slot's power-up
value, as block RAM does, since a fault can cause such a read.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ..isa import Entry, Image, Location, Port, Status
from .result import Result

Checkpoint = Any
"""A copy of a probe's whole state. It may be restored any number of times."""


class Storage(NamedTuple):
    """A place that holds a value: a slot, a register, a flag or a port."""

    memory: str
    number: int | None = None

    def __str__(self) -> str:
        return self.memory if self.number is None else f"{self.memory}[{self.number}]"


Access = tuple[Storage, int]
"""A place, and the value that was read from it or written to it."""


class ProbedStep(NamedTuple):
    """What one instruction did."""

    cycle: int
    address: int
    reads: Sequence[Access] = ()
    writes: Sequence[Access] = ()
    copies: Sequence[Storage] = ()
    """Further places that get the value of `writes[0]`, such as the coprocessor's accumulator."""
    bit_of: Storage | None = None
    """The place out of which the instruction picked one bit."""
    steered_by: Storage | None = None
    """The place that decided whether the instruction jumped, selected or swapped."""

    @property
    def written(self) -> list[Storage]:
        return [*(place for place, _ in self.writes), *self.copies]


class Probe(ABC):
    """A core under test. Methods that run instructions raise `Fault` if those break a rule."""

    presets: frozenset[Storage] = frozenset()
    """The places that the image gives a value."""
    settings: Sequence[Storage] = ()
    """The presets that configure the arithmetic, such as the modulus.

    They affect results although no instruction names them as operands.
    """

    _image: Image
    _entry: Entry

    @abstractmethod
    def load_job(self, entry: Entry, inputs: Mapping[str, Any]) -> None:
        """Loads the inputs, and stops before the first instruction. Other data stays as it is."""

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
        """The control state, such as the program counter, the stack and the cycle.

        Two runs end alike if they have equal control states, and equal values in every place that a
        later step reads.
        """

    @abstractmethod
    def checkpoint(self) -> Checkpoint: ...

    @abstractmethod
    def restore(self, checkpoint: Checkpoint) -> None: ...

    @abstractmethod
    def run_until(self, cycle: int) -> None:
        """Runs, at full speed, every instruction that begins before `cycle`."""

    @abstractmethod
    def step(self) -> ProbedStep:
        """Runs one instruction, and returns what it did."""

    @abstractmethod
    def skip(self) -> None:
        """Lets the next instruction take its time, and do nothing."""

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

    def place_of(self, port: Port) -> Storage:
        assert port.location
        return self.place_at(port.location)

    def misread(self, step: ProbedStep) -> None:
        """Runs the next instruction as if the bit that it picks out of `step.bit_of` were inverted.

        `step` is what the instruction does without this fault.
        """
        for place in self.step().written:
            self.alter(place, self.inspect(place) ^ 1)

    def missteer(self, step: ProbedStep) -> None:
        """Runs the next instruction so that its jump, selection or swap goes the other way.

        `step` is what the instruction does without this fault. The fault does not last: the place
        `step.steered_by` keeps its value, unless the instruction writes it.
        """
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
    """A copy of the image in which every word of data memory counts as written."""
    memories = {
        name: replace(memory, written=set(range(len(memory.words))))
        for name, memory in image.memories.items()
        if name not in image.target.programs
    }
    return replace(image, memories=image.memories | memories)
