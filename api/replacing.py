"""Writes a single file whole or not at all, and only if it would change."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from ..diagnostics import UserError


def holds(path: Path, content: bytes | bytearray) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def replace_file(path: Path, content: bytes | bytearray, makes_folder: bool = False) -> None:
    with suppress(OSError):  # the attempt to write says what is wrong
        if holds(path, content):
            return
    with replacing(path, makes_folder) as stream:
        stream.write(content)


@contextmanager
def replacing(path: Path, makes_folder: bool = False) -> Iterator[IO[bytes]]:
    """For content that comes bit by bit. The file changes only if the block ends normally."""
    try:
        final = Path(os.path.realpath(path))
        if final.exists() and not final.is_file():
            reason = "Is a directory" if final.is_dir() else "Not a regular file"
            raise OSError(0, reason)
        if makes_folder:
            final.parent.mkdir(parents=True, exist_ok=True)
        draft = final.with_name(f".ucurve-{os.urandom(6).hex()}")
        stream = draft.open("xb")
        try:
            with stream:
                yield stream
            if final.exists():
                shutil.copymode(final, draft)
            os.replace(draft, final)
        finally:
            draft.unlink(missing_ok=True)
    except BrokenPipeError:
        raise  # of what the block printed
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}", hint="check its folder") from None
