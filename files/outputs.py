"""The one rule for every file that ucurve writes: nothing of the user's is lost.

What happens depends on the file that has the output's name already:

- one that this command reads is never written;
- one that would not change is not touched;
- one that is as ucurve wrote it is replaced;
- one that ucurve wrote and someone edited, or that it may have written, gets a backup,
  `NAME.1.bak`;
- any other stops the command.

To tell these cases apart, ucurve records the digest of each file that it writes. A build folder has
the digests in its manifest (`build_folder/transactions.py`). For a single output file, the digest
is in the *record*, a hidden file `.ucurve-outputs` in the same folder.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager, suppress
from enum import Enum, auto
from itertools import count
from pathlib import Path
from typing import IO, NamedTuple

import msgspec

from ..diagnostics import UserError
from .writing import (
    explaining_failure,
    has_content,
    locked,
    move_into_place,
    temporary_beside,
    write_atomically,
)

RECORD = ".ucurve-outputs"
_HEAD_BYTES = 4096
_EMPTY = hashlib.sha256().hexdigest()

Notify = Callable[[str], None]
"""A function that passes a notice on to the user."""


class Disposal(Enum):
    """What happens to the file that has an output's name."""

    LEAVE = auto()
    WRITE = auto()
    BACK_UP = auto()
    """Keep the old file under another name, and then write."""
    REFUSE = auto()


def action_for(found: str | None, new: str, recorded: str | None, is_same_kind: bool) -> Disposal:
    """Apply the module's rule to the digests of the existing file, the output and the last write.

    `is_same_kind` says that the existing file looks like the output, so that a run which left no
    record may have written it.
    """
    if found == new:
        return Disposal.LEAVE
    if found in (None, _EMPTY, recorded):
        return Disposal.WRITE
    if recorded is not None or is_same_kind:
        return Disposal.BACK_UP
    return Disposal.REFUSE


class OutputKind(NamedTuple):
    """A kind of output file: what messages call it, and how to recognise one."""

    noun: str
    signature: bytes
    """A pattern that is found near the start of every such file."""
    hint: str
    """How to choose another name."""

    def matches(self, path: Path) -> bool:
        with path.open("rb") as stream:
            return re.search(self.signature, stream.read(_HEAD_BYTES)) is not None


class _RecordedFile(msgspec.Struct):
    """What the hidden record says of one file that ucurve wrote."""

    kind: str
    sha256: str


def log_notice(notice: str) -> None:
    """Log a notice, for a workflow whose result has no warnings.

    Python prints it to standard error, unless the caller has configured logging.
    """
    from logging import getLogger

    getLogger("ucurve").warning(notice)


