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

    The operating system holds the lock, so the lock is released even if its process is killed.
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
    """Turn an `OSError` in the block into a `UserError` about writing `path`."""
    try:
        yield
    except BrokenPipeError:
        raise  # the block printed to a closed pipe, which says nothing about `path`
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}", hint=hint) from None


@contextmanager
def temporary_beside(path: Path) -> Generator[Path]:
    """Give an unused name in the folder of `path`, and delete a file that is left under it.

    A rename is atomic only within one file system, so a new file must start beside its destination.
    """
    temporary = path.with_name(f".ucurve-{os.urandom(6).hex()}")
    try:
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


def move_into_place(temporary: Path, path: Path) -> None:
    """Replace `path` by a finished file, atomically. The old file's permissions stay."""
    if path.is_file():
        shutil.copymode(path, temporary)
    os.replace(temporary, path)


def write_atomically(path: Path, content: bytes) -> None:
    """Write a file so that a reader sees either its old content or all of the new.

    A file that would not change is not touched.
    """
    if has_content(path, content):
        return
    with temporary_beside(path) as temporary:
        temporary.write_bytes(content)
        move_into_place(temporary, path)


def has_content(path: Path, content: bytes | bytearray) -> bool:
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content
