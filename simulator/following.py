"""Follows a plain run from outside, for a trace, a waveform or a debugger.

A core reports an instruction only after it has run, when the old values are gone. So a follower
keeps its own copy of the machine's places (slots, registers, flags and ports), in which an observer
can see the values both before and after the instruction.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from ..isa import Entry, Image
from .core import Core
from .picoblaze.peripheral import Peripheral
from .result import Result
from .tracing import Executed


class Observer:
    """What a follower reports to. A subclass overrides the methods that it needs."""

    def begin(self, entry: Entry, inputs: Mapping[str, Any]) -> None:
        """Notes that the host has loaded a job."""

    def before(self, step: Executed) -> None:
        """Sees an instruction while the follower's places have their old values."""

    def after(self, step: Executed) -> None:
        """Sees an instruction once the follower's places have their new values."""


class Follower(ABC):
    """A core with a copy of its places. Every run must go through `run`, or the copy goes stale."""

    widths: dict[str, int]
    """The width in bits of every place, by its name."""
    is_montgomery = False
    """Whether the core holds field elements in Montgomery form."""

    def __init__(self, image: Image, core: Core) -> None:
        self.image = image
        self._core = core
        self._held: dict[str, int | None] = {}
        self._observers: Sequence[Observer] = ()
        self.calls: tuple[int, ...] = ()
        """The addresses of the calls that are open, the outermost first."""

    def run(
        self,
        entry: Entry,
        inputs: Mapping[str, Any],
        max_cycles: int,
        observers: Sequence[Observer],
    ) -> Result:
        self._entry = entry
        self._observers = observers
        self.calls = ()
        self._load(inputs)
        for observer in observers:
            observer.begin(entry, inputs)
        return self._core.run(entry, inputs, max_cycles, self._on_event)

    def attach(self, peripheral: Peripheral | None) -> None:  # noqa: B027
        """Connects a peripheral to the core's ports. A core without ports ignores it."""

    def peek(self, place: str) -> int | None:
        return self._held.get(place)

    def place_behind(self, name: str) -> str:
        """The place that the current instruction really uses when its word names this one.

        The two differ only under a fixed controller, where a key bit can swap pairs of slots.
        """
        return name

    def _load(self, inputs: Mapping[str, Any]) -> None:
        """Does to the copy what the host does to the core before a job."""
        for port in self._entry.inputs:
            if port.location:
                value = self.image.encoded(port, inputs[port.name])
                self._store(self.image.target.name_of(port.location), value)

    def _store(self, place: str, value: int | None) -> None:
        self._held[place] = value

    @abstractmethod
    def _on_event(self, event: Executed) -> None:
        """Takes an event from the core, and calls `_notify` if it is an instruction."""

    def _notify(self, step: Executed) -> None:
        """Shows an instruction to the observers, before and after its writes reach the copy."""
        for observer in self._observers:
            observer.before(step)
        for place, value in step.writes.items():
            self._store(place, value)
        for observer in self._observers:
            observer.after(step)
