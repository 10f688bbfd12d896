"""Reads jobs from JSON Lines or CSV, a row at a time, so that a file of any length fits.

Job files come from spreadsheets, scripts and pasted text, so the reader finds the separator and the
header itself, and skips titles, comments and columns of remarks.
"""

import csv
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from ..diagnostics import Diagnostic, Source, Span, UserError, limits, plural
from ..files import StrPath, open_text
from .job import Cell, Given, Job
from .making import JobMaker

_REMARKS = {"", "#", "id", "name", "comment", "note", "notes", "description"}
"""The headings of columns that are for people, and are skipped."""
_SEPARATORS = ",;\t|"
_COMMENT = re.compile(r'\s*"?(#|//|```)')
_CELL_WITH_A_HASH = re.compile(r'\s*"?(#[A-Z/0]+[!?]?"?\s*([,;\t|]|$)|#+"?\s*[,;\t|])')
"""A first cell that starts with `#`, but starts no comment.

It is a spreadsheet's error, such as #N/A, or the heading of a column of row numbers.
"""
_VALUE = re.compile(r"[\w.+/]+(\[\d+\])?")
_LONGEST_LINE = 1 << 20
_STARTS_WITH_A_NUMBER = re.compile(r'\s*"?(0[xX][0-9a-fA-F]+|\d+)"?\s*([,;\t|]|$)')
_EXACT_IN_A_SPREADSHEET = 15
"""The most decimal digits that a spreadsheet keeps without rounding."""

_Row = tuple[list[Cell], Span]
"""The cells of one job, and the place of its line."""


def jobs_in(
    maker: JobMaker, file: StrPath | None, values: Mapping[str, Given] | None
) -> Iterable[Job]:
    """A job for each row of `file`, or a single job if there is no file. All share `values`."""
    shared = [(name, value, None) for name, value in (values or {}).items()]
    if file is None:
        return [maker.job(shared)]
    if os.path.isfile(file):  # a pipe can be read only once
        for _ in _read_jobs(Path(file), maker, shared):
            pass  # find a bad row now, and not after hours of simulation
    return _read_jobs(Path(file), maker, shared)


def _read_jobs(path: Path, maker: JobMaker, shared: Sequence[Cell]) -> Iterator[Job]:
    """The jobs of a file, each with the `shared` cells too. Errors quote no secret."""
    try:
        yield from _jobs(path, maker, shared)
    except UserError as error:
        error.diagnostics = [_masked(each, maker) for each in error.diagnostics]
        raise


def _masked(diagnostic: Diagnostic, maker: JobMaker) -> Diagnostic:
    """The diagnostic with stars for each value in its quoted line that may be secret."""
    if not diagnostic.span:
        return diagnostic
    line = diagnostic.span.source
    text = _VALUE.sub(lambda m: "*" * len(m[0]) if maker.hides(m[0]) else m[0], line.text)
    masked = Source(line.name, text, first_line=line.first_line)
    return replace(diagnostic, span=Span(masked, diagnostic.span.start, diagnostic.span.end))


def _jobs(path: Path, maker: JobMaker, shared: Sequence[Cell]) -> Iterator[Job]:
    lines = _lines(path)
    first = next((line for line in lines if not _is_empty_or_comment(line.text)), None)
    has_jobs = False
    if first:
        is_json = first.text.lstrip().startswith(("{", "["))
        read_rows = _json_rows if is_json else _csv_rows
        for cells, row in read_rows(chain([first], lines), maker):
            has_jobs = True
            yield maker.job([*shared, *cells], row)
    if not has_jobs:
        raise UserError(f"{path} has no jobs", hint="write a header row, then a row for each job")


def _lines(path: Path) -> Iterator[Source]:
    """Each line of a file as a source of its own, for errors to point into."""
    with open_text(path, limits.DATA_BYTES) as stream:
        for number, text in enumerate(iter(lambda: stream.readline(_LONGEST_LINE), ""), start=1):
            line = Source(str(path), text.rstrip("\n\x1a").lstrip("\ufeff"), first_line=number)
            if len(text) == _LONGEST_LINE:
                message = f"this line is longer than the limit of {_LONGEST_LINE:,} characters"
                raise UserError(message, Span(line, 0, 1), "write one job on each line")
            yield line


def _is_empty(text: str) -> bool:
    return not text.strip().strip(_SEPARATORS + '" ')


def _is_empty_or_comment(text: str) -> bool:
    return _is_empty(text) or (bool(_COMMENT.match(text)) and not _CELL_WITH_A_HASH.match(text))


def _within(line: Source, text: str, start: int = 0) -> Span:
    """The place of `text` in a line, from `start` on; the whole line if it is not found."""
    found = line.text.find(text, start) if text else -1
    return Span(line, found, found + len(text)) if found >= 0 else line.whole()


