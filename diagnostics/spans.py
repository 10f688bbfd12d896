"""Texts, and places in them."""

from __future__ import annotations

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path


@dataclass(frozen=True, eq=False)
class Source:
    """A text with `\\n` line ends. `first_line` numbers an excerpt of a file that is streamed."""

    name: str
    text: str
    path: Path | None = None
    first_line: int = 1

    @cached_property
    def line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.text))]

    def line_text(self, line: int) -> str:
        """The line of that number, without its end; empty if the text has no such line."""
        index = line - self.first_line
        if not 0 <= index < len(self.line_starts):
            return ""
        start = self.line_starts[index]
        end = self.text.find("\n", start)
        return self.text[start : end if end >= 0 else None]

    def whole(self) -> Span:
        return Span(self, 0, len(self.text))


@dataclass(frozen=True, slots=True)
class Span:
    """The characters of a source from `start` up to `end`. Lines and columns count from 1."""

    source: Source
    start: int
    end: int

    @property
    def line(self) -> int:
        return bisect_right(self.source.line_starts, self.start) - 1 + self.source.first_line

    @property
    def column(self) -> int:
        return self.start - self.source.line_starts[self.line - self.source.first_line] + 1

    @property
    def text(self) -> str:
        return self.source.text[self.start : self.end]

    @property
    def one_line(self) -> str:
        """The span's text, with one blank for each run of white space."""
        return " ".join(self.text.split())

    @property
    def comment(self) -> str:
        """The words of the `#` comment on the span's last line."""
        return self.after(400).partition("\n")[0].partition("#")[2].strip()

    def before(self, count: int) -> str:
        """Up to `count` characters of the text before the span."""
        return self.source.text[max(0, self.start - count) : self.start]

    def after(self, count: int) -> str:
        return self.source.text[self.end : self.end + count]

    def to(self, last: Span) -> Span:
        """The span from the start of this one to the end of `last`."""
        return Span(self.source, self.start, last.end)

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


def printable(text: str) -> str:
    """Users' text without the characters that would steer a terminal or end a comment."""
    if text.isprintable():
        return text
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    if character.isprintable():
        return character
    return " " if character.isspace() else "?"
