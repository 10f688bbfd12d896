"""Runs a generator in a child process, within limits of time and memory.

Only a process can be stopped wherever it is stuck: in Z3, in one huge product or in a simulator.
The child is a plain `python -c`. A child of `multiprocessing` would import the caller's script
again, which goes wrong unless that has a `__main__` guard.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any, TypeVar

from ..diagnostics import InternalError, UserError, limits

Item = TypeVar("Item")

_POLL_SECONDS = 0.05
_CHILD = f"""
import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's business
import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer)
from {__name__} import serve; serve()
"""


class Stopped(Exception):
    """The work did not come to its end. The message says why."""


def supervised(
    work: Callable[[], Iterator[Item]], seconds: float | None, memory_bytes: int
) -> Generator[Item | None]:
    """Run `work` in a child process, and yield its items as they come.

    While no item comes, None is yielded many times a second, so that the caller can show progress
    or give up. `work`, its items and any `UserError` are pickled. Raises `Stopped` at a limit.
    """
    started = time.monotonic()
    request = pickle.dumps(sys.path) + pickle.dumps(work)
    command = [sys.executable, "-P", "-c", _CHILD]
    child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    messages = SimpleQueue[tuple[str, Any]]()
    pipe_thread = threading.Thread(target=_exchange, args=(child, request, messages), daemon=True)
    pipe_thread.start()
    worker_id = child.pid
    try:
        while True:
            try:
                kind, content = messages.get(timeout=_POLL_SECONDS)
            except Empty:
                _require_limits(worker_id, started, seconds, memory_bytes)
                yield None
                continue
            match kind:
                case "started":
                    worker_id = content  # on Windows, `child` may be only a launcher
                case "item":
                    yield content
                case "error":
                    raise content
                case "lost":
                    raise Stopped(f"the child process ended with status {child.wait()}")
                case "done":
                    return
    finally:
        child.kill()
        pipe_thread.join()
        with suppress(OSError):  # closing flushes what the child has not read
            child.__exit__(None, None, None)


def _require_limits(
    worker_id: int, started: float, seconds: float | None, memory_bytes: int
) -> None:
    import psutil

    if seconds is not None and time.monotonic() - started > seconds:
        raise Stopped(f"the time limit of {seconds:g} s was reached")
    with suppress(psutil.NoSuchProcess):
        if psutil.Process(worker_id).memory_info().rss > memory_bytes:
            raise Stopped(f"the memory limit of {memory_bytes // limits.MEGABYTE:,} MB was reached")


def _exchange(
    child: "subprocess.Popen[bytes]", request: bytes, messages: SimpleQueue[tuple[str, Any]]
) -> None:
    """Write the request to the child, and queue its answers. Pipes block, so a thread does this."""
    assert child.stdin and child.stdout
    try:
        child.stdin.write(request)
        child.stdin.flush()
        while True:
            messages.put(pickle.load(child.stdout))
    except (EOFError, OSError, pickle.UnpicklingError):
        messages.put(("lost", None))
    except Exception as error:
        messages.put(("error", error))


def serve() -> None:
    """Do the child's part: read the work from standard input, and send back its items."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    # The symbolic terms of `verify` live until the end, so the garbage collector would free little,
    # and its scans take a fifth of the time.
    gc.disable()
    _send(answers, "started", os.getpid())
    # This message is made now, because there will be no memory for it when it is needed.
    out_of_memory = pickle.dumps(("error", Stopped("the computer had no more memory")))
    try:
        work = pickle.load(sys.stdin.buffer)
        threading.Thread(target=_exit_with_parent, daemon=True).start()
        for item in work():
            _send(answers, "item", item)
        _send(answers, "done", None)
    except (RecursionError, limits.OutOfStack):
        _send(answers, "error", Stopped("the terms were nested too deeply"))
    except UserError as error:
        _send(answers, "error", error)
    except Exception as error:
        if isinstance(error, MemoryError) or "out of memory" in str(error):  # as Z3 puts it
            answers.write(out_of_memory)
            answers.flush()
        else:
            fault = InternalError(repr(error))  # not every exception pickles
            fault.add_note(f"In the child process:\n{traceback.format_exc()}")
            _send(answers, "error", fault)
    finally:
        os._exit(0)  # freeing the terms one by one would take seconds


def _send(answers: IO[bytes], kind: str, content: object) -> None:
    answers.write(pickle.dumps((kind, content)))
    answers.flush()


def _exit_with_parent() -> None:
    """End the child when its standard input closes. That happens even if the parent is killed."""
    sys.stdin.buffer.read()
    os._exit(1)