def _json_rows(lines: Iterator[Source], maker: JobMaker) -> Iterator[_Row]:
    for line in lines:
        if _is_empty_or_comment(line.text):
            continue
        hint = 'write one object on each line, such as {"k": "0x1f"}'
        try:
            # An object becomes a tuple of pairs, so that a repeated name is seen and refused.
            pairs: Any = json.loads(
                line.text, object_pairs_hook=tuple, parse_int=str, parse_float=_plain
            )
        except (json.JSONDecodeError, RecursionError) as error:
            start, reason = getattr(error, "pos", 0), getattr(error, "msg", "nested too deeply")
            span = Span(line, start, start + 1)
            raise UserError(f"this is not JSON Lines: {reason}", span, hint) from None
        if not isinstance(pairs, tuple):
            raise UserError("this line is not a JSON object", line.whole(), hint)
        cells: list[Cell] = [
            (name.strip(), value, _within(line, f'"{name}"'))
            for name, value in pairs
            if value is not None and (maker.find(name.strip()) or name.lower() not in _REMARKS)
        ]
        yield cells, line.whole()


def _csv_rows(lines: Iterator[Source], maker: JobMaker) -> Iterator[_Row]:
    separator, header = _header(lines, maker)
    needed = max(index + 1 for index, name in enumerate(header) if name)
    for line in lines:
        # In a first column of remarks, `#1` is a row's label, and starts no comment.
        is_labelled = header[0] is None and line.text.count(separator) >= needed - 1
        if _is_empty(line.text) or (_is_empty_or_comment(line.text) and not is_labelled):
            continue
        row = _split(line, separator, lines)
        if [maker.find(cell) for cell in row[:needed]] == header[:needed]:
            continue  # files that were joined end to end repeat the header
        if len(row) < needed or any(row[len(header) :]):
            message = f"this row has {plural(len(row), 'cell')}, and the header {len(header)}"
            hint = f"separate the cells with {separator!r}, and do not group digits with it"
            raise UserError(message, line.whole(), hint)
        yield _cells(line, header, row), line.whole()


def _cells(line: Source, header: Sequence[str | None], row: Sequence[str]) -> list[Cell]:
    """The cells of a row that have both a port and a value, each with its place in the line."""
    cells: list[Cell] = []
    position = 0
    for name, text in zip(header, row, strict=False):
        span = _within(line, text, position)
        if span.text == text:
            position = span.end
        if name and text:
            cells.append((name, _plain(text), span))
    return cells


def _header(lines: Iterator[Source], maker: JobMaker) -> tuple[str, list[str | None]]:
    """Read up to the header row. Returns the separator, and the port of each column.

    Titles may stand above the header. The separator is the one that gives the most known names.
    """
    skipped: list[Source] = []
    for line in lines:
        if _is_empty_or_comment(line.text):
            continue
        splits = {separator: _split(line, separator, iter(())) for separator in _SEPARATORS}
        known = {each: list(filter(maker.find, cells)) for each, cells in splits.items()}
        separator = max(known, key=lambda each: len(known[each]))
        if known[separator]:
            return separator, [_column_port(line, cell, maker) for cell in splits[separator]]
        skipped.append(line)
        if _STARTS_WITH_A_NUMBER.match(line.text):
            break  # the jobs have begun
    hint = f"the first row must name the columns, from: {', '.join(maker.names)}"
    raise UserError("this file has no header row that names an input", skipped[0].whole(), hint)


def _column_port(line: Source, heading: str, maker: JobMaker) -> str | None:
    """The port that a heading names, or None for a column of remarks."""
    if heading.lower() in _REMARKS or heading.startswith("Unnamed: "):  # as pandas calls an index
        return maker.find(heading)
    return maker.require(heading, _within(line, heading))


def _split(line: Source, separator: str, following: Iterator[Source]) -> list[str]:
    """The cells of a CSV row. A quoted cell with line ends in it goes on in `following`."""
    texts = chain([line.text + "\n"], (more.text + "\n" for more in following))
    try:
        row = next(csv.reader(texts, delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise UserError(f"this is not CSV: {error}", line.whole(), "check its quotes") from None
    if row and row[-1].endswith("\n") and row[-1].count("\n") > 1:  # the cell ran to the file's end
        raise UserError("a quote in this row is never closed", line.whole(), "check its quotes")
    return [cell.strip() for cell in row]


def _plain(cell: str) -> str:
    """Undo what spreadsheets do to keep a number as text, or to show it as a decimal.

    For example, `="12"`, `'12` and `12.00` all become `12`.
    """
    if match := re.fullmatch(r"""="(.*)"|'(.*?)'?""", cell):
        return match[1] or match[2] or ""
    match = re.fullmatch(rf"\+?(\d{{1,{_EXACT_IN_A_SPREADSHEET}}})(?:[.,]00?)?", cell)
    return match[1] if match else cell
