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

_CHUNKS_A_WORKER = 4
"""In flight. A slow chunk then leaves nobody idle, and memory stays bounded."""
_MOST_PROCESSES = 61 if os.name == "nt" else 1024
_CONNECT_SECONDS = 10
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
            return _cluster(work, self.scheduler)
        if (count := min(self.jobs or _cores(), chunks, _MOST_PROCESSES)) > 1:
            return _processes(work, count)
        return nullcontext(Pool(lambda number: partial(work.run, number), lambda: 1))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _run_chunk(pickled: bytes, number: int) -> Any:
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
            return executor.submit(_run_chunk, pickled, number).result

    try:
        yield Pool(submit, lambda: count * _CHUNKS_A_WORKER)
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


@contextmanager
def _cluster(work: Work[Part], address: str) -> Generator[Pool[Part]]:
    """Each task carries the work, so any worker can take over from one that is lost."""
    from concurrent.futures import CancelledError
    from logging import getLogger

    try:
        from distributed import Client, KilledWorker
    except ImportError:
        hint = "install it with `pip install 'ucurve[cluster]'`"
        raise UserError("--scheduler needs Dask, which is not installed", hint=hint) from None
    hint = "give the address that `dask scheduler` prints, which begins with tcp://"
    if not address.strip():  # Dask would start a cluster of its own
        raise UserError("the scheduler's address is empty", hint=hint)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise UserError(f"cannot reach a scheduler at {address}: {error}", hint=hint) from None
    pickled = pickle.dumps(work)

    def waiter(future: Any) -> Part:
        try:
            return future.result()
        except (CancelledError, KilledWorker, ImportError, OSError) as error:
            hint = "every node needs this version of ucurve; run it again to resume"
            raise UserError(f"the cluster at {address} failed: {error}", hint=hint) from None

    def submit(number: int) -> Callable[[], Part]:
        return partial(waiter, client.submit(_run_chunk, pickled, number, pure=False))

    def room() -> int:
        known: Any = client.scheduler_info(n_workers=0)
        return max(2, known.get("total_threads", 0)) * _CHUNKS_A_WORKER

    log = getLogger("distributed.client")  # it has a traceback for a scheduler that is lost
    was_disabled, log.disabled = log.disabled, True
    try:
        yield Pool(submit, room)
    finally:
        client.close()
        log.disabled = was_disabled
