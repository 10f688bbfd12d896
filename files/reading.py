"""Reading text files as people really save them."""

import io
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import IO, AnyStr, TextIO

from ..diagnostics import Source, Span, UserError, limits

Overlay = Mapping[str, str]
"""Texts that stand in for files, by POSIX path: an editor's unsaved buffers, or the copies that a
sweep sends to another computer."""
NO_OVERLAY: Overlay = MappingProxyType({})


def open_text(path: Path, limit: int, wanted_at: Span | None = None) -> TextIO:
    """Open a text file in UTF-8, UTF-16 or UTF-32, with any line ends.

    Bytes that are not UTF-8, such as a comment in Latin-1, become surrogates, so that a copy of the
    text has the same bytes again.
    """
    try:
        if path.stat().st_size > limit:
            raise _too_large(path, limit, wanted_at)
        stream = path.open("rb")
        encoding = json.detect_encoding(stream.peek(4)[:4])
    except (OSError, ValueError) as error:
        raise _unreadable(path, error, wanted_at) from None
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return io.TextIOWrapper(stream, encoding, errors)


def read_source(
    path: Path,
    limit: int = limits.SOURCE_BYTES,
    wanted_at: Span | None = None,
    overlay: Overlay = NO_OVERLAY,
) -> Source:
    """The whole text of a file. An error points at `wanted_at`, the place that names the file."""
    if path.as_posix() in overlay:
        return Source(str(path), overlay[path.as_posix()], path)
    with open_text(path, limit, wanted_at) as stream:
        text = "".join(_pieces(stream, limit))  # a pipe has no size to ask for
    if len(text) > limit:
        raise _too_large(path, limit, wanted_at)
    return Source(str(path), text.removesuffix("\x1a"), path)  # DOS editors end with Ctrl-Z


def read_bytes(path: Path, limit: int) -> bytes:
    """The content of a file of at most `limit` bytes."""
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
    """Read a stream in pieces, until it ends or has passed `limit`.

    A single `read` of that size would reserve all its memory at once.
    """
    for _ in range(limit // limits.MEGABYTE + 1):
        if not (piece := stream.read(limits.MEGABYTE)):
            return
        yield piece


def _unreadable(path: Path, error: Exception, wanted_at: Span | None) -> UserError:
    reason = getattr(error, "strerror", None) or str(error)
    return UserError(f"cannot read {path}: {reason}", wanted_at, "check the path")


def _too_large(path: Path, limit: int, wanted_at: Span | None) -> UserError:
    return UserError(
        f"{path} is larger than the limit of {limit // limits.MEGABYTE} MB",
        wanted_at,
        "check that it is the right file, or split it",
    )
