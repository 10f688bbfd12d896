"""Writing a file whole or not at all, and one process at a time.

Whether a file may be written at all is decided in `outputs.py`.
"""

import os
import shutil
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..diagnostics.errors import UserError

LOCK = ".ucurve-lock"


@contextmanager
def locked(folder: Path, name: str = LOCK) -> Generator[None]:
    """Wait until no other process or thread writes in `folder`, which is made if it is missing.

    The operating system holds the lock, so it ends with its process, however that ends.
    """
    from filelock import FileLock

    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / name):
        try:
            yield
        finally:
            # A process that waits for the deleted file sees that it is gone, and makes another.
            # Windows deletes no open file; there the library does it afterwards.
            with suppress(OSError):
                (folder / name).unlink()


@contextmanager
def explaining_failure(path: Path, hint: str = "check its folder") -> Generator[None]:
    """Turns an `OSError` into a message about the writing of `path`."""
    try:
        yield
    except BrokenPipeError:
        raise  # it comes from what the block printed
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}", hint=hint) from None


@contextmanager
def draft_beside(path: Path) -> Generator[Path]:
    """A free name in the same folder, for `move_into_place`. What is left there is deleted."""
    draft = path.with_name(f".ucurve-{os.urandom(6).hex()}")
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def move_into_place(draft: Path, path: Path) -> None:
    """A reader sees the old file or the new one. The old one's permissions stay."""
    if path.is_file():
        shutil.copymode(path, draft)
    os.replace(draft, path)


def write_atomically(path: Path, content: bytes) -> None:
    """A file that would not change is not touched."""
    if holds(path, content):
        return
    with draft_beside(path) as draft:
        draft.write_bytes(content)
        move_into_place(draft, path)


def holds(path: Path, content: bytes | bytearray) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
