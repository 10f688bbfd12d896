"""Reads the pieces of the `.uc` language that a target file has in its strings."""

import re
from collections.abc import Generator, Mapping
from contextlib import contextmanager

from ...diagnostics import Source, UserError
from ..description import Conflict
from .meaning import read_number
from .sections import Number

_HABITS_OF_HDL = {
    r"<<|>>": "a shift is written a * 2^n, or a // 2^n",
    r"\[[^\]]*:": "bits 7:0 of a are written a[0..8]",
    r"[&|~]|!(?!=)": "write `and`, `or`, `xor` and `not`",
    r"\?": "write select(c, a, b)",
}
"""Patterns for what an author who is used to Verilog may write, each with its hint."""


def number_in(given: Number, key: str, names: Mapping[str, int]) -> int:
    """The number that a target file gives at `key`. A constant expression may use the `names`."""
    if isinstance(given, int):
        return given
    with errors_as_conflicts():
        return read_number(Source(key, given), names)


@contextmanager
def errors_as_conflicts() -> Generator[None]:
    """Turns an error in a string into a `Conflict` at its key, which is its `Source`'s name."""
    try:
        yield
    except UserError as error:
        first = error.diagnostics[0]
        assert first.span
        key, text = first.span.source.name, first.span.source.text
        hints = (hint for habit, hint in _HABITS_OF_HDL.items() if re.search(habit, text))
        raise Conflict(first.message, next(hints, first.hint), key, within=first.span) from None
