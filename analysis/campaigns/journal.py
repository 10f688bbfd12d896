"""Saves how far a campaign has come, so that an interrupted one can resume.

The journal is a single record: the number of finished chunks, and their merged result, the *total*.
Each save replaces the whole file, so the file does not grow by a line for each chunk.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from ...files.writing import write_atomically

Total = TypeVar("Total")

FORMAT = 1
_SIGNATURE = re.compile(rb'\{"format": ?\d+, ?"campaign":')
"""The start of every journal. A file that starts otherwise is not ours to replace."""


class _Record(msgspec.Struct):
    format: int
    campaign: str
    done: int
    total: msgspec.Raw


@dataclass
class Journal(Generic[Total]):
    """The file from which an interrupted campaign resumes.

    A problem with the file is only a warning. A file that ucurve did not write is never changed.
    """

    path: Path
    campaign: str
    """The campaign's identity, which differs for any two that could give different results."""
    kind: type[Total]
    """The type of the total, for decoding it."""
    warn: Callable[[str], None]
    _is_writable: bool = True

    def read(self) -> tuple[int, Total] | None:
        """The number of finished chunks and their total, or None if there is nothing to resume."""
        if self._is_foreign():
            return None
        try:
            record = msgspec.json.decode(self.path.read_bytes(), type=_Record)
            if (record.format, record.campaign) == (FORMAT, self.campaign) and record.done >= 0:
                return record.done, msgspec.json.decode(record.total, type=self.kind)
            problem = "belongs to another campaign"
        except (FileNotFoundError, NotADirectoryError):
            return None
        except (OSError, ValueError, msgspec.DecodeError):
            problem = "cannot be read"
        self.warn(f"{self.path} {problem}; starting from the beginning")
        return None

    def write(self, done: int, total: Total) -> None:
        """Saves the progress. If the file cannot be written, the campaign goes on without it."""
        if self._is_foreign():
            self._warn_unwritable("a file that ucurve did not write has that name")
            return
        record = _Record(FORMAT, self.campaign, done, msgspec.Raw(msgspec.json.encode(total)))
        try:
            self.path.parent.mkdir(exist_ok=True)
            write_atomically(self.path, msgspec.json.encode(record) + b"\n")
        except OSError as error:
            self._warn_unwritable(error.strerror)

    def discard(self) -> None:
        if not self._is_foreign():
            with suppress(OSError):
                self.path.unlink()

    def _is_foreign(self) -> bool:
        """Whether a file is at the journal's path that is not a journal."""
        try:
            content = self.path.read_bytes()
        except OSError:
            return False
        return bool(content) and not _SIGNATURE.match(content)

    def _warn_unwritable(self, reason: str | None) -> None:
        if self._is_writable:
            self.warn(f"cannot write {self.path} ({reason}), so this cannot be resumed")
        self._is_writable = False
