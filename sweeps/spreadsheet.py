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
    """The points as a CSV file. All text is quoted, so that a semicolon splits no cell."""
    rows = [_flattened(asdict(point)) for point in points]
    file = StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, rows[0].keys()))
    writer.writerows(map(_cell, row.values()) for row in rows)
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
    """A value as a cell. Text that a spreadsheet would run as a formula gets a `'` before it."""
    if isinstance(value, bool):
        return str(value).lower()
    if value is None or isinstance(value, int | float):
        return value
    text = printable("; ".join(map(str, value)) if isinstance(value, tuple) else str(value))
    return f"'{text}" if text.lstrip().startswith(_STARTS_A_FORMULA) else text
