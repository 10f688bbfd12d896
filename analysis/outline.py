"""Finds the formulas and programs in a source text, for the debugger and the report.

It uses patterns and not the parser, since the source may have been edited since the build.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from ..isa import Origin

_HEAD = re.compile(r"^[ \t]*(?:formula|program)[ \t]+(\w+)", re.M)
_VARIABLE = re.compile(r"(?<![\w.])(\w+)\s*(?::|=(?!=)|,(?=[\w\s,.\[\]]*=(?!=))|in\b)")
"""A name that is declared, assigned (alone or in a list), or counted by a `for`."""
_CONSTANT = re.compile(r"\bconst\s+(\w+)")


class RoutineOutline(NamedTuple):
    """The place of a formula or a program in its source, and the names that it defines."""

    start: Origin
    lines: range
    """The numbers of its lines, up to the next routine."""
    variables: set[str]
    constants: set[str]


def routines_in(file: str, text: str) -> Iterator[tuple[str, RoutineOutline]]:
    """The name and the outline of each routine in the text."""
    text = re.sub("#.*", "", text) + "\n"
    heads = list(_HEAD.finditer(text))
    boundaries = [head.start() for head in heads] + [len(text)]
    for head, (start, end) in zip(heads, pairwise(boundaries), strict=True):
        body = text[start:end]
        first_line = text.count("\n", 0, start) + 1
        outline = RoutineOutline(
            start=Origin(file, first_line),
            lines=range(first_line, first_line + body.count("\n")),
            variables=set(_VARIABLE.findall(body)),
            constants=set(_CONSTANT.findall(body)),
        )
        yield head[1], outline
