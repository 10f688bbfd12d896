"""The one rule for every file that ucurve writes: nothing of the user's is lost.

What happens depends on the file that has the output's name already:

- one that this command reads is never written;
- one that would not change is not touched;
- one that is as ucurve wrote it is replaced;
- one that ucurve wrote and someone edited, or that it may have written, is kept as `NAME.1.bak`;
- any other stops the command.

Digests tell which it is. A build folder lists its own (see `transactions.py`), and those of single
files are in a hidden file beside them.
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
    draft_beside,
    explaining_failure,
    holds,
    locked,
    move_into_place,
    write_atomically,
)

RECORD = ".ucurve-outputs"
_HEAD_BYTES = 4096
_EMPTY = hashlib.sha256().hexdigest()

Notify = Callable[[str], None]


class Disposal(Enum):
    LEAVE = auto()
    WRITE = auto()
    BACK_UP = auto()
    """Keep the old file under another name, and then write."""
    REFUSE = auto()


def action_for(found: str | None, new: str, recorded: str | None, is_alike: bool) -> Disposal:
    """The rule, on the digests of the file that is there, the output, and what was last written.

    `is_alike` says that the file is of the output's kind, so that a run which left no record may
    have written it.
    """
    if found == new:
        return Disposal.LEAVE
    if found in (None, _EMPTY, recorded):
        return Disposal.WRITE
    if recorded is not None or is_alike:
        return Disposal.BACK_UP
    return Disposal.REFUSE


class OutputKind(NamedTuple):
    """A kind of output."""

    noun: str
    signature: bytes
    """A pattern that is found near the start of every such file."""
    hint: str
    """How to choose another name."""

    def matches(self, path: Path) -> bool:
        with path.open("rb") as stream:
            return re.search(self.signature, stream.read(_HEAD_BYTES)) is not None


class _Written(msgspec.Struct):
    kind: str
    sha256: str


def log_notice(notice: str) -> None:
    """For a workflow whose result has no warnings. Python prints this to standard error."""
    from logging import getLogger

    getLogger("ucurve").warning(notice)


class OutputFile:
    """One file to write. Make it before the work starts, so that a refusal comes at once."""

    def __init__(
        self, path: Path, kind: OutputKind, inputs: Iterable[Path] = (), notify: Notify = log_notice
    ) -> None:
        self.path = path
        self._final = Path(os.path.realpath(path))
        self._kind = kind
        self._notify = notify
        if any(is_same_file(path, each) for each in inputs):
            raise UserError(f"{path} is being read by this command", hint=kind.hint)
        with explaining_failure(path):
            if self._final.exists() and not self._final.is_file():
                raise UserError(f"cannot write {path}: it is not a plain file", hint=kind.hint)
            if self._is_foreign():
                raise self._refusal()

    def write(self, content: bytes | bytearray, makes_folder: bool = False) -> None:
        with explaining_failure(self.path):
            if holds(self._final, content) and self._recorded() == digest(content):
                return
            if makes_folder:
                self._final.parent.mkdir(parents=True, exist_ok=True)
        with self.open() as stream:
            stream.write(content)

    @contextmanager
    def open(self) -> Generator[IO[bytes]]:
        """For content that comes bit by bit. The file changes only if the block ends normally."""
        with explaining_failure(self.path), draft_beside(self._final) as draft:
            with draft.open("xb") as stream:
                yield stream
            self.take(draft)

    def take(self, draft: Path) -> None:
        """Give the output the content of a finished file, which is used up."""
        final = self._final
        with explaining_failure(self.path):
            new = digest_of(draft)
            assert new
            with locked(final.parent):
                found = digest_of(final)
                is_alike = found is not None and self._kind.matches(final)
                action = action_for(found, new, self._recorded(), is_alike)
                if action is Disposal.REFUSE:
                    raise self._refusal()
                if action is Disposal.BACK_UP:
                    self._back_up()
                if action is Disposal.LEAVE:
                    draft.unlink()
                else:
                    move_into_place(draft, final)
                self._record(new)

    def remove(self) -> None:
        """For an earlier output that would mislead beside the new ones."""
        with explaining_failure(self.path), locked(self._final.parent):
            if not self._final.exists():
                return
            if digest_of(self._final) != self._recorded():
                self._back_up()
            self._final.unlink()

    def _is_foreign(self) -> bool:
        if not self._final.exists() or not self._final.stat().st_size:
            return False
        return self._recorded() is None and not self._kind.matches(self._final)

    def _refusal(self) -> UserError:
        message = f"{self.path} is there already, and is no {self._kind.noun} that ucurve wrote"
        return UserError(message, hint=f"move that away, or {self._kind.hint}")

    def _back_up(self) -> None:
        backup = backup_name(self._final)
        if not backup.exists():
            with draft_beside(backup) as draft:
                shutil.copy2(self._final, draft)
                move_into_place(draft, backup)
        shown = backup if self.path.is_symlink() else self.path.with_name(backup.name)
        self._notify(backup_notice(self.path, shown))

    def _recorded(self) -> str | None:
        written = _read_record(self._final.parent).get(_key(self._final.name))
        if written and written.kind == self._kind.noun:
            return written.sha256
        return None

    def _record(self, sha256: str) -> None:
        folder = self._final.parent
        present = set(map(_key, os.listdir(folder)))
        record = {name: each for name, each in _read_record(folder).items() if name in present}
        record[_key(self._final.name)] = _Written(self._kind.noun, sha256)
        text = msgspec.json.format(msgspec.json.encode(record, order="sorted")) + b"\n"
        # In a shared folder the record may be another user's. That only costs a backup.
        with suppress(PermissionError):
            write_atomically(folder / RECORD, text)


def update_file(path: Path, updated: Callable[[], bytes]) -> None:
    """For a file that is there to be added to, as a schedule file is.

    `updated` reads the file, refuses one of another kind, and gives the whole new content. It runs
    under the lock, so that two commands at once lose none of each other's additions.
    """
    final = Path(os.path.realpath(path))
    with explaining_failure(path), locked(final.parent):
        write_atomically(final, updated())


def require_outside(folder: Path | None, path: Path, secrets: Sequence[str], hint: str) -> None:
    """Refuse an output that depends on a given secret, if it lies in the build folder."""
    if not secrets or folder is None:
        return
    final = Path(os.path.realpath(path))
    if any(is_same_file(place, folder) for place in (final, *final.parents)):
        message = f"{path} would betray `{secrets[0]}`, and is in the build folder"
        raise UserError(message, hint=hint)


def backup_name(path: Path) -> Path:
    """The first `NAME.N.bak` that is free, or that has this content already."""
    content = digest_of(path)
    names = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    return next(name for name in names if not os.path.lexists(name) or digest_of(name) == content)


def backup_notice(path: Path, backup: Path) -> str:
    return f"{path} was edited, or ucurve has no record of it; it is kept as {backup}"


def recorded_digests(folder: Path) -> dict[str, str]:
    """The digests of the single files that ucurve wrote in a folder, by name."""
    return {name: written.sha256 for name, written in _read_record(folder).items()}


def is_same_file(one: Path, other: Path) -> bool:
    """Through links and other spellings too. A file that is missing is no other file."""
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


def digest(content: bytes | bytearray) -> str:
    return hashlib.sha256(content).hexdigest()


def digest_of(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _read_record(folder: Path) -> dict[str, _Written]:
    """Without a readable record no file counts as unedited, which is the safe side."""
    try:
        return msgspec.json.decode((folder / RECORD).read_bytes(), type=dict[str, _Written])
    except (OSError, msgspec.DecodeError):
        return {}


def _key(name: str) -> str:
    """JSON cannot hold the bytes of a file name that are not UTF-8."""
    return name.encode(errors="backslashreplace").decode()
