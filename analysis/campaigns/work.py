"""Work in numbered chunks, and what a pool of workers must offer to run it."""

import pickle
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

Part = TypeVar("Part", covariant=True)

CHUNKS_PER_WORKER = 4
"""How many chunks are in flight for each worker.

With a few, a slow chunk leaves nobody idle, and memory stays bounded.
"""
_unpickled = threading.local()
"""Each thread's copy of the work, so that the work is unpickled once and not for every chunk."""


class Work(Protocol[Part]):
    """A task in independent, numbered chunks.

    The work travels by pickle, and each thread that runs chunks has a copy of its own.
    """

    @property
    def chunks(self) -> int: ...

    def run(self, number: int) -> Part:
        """Runs one chunk. The result must depend on nothing but the work and the number."""
        ...


@dataclass(frozen=True)
class Pool(Generic[Part]):
    """Workers that are ready to run the chunks of one `Work`."""

    submit: Callable[[int], Callable[[], Part]]
    """Starts a chunk, and returns a function that waits for its result."""
    capacity: Callable[[], int]
    """How many chunks should be in flight."""


def run_chunk(pickled: bytes, number: int) -> Any:
    """Runs one chunk of pickled work, in a worker."""
    if getattr(_unpickled, "source", None) != pickled:
        _unpickled.work, _unpickled.source = pickle.loads(pickled), pickled
    return _unpickled.work.run(number)
