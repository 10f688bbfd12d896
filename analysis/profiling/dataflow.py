"""Follows each value of a run from the operation that makes it to the last that reads it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from ...simulator.probing import Storage
from .activity import TimedOperation


@dataclass(slots=True)
class Lifetime:
    place: Storage
    start: int
    end: int
    maker: TimedOperation | None
    """None if it was there before the run."""


class Dataflow:
    def __init__(
        self, operations: Sequence[TimedOperation], outputs: Collection[Storage], end: int
    ) -> None:
        self.lifetimes: list[Lifetime] = []
        self.sources: dict[TimedOperation, list[TimedOperation]] = {}
        """The operations whose results each one reads."""
        self._held: dict[Storage, Lifetime] = {}
        results = [(operation.task.end, False, operation) for operation in operations]
        operands = [(operation.task.start, True, operation) for operation in operations]
        for _, is_read, operation in sorted(results + operands, key=lambda event: event[:2]):
            (self._read if is_read else self._write)(operation)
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
