"""What each part of a machine did in one run, and when."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, NamedTuple, TypeVar

from ...isa import Image
from ...isa.description import Description
from ...simulator.probing import Access, Probe, ProbedStep, Storage

T = TypeVar("T", bound=Description)


class BusySpan(NamedTuple):
    """The cycles from `start` up to `end`, in which a unit or a bus works for one instruction."""

    unit: str
    start: int
    end: int
    address: int
    text: str

    @property
    def cycles(self) -> int:
        return self.end - self.start


@dataclass(eq=False, slots=True)
class TimedOperation:
    """An operation of the run, which may take several instructions."""

    task: BusySpan
    """The span from the operation's start until another operation can read its result."""
    reads: Sequence[Storage]
    writes: Sequence[Storage]
    reads_until: int
    """The cycle up to which the operands must stay in their places."""
    stored_by: int
    """The address of the instruction that writes its result."""


class Activity(ABC, Generic[T]):
    """The record of a run on one kind of machine. It is given the steps in their order."""

    bottleneck: str
    """The name of the resource that limits the machine, such as the bus."""
    OVERLAPS_ROUNDS: ClassVar[bool] = False
    """Whether loops are software-pipelined, so that a recurrence bounds the length of a round."""

    def __init__(self, image: Image[T], probe: Probe) -> None:
        self._image = image
        self._probe = probe
        self.instructions: list[BusySpan] = []
        """A span for each instruction that has run."""
        self.operations: list[TimedOperation] = []
        self.others: list[BusySpan] = []
        """The spans to draw besides the operations, such as jumps and bus transfers."""
        self.queued: list[BusySpan] = []
        """The spans in which the bottleneck is busy."""

    @property
    @abstractmethod
    def units(self) -> list[str]:
        """The names of the units, in the order of a chart's rows."""

    @abstractmethod
    def add(self, step: ProbedStep, text: str) -> None:
        """Records the step that the probe has just taken. `text` is its instruction."""

    def _add_operation(self, task: BusySpan, step: ProbedStep) -> None:
        """Records an operation that needs the bottleneck, and holds its operands until it ends."""
        self.operations.append(
            TimedOperation(task, places_of(step.reads), step.written, task.end, task.address)
        )
        self.queued.append(task)


def places_of(accesses: Iterable[Access]) -> list[Storage]:
    return [place for place, _ in accesses]
