"""Reads jobs from JSON Lines or CSV, a row at a time, so that a file of any length fits."""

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
from ..files import open_text
from .job import Cell, Given, Job, JobMaker

_REMARKS = {"", "#", "id", "name", "comment", "note", "notes", "description"}
"""Columns that are for people."""
_SEPARATORS = ",;\t|"
_COMMENT = re.compile(r'\s*"?(#|//|```)')
_CELL_WITH_A_HASH = re.compile(r'\s*"?(#[A-Z/0]+[!?]?"?\s*([,;\t|]|$)|#+"?\s*[,;\t|])')
"""A spreadsheet's error such as #N/A, or the heading of a column of row numbers."""
_VALUE = re.compile(r"[\w.+/]+(\[\d+\])?")
_LONGEST_LINE = 1 << 20
_EXACT_IN_A_SPREADSHEET = 15


def read_jobs(path: Path, maker: JobMaker, shared: Sequence[Cell]) -> Iterator[Job]:
    """`shared` values belong to every job."""
    try:
        yield from _jobs(path, maker, shared)
    except UserError as error:
        error.diagnostics = [_masked(each, maker) for each in error.diagnostics]
        raise


def _masked(diagnostic: Diagnostic, maker: JobMaker) -> Diagnostic:
    """The error with stars for the values in the line that it quotes, if any may be secret."""
    if not diagnostic.span:
        return diagnostic
    line = diagnostic.span.source
    text = _VALUE.sub(lambda m: "*" * len(m[0]) if maker.hides(m[0]) else m[0], line.text)
    masked = Source(line.name, text, first_line=line.first_line)
    return replace(diagnostic, span=Span(masked, diagnostic.span.start, diagnostic.span.end))


def _jobs(path: Path, maker: JobMaker, shared: Sequence[Cell]) -> Iterator[Job]:
    lines, count = _lines(path), 0
    first = next((line for line in lines if not _is_empty_or_comment(line.text)), None)
    if first:
        is_json = first.text.lstrip().startswith(("{", "["))
        for cells, row in (_json_rows if is_json else _csv_rows)(chain([first], lines), maker):
            count += 1
            yield maker.job([*shared, *cells], row)
    if not count:
        raise UserError(f"{path} has no jobs", hint="write a header row, then a row for each job")


def _lines(path: Path) -> Iterator[Source]:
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
    found = line.text.find(text, start) if text else -1
    return Span(line, found, found + len(text)) if found >= 0 else line.whole()


def _json_rows(lines: Iterator[Source], maker: JobMaker) -> Iterator[tuple[list[Cell], Span]]:
    for line in lines:
        if _is_empty_or_comment(line.text):
            continue
        hint = 'write one object on each line, such as {"k": "0x1f"}'
        try:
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


def _csv_rows(lines: Iterator[Source], maker: JobMaker) -> Iterator[tuple[list[Cell], Span]]:
    separator, header = _header(lines, maker)
    needed = max(index + 1 for index, name in enumerate(header) if name)
    for line in lines:
        is_labelled = header[0] is None and line.text.count(separator) >= needed - 1  # as in #1
        if _is_empty(line.text) or (_is_empty_or_comment(line.text) and not is_labelled):
            continue
        row = _split(line, separator, lines)
        if [maker.find(cell) for cell in row[:needed]] == header[:needed]:
            continue  # files joined end to end repeat it
        if len(row) < needed or any(row[len(header) :]):
            message = f"this row has {plural(len(row), 'cell')}, and the header {len(header)}"
            hint = f"separate the cells with {separator!r}, and do not group digits with it"
            raise UserError(message, line.whole(), hint)
        cells: list[Cell] = []
        position = 0
        for name, cell in zip(header, row, strict=False):
            span = _within(line, cell, position)
            position = span.end if span.text == cell else position
            cells += [(name, _plain(cell), span)] if name and cell else []
        yield cells, line.whole()


def _header(lines: Iterator[Source], maker: JobMaker) -> tuple[str, list[str | None]]:
    """The separator, and the port of each column. Titles may stand above the header."""
    skipped: list[Source] = []
    for line in lines:
        if _is_empty_or_comment(line.text):
            continue
        splits = {separator: _split(line, separator, iter(())) for separator in _SEPARATORS}
        separator = max(splits, key=lambda s: sum(bool(maker.find(cell)) for cell in splits[s]))
        if any(map(maker.find, splits[separator])):
            header = [
                maker.find(cell)
                if cell.lower() in _REMARKS or cell.startswith("Unnamed: ")
                else maker.require(cell, _within(line, cell))
                for cell in splits[separator]
            ]
            return separator, header
        skipped.append(line)
        if re.match(r'\s*"?(0[xX][0-9a-fA-F]+|\d+)"?\s*([,;\t|]|$)', line.text):
            break
    hint = f"the first row must name the columns, from: {', '.join(maker.names)}"
    raise UserError("this file has no header row that names an input", skipped[0].whole(), hint)


def _split(line: Source, separator: str, following: Iterator[Source]) -> list[str]:
    """`following` gives the further lines of a quoted cell that has line ends in it."""
    texts = chain([line.text + "\n"], (more.text + "\n" for more in following))
    try:
        row = next(csv.reader(texts, delimiter=separator, skipinitialspace=True), [])
    except csv.Error as error:
        raise UserError(f"this is not CSV: {error}", line.whole(), "check its quotes") from None
    if row and row[-1].endswith("\n") and row[-1].count("\n") > 1:  # it swallowed the rest
        raise UserError("a quote in this row is never closed", line.whole(), "check its quotes")
    return [cell.strip() for cell in row]


def _plain(cell: str) -> str:
    """Undo what spreadsheets do to keep a number as text, or to show it as a decimal."""
    if match := re.fullmatch(r"""="(.*)"|'(.*?)'?""", cell):
        return match[1] or match[2] or ""
    match = re.fullmatch(rf"\+?(\d{{1,{_EXACT_IN_A_SPREADSHEET}}})(?:[.,]00?)?", cell)
    return match[1] if match else cell


def jobs_in(
    maker: JobMaker, file: str | os.PathLike[str] | None, values: Mapping[str, Given] | None
) -> Iterable[Job]:
    """A job for each row, or one without a file. All share `values`."""
    shared = [(name, value, None) for name, value in (values or {}).items()]
    if file is None:
        return [maker.job(shared)]
    for _ in read_jobs(Path(file), maker, shared) if os.path.isfile(file) else ():
        pass  # find a bad row now, and not after hours of simulation
    return read_jobs(Path(file), maker, shared)
