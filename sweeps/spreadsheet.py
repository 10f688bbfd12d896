"""The points as CSV."""

import csv
from collections.abc import Sequence
from dataclasses import asdict
from io import StringIO

from ..diagnostics import printable
from ..isa.toml_text import Table
from .points import DesignPoint

_STARTS_A_FORMULA = ("=", "+", "-", "@")


def spreadsheet(points: Sequence[DesignPoint]) -> bytes:
    """All text is in quotes, so that a spreadsheet that splits at semicolons leaves it whole."""
    rows, file = [_flattened(asdict(point)) for point in points], StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_cell, row) for row in [rows[0], *(row.values() for row in rows)])
    return file.getvalue().encode()


def _flattened(record: Table) -> Table:
    flat: Table = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{name}": each for name, each in value.items()}
        else:
            flat[key] = value
    return flat


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or isinstance(value, int | float):
        return value
    text = printable("; ".join(map(str, value)) if isinstance(value, tuple) else str(value))
    return "'" * text.lstrip().startswith(_STARTS_A_FORMULA) + text
