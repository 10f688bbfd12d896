"""Follows a plain run from outside, for a trace, a waveform or a debugger.

A core tells of an instruction once it is done. A follower keeps its own copy of the machine's
places, so that an observer can still see them as they were before.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ..isa import Entry, Image
from .result import Result
from .tracing import Executed

if TYPE_CHECKING:
    from . import Core, Peripheral


class Observer:
    def begin(self, entry: Entry, inputs: Mapping[str, Any]) -> None:
        """The host has loaded a job."""

    def before(self, step: Executed) -> None: ...

    def after(self, step: Executed) -> None: ...


class Follower(ABC):
    """It must see every run of its core."""

    widths: dict[str, int]
    """Of every place."""
    is_montgomery = False

    def __init__(self, image: Image, core: "Core") -> None:
        self.image = image
        self._core = core
        self._held: dict[str, int | None] = {}
        self._observers: Sequence[Observer] = ()
        self.calls: tuple[int, ...] = ()

    def run(
        self,
        entry: Entry,
        inputs: Mapping[str, Any],
        max_cycles: int,
        observers: Sequence[Observer],
    ) -> Result:
        self._entry, self._observers, self.calls = entry, observers, ()
        self._load(inputs)
        for observer in observers:
            observer.begin(entry, inputs)
        return self._core.run(entry, inputs, max_cycles, self._hear)

    def attach(self, peripheral: "Peripheral | None") -> None:  # noqa: B027
        """Connects a core that has ports."""

    def peek(self, place: str) -> int | None:
        return self._held.get(place)

    def place_behind(self, name: str) -> str:
        """The place that the current instruction reaches by that name."""
        return name

    def _load(self, inputs: Mapping[str, Any]) -> None:
        for port in self._entry.inputs:
            if port.location:
                value = self.image.encoded(port, inputs[port.name])
                self._store(self.image.target.name_of(port.location), value)

    def _store(self, place: str, value: int | None) -> None:
        self._held[place] = value

    @abstractmethod
    def _hear(self, event: Executed) -> None:
        """Calls `_tell` for each instruction."""

    def _tell(self, step: Executed) -> None:
        for observer in self._observers:
            observer.before(step)
        for place, value in step.writes.items():
            self._store(place, value)
        for observer in self._observers:
            observer.after(step)
