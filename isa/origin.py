"""The source line behind a word."""

from typing import NamedTuple

from ..diagnostics import printable


class Origin(NamedTuple):
    """A line of a source file."""

    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


def quoted(text: str) -> str:
    """Text as a string of assembly, in which a quote is doubled."""
    return '"' + printable(text).replace('"', '""') + '"'
