"""The formulas and programs of a source, found without parsing it: it may be edited, or gone."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..isa import Origin

_HEAD = re.compile(r"^[ \t]*(?:formula|program)[ \t]+(\w+)", re.M)
_VARIABLE = re.compile(r"(?<![\w.])(\w+)\s*(?::|=(?!=)|,(?=[\w\s,.\[\]]*=(?!=))|in\b)")
_CONSTANT = re.compile(r"\bconst\s+(\w+)")


class RoutineOutline(NamedTuple):
    start: Origin
    lines: range
    """Up to the next routine."""
    variables: set[str]
    constants: set[str]


def routines_in(file: str, text: str) -> Iterator[tuple[str, RoutineOutline]]:
    text = re.sub("#.*", "", text) + "\n"
    heads = list(_HEAD.finditer(text))
    for head, end in zip(heads, [*(each.start() for each in heads[1:]), len(text)], strict=False):
        first, body = text.count("\n", 0, head.start()) + 1, text[head.start() : end]
        names = set(_VARIABLE.findall(body)), set(_CONSTANT.findall(body))
        yield (
            head[1],
            RoutineOutline(Origin(file, first), range(first, first + body.count("\n")), *names),
        )
