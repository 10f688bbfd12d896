"""Runs the chunks on a Dask cluster.

Two clusters are refused: one with another installation of ucurve, whose results could differ, and
one that would carry the user's secrets over the network in the clear.
"""

import pickle
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from ipaddress import ip_address
from logging import getLogger
from typing import Any
from urllib.parse import urlsplit

from ...diagnostics import UserError
from .installation import Installation, this_installation
from .work import CHUNKS_PER_WORKER, Part, Pool, Work, run_chunk

_CONNECT_SECONDS = 10
_SAME_EVERYWHERE = "install the same ucurve and OR-Tools on every node, and restart Dask there"


@contextmanager
def cluster_pool(work: Work[Part], address: str) -> Generator[Pool[Part]]:
    """Opens a pool on the cluster whose scheduler is at `address`.

    Each task carries the work, so any worker can take over from one that is lost.
    """
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        hint = "install it with `pip install 'ucurve[cluster]'`"
        raise UserError("--scheduler needs Dask, which is not installed", hint=hint) from None
    hint = "give the address that `dask scheduler` prints, which begins with tcp:// or tls://"
    if not address.strip():  # Dask would start a cluster of its own
        raise UserError("the scheduler's address is empty", hint=hint)
    pickled, secrets = _pickled_with_secrets(work)
    if secrets:
        _require_private([address], secrets[0])
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise UserError(f"cannot reach a scheduler at {address}: {error}", hint=hint) from None
    expected = this_installation()

    @contextmanager
    def failures_as_user_errors() -> Generator[None]:
        try:
            yield
        except (CancelledError, KilledWorker, OSError) as error:
            hint = "run it again to resume"
            raise UserError(f"the cluster at {address} failed: {error}", hint=hint) from None

    def result_of(future: Any) -> Part:
        with failures_as_user_errors():
            try:
                return future.result()
            except ImportError as error:
                raise _other_installation("a worker", error) from None

    def submit(number: int) -> Callable[[], Part]:
        task = _pickled_call(_run_checked, expected, pickled, number)
        return partial(result_of, client.submit(*task, pure=False))

    def capacity() -> int:
        with failures_as_user_errors():
            known: Any = client.scheduler_info(n_workers=0)
        return max(2, known.get("total_threads", 0)) * CHUNKS_PER_WORKER

    log = getLogger("distributed.client")  # it would print a traceback for a lost scheduler
    was_disabled, log.disabled = log.disabled, True
    try:
        with failures_as_user_errors():
            _require_same_installation(client)
            if secrets:
                in_use: Any = client.run_on_scheduler(_addresses_in_use)
                _require_private(in_use, secrets[0])
        yield Pool(submit, capacity)
    finally:
        client.close()
        log.disabled = was_disabled


def _require_same_installation(client: Any) -> None:
    """Checks the installation of each node that is there now.

    A worker may join later, so each task checks its own worker again.
    """
    question = _pickled_call(this_installation)
    try:
        answers = {"the scheduler": client.run_on_scheduler(*question)}
    except ImportError as error:
        raise _other_installation("the scheduler", error) from None
    for address, answer in client.run(*question, on_error="return").items():
        if not isinstance(answer, OSError):  # else the worker has just left
            answers[f"the worker at {address}"] = answer
    for node, answer in answers.items():
        if answer != this_installation():
            raise _other_installation(node, answer)


def _run_checked(expected: Installation, pickled: bytes, number: int) -> Any:
    """Runs a chunk on a worker. The work is unpickled only by the same code that pickled it."""
    if (found := this_installation()) != expected:
        from distributed import get_worker

        node = f"the worker at {get_worker().address}"
        raise UserError(f"{node} has {found.difference_from(expected)}", hint=_SAME_EVERYWHERE)
    return run_chunk(pickled, number)


def _other_installation(node: str, answer: Installation | Exception) -> UserError:
    """The error for a node that answered with another installation, or could not answer."""
    if isinstance(answer, Installation):
        difference = answer.difference_from(this_installation())
    else:
        difference = f"another ucurve, or none ({answer})"
    return UserError(f"{node} has {difference}", hint=_SAME_EVERYWHERE)


class _Call:
    """An object that calls a function when it is unpickled."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self._function = function
        self._arguments = arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._function, self._arguments


def _pickled_call(
    function: Callable[..., Any], *arguments: Any
) -> tuple[Callable[..., Any], bytes]:
    """Wraps a call so that Dask can pass it on without importing ucurve.

    The result is a function and its one argument. A node that lacks `function` then fails the task
    with an `ImportError`. Given the function itself, it would fail to read Dask's message, and drop
    its connection.
    """
    return pickle.loads, pickle.dumps(_Call(function, arguments))


def _pickled_with_secrets(work: Work[Part]) -> tuple[bytes, list[str]]:
    """The pickled work, and the names of the user's secrets that any object in it holds.

    An object declares the secrets that it holds by an attribute `given_secrets`.
    """
    secrets: list[str] = []

    class Inspector(pickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if hasattr(type(obj), "given_secrets"):
                secrets.extend(obj.given_secrets)
            return NotImplemented

    file = BytesIO()
    Inspector(file).dump(work)
    return file.getvalue(), secrets


def _addresses_in_use(dask_scheduler: Any) -> list[str]:
    """The addresses of the scheduler's listeners and of its workers.

    This runs on the scheduler. A worker that joins later must come by one of those listeners.
    """
    listeners = [listener.listen_address for listener in dask_scheduler.listeners]
    return [*listeners, *dask_scheduler.workers]


def _require_private(addresses: Iterable[str], secret: str) -> None:
    """Refuses a cluster if any of its addresses is both remote and unencrypted.

    `secret` is the name of the input that the error mentions, and not its value.
    """
    for address in addresses:
        if not is_private(address):
            hint = (
                "let the secrets be drawn, use tls://, "
                "or start the scheduler and the workers with --host 127.0.0.1"
            )
            message = f"`{secret}` could cross the network in the clear: the cluster uses {address}"
            raise UserError(message, hint=hint)


def is_private(address: str) -> bool:
    """Whether what is sent to a Dask address is encrypted, or stays on this computer."""
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if parts.scheme in ("tls", "wss", "inproc") or parts.hostname == "localhost":
            return True
        return ip_address(parts.hostname or "").is_loopback
    except ValueError:
        return False
