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
"""One operand and its comma. A `,` or `;` within quotes, or a `,` in a table, does not end it."""
_LOCATION = re.compile(r';@loc "(?P<file>(?:[^"]|"")*)", (?P<line>\d{1,9})\s*')


class Token(NamedTuple):
    """A piece of a line, with its offset in the source."""

    text: str
    source: Source
    start: int

    @property
    def span(self) -> Span:
        return Span(self.source, self.start, self.start + len(self.text))

    def part(self, first: int, last: int | None = None) -> "Token":
        """A slice of the token, without the blanks around it."""
        text = self.text[first:last]
        return Token(text.strip(), self.source, self.start + first + len(text) - len(text.lstrip()))


class PsmStatement(NamedTuple):
    """One line that has a label, a mnemonic, or both."""

    label: Token | None
    mnemonic: Token | None
    operands: list[Token]
    origin: Origin
    keyword: str = ""
    """The mnemonic in upper case."""
    has_names: bool = False
    """Whether the line has a `;@names` comment, with the compiler's debug names."""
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
        """The statements of a source, with those of each include in its place.

        `within` are the files that include this one. With a `prefix`, only the lines that begin
        with it are read, from there on.
        """
        self.sources[source.path] = source
        following = 0
        located: Origin | None = None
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
        """If `line` is an INCLUDE without the prefix, the included file's prefixed statements."""
        statement = _statement(line, source, start, Origin(source.name, 0))
        if statement is None or statement.keyword != "INCLUDE":
            return
        if included := self._included(statement, (*within, source)):
            yield from self.statements(included, (*within, source), prefix)

    def _included(self, statement: PsmStatement, within: tuple[Source, ...]) -> Source | None:
        """The file that an INCLUDE names; None after an error, which is collected."""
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
    """The statement on the line that begins at offset `start`; None if the line has none."""
    line = line.replace("\ufeff", " ").replace("\x1a", " ")  # a byte order mark, and DOS's Ctrl-Z
    head = _HEAD.match(line)
    assert head
    label = Token(head["label"], source, start + head.start("label")) if head["label"] else None
    if not head["mnemonic"]:
        return PsmStatement(label, None, [], origin) if label else None
    mnemonic = Token(head["mnemonic"], source, start + head.start("mnemonic"))
    keyword = mnemonic.text.upper()
    operands = _operands(Token(line, source, start), head.end(), keyword == "STRING")
    return PsmStatement(label, mnemonic, operands, origin, keyword, MARKER in line)


def _operands(line: Token, position: int, has_string: bool) -> list[Token]:
    """The operands from `position` to the comment. A STRING's text runs to the last quote."""
    operands: list[Token] = []
    while part := _OPERAND.match(line.text, position):
        first, text = part.start("text"), part["text"].rstrip()
        if has_string and text.startswith('"'):
            end = line.text.rindex('"') + 1
            text = line.text[first:end] + line.text[end:].partition(";")[0].rstrip()
            operands.append(Token(text, line.source, line.start + first))
            break
        if text or part["comma"] or operands:
            operands.append(Token(text, line.source, line.start + first))
        if not part["comma"]:
            break
        position = part.end()
    if len(operands) > 1 and not operands[-1].text:  # Xilinx's assemblers take a trailing comma
        operands.pop()
    return operands


def _as_windows_finds(including: Path | None, name: str) -> Path:
    """The path of an included file, found as on Windows, where Xilinx's assemblers run.

    The name is relative to the including file, has either slash, and may be in any letter case that
    is unique.
    """
    written = Path(name.replace("\\", "/"))
    if written.anchor:
        path, parts = Path(written.anchor), written.parts[1:]
    else:
        path = including.parent if including else Path()
        parts = written.parts
    for part in parts:
        if not os.path.exists(path / part) and os.path.isdir(path) and os.access(path, os.R_OK):
            alike = [entry for entry in os.listdir(path) if entry.lower() == part.lower()]
            part = alike[0] if len(alike) == 1 else part
        path /= part
    return path
