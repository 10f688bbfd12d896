"""Who runs the chunks: this process, a pool of processes, or a Dask cluster."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from ...diagnostics import UserError

Part = TypeVar("Part", covariant=True)

CHUNKS_A_WORKER = 4
"""In flight. A slow chunk then leaves nobody idle, and memory stays bounded."""
_MOST_PROCESSES = 61 if os.name == "nt" else 1024
_unpickled = threading.local()
_in_a_chunk = threading.Event()


class Work(Protocol[Part]):
    """It travels by pickle, and each thread that runs chunks keeps a copy of its own."""

    @property
    def chunks(self) -> int: ...

    def run(self, number: int) -> Part:
        """The result must depend on nothing but the work and the number."""
        ...


@dataclass(frozen=True)
class Pool(Generic[Part]):
    submit: Callable[[int], Callable[[], Part]]
    """Starts a chunk, and gives what waits for its result."""
    room: Callable[[], int]
    """How many chunks should be in flight."""


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None
    """Processes on this computer; None is one for each core."""
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UserError(f"the number of processes cannot be {self.jobs}", hint="give 1 or more")

    def pool(self, work: Work[Part], chunks: int) -> AbstractContextManager[Pool[Part]]:
        if self.scheduler is not None:
            from .cluster import cluster_pool

            return cluster_pool(work, self.scheduler)
        if (count := min(self.jobs or _cores(), chunks, _MOST_PROCESSES)) > 1:
            return _processes(work, count)
        return nullcontext(Pool(lambda number: partial(work.run, number), lambda: 1))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_chunk(pickled: bytes, number: int) -> Any:
    if getattr(_unpickled, "source", None) != pickled:
        _unpickled.work, _unpickled.source = pickle.loads(pickled), pickled
    _in_a_chunk.set()
    try:
        return _unpickled.work.run(number)
    finally:
        _in_a_chunk.clear()


@contextmanager
def _processes(work: Work[Part], count: int) -> Generator[Pool[Part]]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    pickled, context = pickle.dumps(work), get_context("spawn")
    lifeline, held = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(count, context, _serve_the_parent, (lifeline,))

    def submit(number: int) -> Callable[[], Part]:
        with _deaf_to_interrupts():  # a process that starts now inherits this
            return executor.submit(run_chunk, pickled, number).result

    try:
        yield Pool(submit, lambda: count * CHUNKS_A_WORKER)
    except BrokenProcessPool:
        hint = "run it again to resume; a script needs an `if __name__ == '__main__':`"
        raise UserError("a worker process was lost", hint=hint) from None
    except BaseException:
        held.close()  # a chunk may take minutes, and nobody wants its result now
        raise
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _deaf_to_interrupts() -> Generator[None]:
    """Ctrl-C waits until the end, where the system allows that."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _serve_the_parent(lifeline: Any) -> None:
    """Ctrl-C is the parent's business. A worker ends when the parent lets go, or is gone."""

    def follow() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        _in_a_chunk.wait(timeout=1)  # half a result would leave the parent waiting for the rest
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
