"""Reading text files as people really save them."""

import codecs
import io
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, AnyStr, TextIO

from . import limits
from .errors import UserError
from .spans import Source, Span

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_read = ContextVar[tuple[Path, ...] | None]("read", default=None)
_copies = ContextVar[Mapping[str, str] | None]("copies", default=None)


@contextmanager
def noting_reads() -> Generator[None]:
    """Within it, `files_read` tells which text files have been opened."""
    outer = _read.set(())
    try:
        yield
    finally:
        _read.reset(outer)


def files_read() -> tuple[Path, ...]:
    paths = _read.get()
    assert paths is not None, "only within `noting_reads`"
    return paths


@contextmanager
def reading_copies(texts: Mapping[str, str]) -> Generator[None]:
    """Within it, `read_source` finds these texts under their POSIX paths, whatever the disk has."""
    outer = _copies.set(texts)
    try:
        yield
    finally:
        _copies.reset(outer)


def open_text(path: Path, limit: int, wanted_at: Span | None = None) -> TextIO:
    """Open a file for reading, with `\\n` line ends. Bytes that are not UTF-8 survive a copy."""
    try:
        if path.stat().st_size > limit:
            raise _too_large(path, limit, wanted_at)
        stream = path.open("rb")
        head = stream.peek(4)[:4]
    except (OSError, ValueError) as error:
        raise _unreadable(path, error, wanted_at) from None
    if (paths := _read.get()) is not None and path not in paths:
        _read.set((*paths, path))
    encoding = _encoding(head)
    errors = "surrogateescape" if encoding == "utf-8-sig" else "replace"
    return io.TextIOWrapper(stream, encoding, errors)


def read_source(
    path: Path, limit: int = limits.SOURCE_BYTES, wanted_at: Span | None = None
) -> Source:
    if (copies := _copies.get()) and path.as_posix() in copies:
        return Source(str(path), copies[path.as_posix()], path)
    with open_text(path, limit, wanted_at) as stream:
        text = "".join(_pieces(stream, limit))  # a pipe has no size to ask for
    if len(text) > limit:
        raise _too_large(path, limit, wanted_at)
    return Source(str(path), text.removesuffix("\x1a"), path)  # DOS editors end with Ctrl-Z


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if path.stat().st_size > limit:
            raise _too_large(path, limit, None)
        with path.open("rb") as stream:
            data = b"".join(_pieces(stream, limit))
    except (OSError, ValueError) as error:
        raise _unreadable(path, error, None) from None
    if len(data) > limit:
        raise _too_large(path, limit, None)
    return data


def _pieces(stream: IO[AnyStr], limit: int) -> Iterator[AnyStr]:
    """Up to a little past the limit. One `read` of that size would reserve it all at once."""
    for _ in range(limit // limits.MEGABYTE + 1):
        if not (piece := stream.read(limits.MEGABYTE)):
            return
        yield piece


def _encoding(head: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return encoding
    match [byte == 0 for byte in head]:
        case [False, True, False, True]:
            return "utf-16-le"
        case [True, False, True, False]:
            return "utf-16-be"
        case _:
            return "utf-8-sig"


def _unreadable(path: Path, error: Exception, wanted_at: Span | None) -> UserError:
    reason = getattr(error, "strerror", None) or str(error)
    return UserError(f"cannot read {path}: {reason}", wanted_at, "check the path")


def _too_large(path: Path, limit: int, wanted_at: Span | None) -> UserError:
    return UserError(
        f"{path} is larger than the limit of {limit // limits.MEGABYTE} MB",
        wanted_at,
        "check that it is the right file, or split it",
    )
