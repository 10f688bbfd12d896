"""Follows each value of a run from the operation that makes it to the last that reads it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...simulator.probing import Storage
from .activity import TimedOperation


@dataclass(slots=True)
class Lifetime:
    """The live range of one value in one place."""

    place: Storage
    start: int
    end: int
    maker: TimedOperation | None
    """The operation that wrote the value, or None if it was there before the run."""


_WRITE, _READ = range(2)
"""The order of the events within a cycle: a result can be read in the cycle that writes it."""


class Dataflow:
    """The live ranges and the data dependences of a run. The `outputs` stay live until `end`."""

    def __init__(
        self, operations: Sequence[TimedOperation], outputs: Collection[Storage], end: int
    ) -> None:
        self.lifetimes: list[Lifetime] = []
        self.sources: dict[TimedOperation, list[TimedOperation]] = {}
        """The operations whose results each one reads."""
        self._held: dict[Storage, Lifetime] = {}
        events = [(operation.task.end, _WRITE, operation) for operation in operations]
        events += [(operation.task.start, _READ, operation) for operation in operations]
        for _, kind, operation in sorted(events, key=lambda event: event[:2]):
            if kind == _READ:
                self._read(operation)
            else:
                self._write(operation)
        for place in self._held.keys() & outputs:
            self._held[place].end = max(end, self._held[place].end)

    def _read(self, operation: TimedOperation) -> None:
        values = [self._held.get(place) or self._begin(place, None) for place in operation.reads]
        for value in values:
            value.end = max(value.end, operation.reads_until)
        self.sources[operation] = [value.maker for value in values if value.maker]

    def _write(self, operation: TimedOperation) -> None:
        for place in operation.writes:
            self._begin(place, operation)

    def _begin(self, place: Storage, maker: TimedOperation | None) -> Lifetime:
        start = maker.task.end if maker else 0
        self._held[place] = value = Lifetime(place, start, start, maker)
        self.lifetimes.append(value)
        return value
