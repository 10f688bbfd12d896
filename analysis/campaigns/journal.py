"""How far a campaign has come. It is one record, replaced whole, so its size stays the same."""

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


class _Record(msgspec.Struct):
    format: int
    campaign: str
    done: int
    total: msgspec.Raw


@dataclass
class Journal(Generic[Total]):
    path: Path
    campaign: str
    """Differs for any two campaigns that could give different results."""
    kind: type[Total]
    warn: Callable[[str], None]
    _is_writable: bool = True

    def read(self) -> tuple[int, Total] | None:
        """The number of chunks that are done, and their total."""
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
        """A journal that cannot be written is no reason to give up the campaign."""
        if self._is_foreign():
            self._do_without("a file that ucurve did not write has that name")
            return
        record = _Record(FORMAT, self.campaign, done, msgspec.Raw(msgspec.json.encode(total)))
        try:
            self.path.parent.mkdir(exist_ok=True)
            write_atomically(self.path, msgspec.json.encode(record) + b"\n")
        except OSError as error:
            self._do_without(error.strerror)

    def discard(self) -> None:
        if not self._is_foreign():
            with suppress(OSError):
                self.path.unlink()

    def _is_foreign(self) -> bool:
        try:
            content = self.path.read_bytes()
        except OSError:
            return False
        return bool(content) and not _SIGNATURE.match(content)

    def _do_without(self, reason: str | None) -> None:
        if self._is_writable:
            self.warn(f"cannot write {self.path} ({reason}), so this cannot be resumed")
        self._is_writable = False
