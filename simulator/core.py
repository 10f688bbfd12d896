"""What the simulator of every engine can do."""

from collections.abc import Mapping
from typing import Any, Protocol

from ..isa import Entry, Location
from .result import Result
from .tracing import Listener


class Core(Protocol):
    """A simulated core. Its data memory lasts from one job to the next, as block RAM does."""

    def run(
        self,
        entry: Entry,
        inputs: Mapping[str, Any],
        max_cycles: int,
        listener: Listener | None = None,
    ) -> Result:
        """Loads a job, runs it, and collects its outputs. A `Fault` becomes the status `error`."""
        ...

    def peek(self, location: Location) -> int | None:
        """What data memory holds at a location, or None if that was never written."""

    def constant_cycles(self, entry: Entry) -> int | None:
        """The cycles that every run takes unless it rejects, if they can be shown to be fixed."""

    def certain_error(self, entry: Entry) -> Result | None:
        """An error that every run meets whatever its inputs, or None if none is known."""

    def clobbered(self, entry: Entry) -> list[Location]:
        """The slots that a run may change."""
        ...
