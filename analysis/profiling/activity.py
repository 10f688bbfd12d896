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
    """A unit or a bus is busy from `start` up to `end`, for the instruction at `address`."""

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
    """Its task lasts until another operation can read the result."""

    task: BusySpan
    reads: Sequence[Storage]
    writes: Sequence[Storage]
    reads_until: int
    stored_by: int
    """The address of the instruction that writes its result."""


class Activity(ABC, Generic[T]):
    """Takes the steps of a run in their order."""

    bottleneck: str
    """What all the `queued` tasks need, one at a time."""
    OVERLAPS_ROUNDS: ClassVar[bool] = False

    def __init__(self, image: Image[T], probe: Probe) -> None:
        self._image = image
        self._probe = probe
        self.instructions: list[BusySpan] = []
        self.operations: list[TimedOperation] = []
        self.others: list[BusySpan] = []
        """What else there is to draw."""
        self.queued: list[BusySpan] = []

    @property
    @abstractmethod
    def units(self) -> list[str]:
        """In the order of a chart."""

    @abstractmethod
    def add(self, step: ProbedStep, text: str) -> None:
        """The probe has just taken this step."""

    def _add_operation(self, task: BusySpan, step: ProbedStep) -> None:
        """One that queues, and holds its operands to its end."""
        self.operations.append(
            TimedOperation(task, places_of(step.reads), step.written, task.end, task.address)
        )
        self.queued.append(task)


def places_of(accesses: Iterable[Access]) -> list[Storage]:
    return [place for place, _ in accesses]
