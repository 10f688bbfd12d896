"""The source line behind a word."""

from typing import NamedTuple

from ..diagnostics import printable


class Origin(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def quoted(text: str) -> str:
    return '"' + printable(text).replace('"', '""') + '"'
