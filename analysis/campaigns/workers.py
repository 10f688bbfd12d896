"""Who runs the chunks: this process, a pool of processes, or a Dask cluster."""

import os
import pickle
import signal
import threading
from collections.abc import Callable, Generator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from ...diagnostics import UserError
from .work import CHUNKS_PER_WORKER, Part, Pool, Work, run_chunk

_MOST_PROCESSES = 61 if os.name == "nt" else 1024  # Windows cannot wait for more
_in_a_chunk = threading.Event()
"""Set while this worker process computes a chunk, and so is not sending a result."""


@dataclass(frozen=True)
class Workers:
    """The user's choice of where the chunks run."""

    jobs: int | None = None
    """The number of processes on this computer. None means one for each core."""
    scheduler: str | None = None
    """The address of a Dask scheduler, whose cluster is then used instead."""

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise UserError(f"the number of processes cannot be {self.jobs}", hint="give 1 or more")

    def pool(self, work: Work[Part], chunks: int) -> AbstractContextManager[Pool[Part]]:
        """Opens a pool for so many chunks. If one process is enough, no other is started."""
        if self.scheduler is not None:
            from .cluster import cluster_pool

            return cluster_pool(work, self.scheduler)
        count = min(self.jobs or _cores(), chunks, _MOST_PROCESSES)
        if count > 1:
            return _process_pool(work, count)
        return nullcontext(
            Pool(submit=lambda number: partial(work.run, number), capacity=lambda: 1)
        )


def _cores() -> int:
    """The number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _run_in_process(pickled: bytes, number: int) -> Any:
    _in_a_chunk.set()
    try:
        return run_chunk(pickled, number)
    finally:
        _in_a_chunk.clear()


@contextmanager
def _process_pool(work: Work[Part], count: int) -> Generator[Pool[Part]]:
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    pickled = pickle.dumps(work)
    context = get_context("spawn")
    # Nothing is ever sent through this pipe: the workers exit when it closes.
    lifeline, parent_end = context.Pipe(duplex=False)
    executor = ProcessPoolExecutor(count, context, _initialise_worker, (lifeline,))

    def submit(number: int) -> Callable[[], Part]:
        with _interrupts_deferred():  # a new worker starts with Ctrl-C blocked too
            return executor.submit(_run_in_process, pickled, number).result

    try:
        yield Pool(submit, lambda: count * CHUNKS_PER_WORKER)
    except BrokenProcessPool:
        hint = "run it again to resume; a script needs an `if __name__ == '__main__':`"
        raise UserError("a worker process was lost", hint=hint) from None
    except BaseException:
        parent_end.close()  # a chunk may take minutes, and nobody wants its result now
        raise
    finally:
        executor.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_deferred() -> Generator[None]:
    """Holds Ctrl-C back until the block ends, where the system allows that."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _initialise_worker(lifeline: Any) -> None:
    """Makes a worker ignore Ctrl-C, and exit when the parent closes the `lifeline` or dies."""

    def exit_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        # Exit during a chunk if possible. A worker that exits halfway through sending a result
        # would leave the parent waiting for the other half.
        _in_a_chunk.wait(timeout=1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
