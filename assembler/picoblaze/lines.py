"""Cuts PSM text into statements, and follows its includes.

A line is too simple to need a grammar, and loading a parser would take longer than assembling.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...diagnostics import Source, Span, UserError, limits
from ...files import read_source
from ...isa import Origin
from ...isa.names import MARKER
from ..problems import Problems

_HEAD = re.compile(r'\s*(?:(?P<label>[^\s:;",]+)\s*:)?\s*(?P<mnemonic>\w+@(?=\()|[^\s;]+)?')
_OPERAND = re.compile(
    r'\s*(?P<text>(?:"."(?!\s*[^\s,;])|"[^"]*"|\[[^\[\];]*\]|[^,;"\[]+|[^,;])*)(?P<comma>,)?'
)
_LOCATION = re.compile(r';@loc "(?P<file>(?:[^"]|"")*)", (?P<line>\d{1,9})\s*')


class Token(NamedTuple):
    text: str
    source: Source
    start: int

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.start + len(self.text))

    def part(self, first: int, last: int | None = None) -> "Token":
        """Without the blanks around it."""
        text = self.text[first:last]
        return Token(text.strip(), self.source, self.start + first + len(text) - len(text.lstrip()))


class PsmStatement(NamedTuple):
    label: Token | None
    mnemonic: Token | None
    operands: list[Token]
    origin: Origin
    keyword: str = ""
    """The mnemonic in upper case."""
    has_names: bool = False
    scope: str = ""
    """The last label so far that is not local. A label that begins with `.` belongs to it."""


class StatementReader:
    def __init__(self, problems: Problems) -> None:
        self.sources: dict[Path | None, Source] = {}
        self._problems = problems
        self._scope = "_"  # before the first label
        self._lines = 0

    def statements(
        self, source: Source, within: tuple[Source, ...] = (), prefix: str = ""
    ) -> Iterator[PsmStatement]:
        """With a prefix, only what follows it on the lines that begin with it."""
        self.sources[source.path] = source
        following, located = 0, None
        for number, line in enumerate(source.text.split("\n"), start=1):
            start, following = following, following + len(line) + 1
            if place := _LOCATION.fullmatch(line):
                located = Origin(place["file"].replace('""', '"'), int(place["line"]))
            if prefix:
                before, found, line = line.partition(prefix)
                if not found or before.strip():
                    yield from self._within_include(before, source, start, within, prefix)
                    continue
                start += len(before + prefix)
            statement = _statement(line, source, start, located or Origin(source.name, number))
            if not statement:
                continue
            if statement.label and not statement.label.text.startswith("."):
                self._scope = statement.label.text
            statement = statement._replace(scope=self._scope)
            if statement.keyword == "INCLUDE":
                yield statement._replace(mnemonic=None, operands=[], keyword="")
                if included := self._included(statement, (*within, source)):
                    yield from self.statements(included, (*within, source))
            else:
                yield statement

    def _within_include(
        self, line: str, source: Source, start: int, within: tuple[Source, ...], prefix: str
    ) -> Iterator[PsmStatement]:
        """The prefixed lines of a file that a plain line includes."""
        statement = _statement(line, source, start, Origin(source.name, 0))
        is_include = statement and statement.keyword == "INCLUDE"
        if statement and is_include and (included := self._included(statement, (*within, source))):
            yield from self.statements(included, (*within, source), prefix)

    def _included(self, statement: PsmStatement, within: tuple[Source, ...]) -> Source | None:
        assert statement.mnemonic
        name = statement.operands[0] if statement.operands else statement.mnemonic
        with self._problems.caught():
            if len(statement.operands) != 1 or not re.fullmatch('".+"', name.text):
                raise UserError("expected a file's name", name.span, 'write INCLUDE "file.psm"')
            path = _as_windows_finds(name.source.path, name.text[1:-1])
            source = self.sources.get(path) or read_source(path, wanted_at=name.span)
            if len(within) > limits.INCLUDE_DEPTH or source in within:
                message = f"includes are nested deeper than the limit of {limits.INCLUDE_DEPTH}"
                raise UserError(message, name.span, "check whether a file includes itself")
            self._lines += source.text.count("\n") + 1
            if self._lines <= limits.OPERATIONS:
                return source
        if self._lines > limits.OPERATIONS:
            message = f"the includes come to more than the limit of {limits.OPERATIONS:,} lines"
            raise UserError(message, name.span, "check for files that are included many times")
        return None


def _statement(line: str, source: Source, start: int, origin: Origin) -> PsmStatement | None:
    head = _HEAD.match(line := line.replace("\ufeff", " ").replace("\x1a", " "))
    assert head
    label = head["label"] and Token(head["label"], source, start + head.start("label")) or None
    if not head["mnemonic"]:
        return label and PsmStatement(label, None, [], origin)
    mnemonic = Token(head["mnemonic"], source, start + head.start("mnemonic"))
    operands: list[Token] = []
    position, keyword = head.end(), mnemonic.text.upper()
    while part := _OPERAND.match(line, position):
        first, text = part.start("text"), part["text"].rstrip()
        if keyword == "STRING" and text.startswith('"'):  # it runs to the last quote, come what may
            rest = line[(end := line.rindex('"') + 1) :].partition(";")[0].rstrip()
            text = line[first : end + len(rest)]
            operands.append(Token(text, source, start + first))
            break
        if text or part["comma"] or operands:
            operands.append(Token(text, source, start + first))
        if not part["comma"]:
            break
        position = part.end()
    if len(operands) > 1 and not operands[-1].text:  # Xilinx's assemblers take a trailing comma
        operands.pop()
    return PsmStatement(label, mnemonic, operands, origin, keyword, MARKER in line)


def _as_windows_finds(including: Path | None, name: str) -> Path:
    """Relative to the including file, with either slash, and in any letter case that is unique."""
    written = Path(name.replace("\\", "/"))
    path = Path(written.anchor) if written.anchor else including.parent if including else Path()
    for part in written.parts[bool(written.anchor) :]:
        if not os.path.exists(path / part) and os.path.isdir(path) and os.access(path, os.R_OK):
            alike = [entry for entry in os.listdir(path) if entry.lower() == part.lower()]
            part = alike[0] if len(alike) == 1 else part
        path /= part
    return path