class OutputFile:
    """One file that a command will write.

    The constructor refuses a file that may not be replaced. Call it before the work starts, so that
    the refusal comes at once.
    """

    def __init__(
        self, path: Path, kind: OutputKind, inputs: Iterable[Path] = (), notify: Notify = log_notice
    ) -> None:
        self.path = path
        self._resolved = Path(os.path.realpath(path))
        self._kind = kind
        self._notify = notify
        if any(is_same_file(path, each) for each in inputs):
            raise UserError(f"{path} is being read by this command", hint=kind.hint)
        with explaining_failure(path):
            if self._resolved.exists() and not self._resolved.is_file():
                raise UserError(f"cannot write {path}: it is not a plain file", hint=kind.hint)
            if self._is_foreign():
                raise self._refusal()

    def write(self, content: bytes | bytearray, makes_folder: bool = False) -> None:
        with explaining_failure(self.path):
            if has_content(self._resolved, content) and self._recorded() == digest(content):
                return
            if makes_folder:
                self._resolved.parent.mkdir(parents=True, exist_ok=True)
        with self.open() as stream:
            stream.write(content)

    @contextmanager
    def open(self) -> Generator[IO[bytes]]:
        """Give a stream for the content. The file changes only if the block ends normally."""
        with explaining_failure(self.path), temporary_beside(self._resolved) as temporary:
            with temporary.open("xb") as stream:
                yield stream
            self.take(temporary)

    def take(self, temporary: Path) -> None:
        """Move a finished temporary file into the output's place."""
        resolved = self._resolved
        with explaining_failure(self.path):
            new = digest_of(temporary)
            assert new
            with locked(resolved.parent):
                found = digest_of(resolved)
                is_same_kind = found is not None and self._kind.matches(resolved)
                action = action_for(found, new, self._recorded(), is_same_kind)
                if action is Disposal.REFUSE:
                    raise self._refusal()
                if action is Disposal.BACK_UP:
                    self._back_up()
                if action is Disposal.LEAVE:
                    temporary.unlink()
                else:
                    move_into_place(temporary, resolved)
                self._record(new)

    def remove(self) -> None:
        """Delete an earlier output that would mislead beside the new ones. An edit is backed up."""
        with explaining_failure(self.path), locked(self._resolved.parent):
            if not self._resolved.exists():
                return
            if digest_of(self._resolved) != self._recorded():
                self._back_up()
            self._resolved.unlink()

    def _is_foreign(self) -> bool:
        """Whether a file that is not empty has the name, and nothing says that ucurve wrote it."""
        if not self._resolved.exists() or not self._resolved.stat().st_size:
            return False
        return self._recorded() is None and not self._kind.matches(self._resolved)

    def _refusal(self) -> UserError:
        message = f"{self.path} is there already, and is no {self._kind.noun} that ucurve wrote"
        return UserError(message, hint=f"move that away, or {self._kind.hint}")

    def _back_up(self) -> None:
        backup = backup_name(self._resolved)
        if not backup.exists():
            with temporary_beside(backup) as temporary:
                shutil.copy2(self._resolved, temporary)
                move_into_place(temporary, backup)
        shown = backup if self.path.is_symlink() else self.path.with_name(backup.name)
        self._notify(backup_notice(self.path, shown))

    def _recorded(self) -> str | None:
        """The digest that the file had when ucurve last wrote it as this kind of output."""
        written = _read_record(self._resolved.parent).get(_key(self._resolved.name))
        if written and written.kind == self._kind.noun:
            return written.sha256
        return None

    def _record(self, sha256: str) -> None:
        """Enter the file's digest in the folder's record, and drop the files that are gone."""
        folder = self._resolved.parent
        present = set(map(_key, os.listdir(folder)))
        record = {name: each for name, each in _read_record(folder).items() if name in present}
        record[_key(self._resolved.name)] = _RecordedFile(self._kind.noun, sha256)
        text = msgspec.json.format(msgspec.json.encode(record, order="sorted")) + b"\n"
        # In a shared folder the record may belong to another user. Without an entry there, the next
        # write merely makes a needless backup.
        with suppress(PermissionError):
            write_atomically(folder / RECORD, text)


def update_file(path: Path, updated: Callable[[], bytes]) -> None:
    """Update a file that commands add to, such as a schedule file.

    `updated` reads the file, refuses one of another kind, and gives the whole new content. It runs
    under the lock, so that two commands at once lose none of each other's additions.
    """
    resolved = Path(os.path.realpath(path))
    with explaining_failure(path), locked(resolved.parent):
        write_atomically(resolved, updated())


def require_outside(folder: Path | None, path: Path, secrets: Sequence[str], hint: str) -> None:
    """Refuse an output that depends on a given secret, if it lies in the build folder."""
    if not secrets or folder is None:
        return
    resolved = Path(os.path.realpath(path))
    if any(is_same_file(place, folder) for place in (resolved, *resolved.parents)):
        message = f"{path} would betray `{secrets[0]}`, and is in the build folder"
        raise UserError(message, hint=hint)


def backup_name(path: Path) -> Path:
    """The first `NAME.N.bak` that is free, or that has the content of `path` already."""
    content = digest_of(path)
    names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    return next(name for name in names if not os.path.lexists(name) or digest_of(name) == content)


def backup_notice(path: Path, backup: Path) -> str:
    return f"{path} was edited, or ucurve has no record of it; it is kept as {backup}"


def recorded_digests(folder: Path) -> dict[str, str]:
    """The digests of the single files that ucurve wrote in a folder, by name."""
    return {name: written.sha256 for name, written in _read_record(folder).items()}


def is_same_file(one: Path, other: Path) -> bool:
    """Whether two paths lead to one file, also through links. False if either is missing."""
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


def digest(content: bytes | bytearray) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_of(path: Path) -> str | None:
    """The SHA-256 of a file's content, or None if there is no such file."""
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _read_record(folder: Path) -> dict[str, _RecordedFile]:
    """The record of a folder's single outputs, by file name.

    An unreadable record counts as empty. No file then counts as unedited, which is the safe side.
    """
    try:
        return msgspec.json.decode((folder / RECORD).read_bytes(), type=dict[str, _RecordedFile])
    except (OSError, msgspec.DecodeError):
        return {}


def _key(name: str) -> str:
    """A file's key in the record. Bytes that are not UTF-8 are escaped: JSON cannot hold them."""
    return name.encode(errors="backslashreplace").decode()
