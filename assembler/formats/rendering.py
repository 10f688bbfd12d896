"""Fills the templates of HDL and C.

A user's name must pass through `identifier` or `quoted` first, so that it cannot inject code.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_LONGEST_NAME = 40


def identifier(name: str) -> str:
    """A name's letters and digits between single underscores, as VHDL wants. It may be empty."""
    return "_".join(re.findall(r"[A-Za-z0-9]+", name[:_LONGEST_NAME]))


def numbered(stems: Sequence[str]) -> list[str]:
    """Makes stems distinct. A repeat gains the lowest number that gives a name not yet taken."""
    taken = set(stems)
    seen: set[str] = set()
    names: list[str] = []
    for stem in stems:
        name = stem
        if stem in seen:
            candidates = (f"{stem}_{number}" for number in count(2))
            name = next(candidate for candidate in candidates if candidate not in taken)
        seen.add(stem)
        taken.add(name)
        names.append(name)
    return names


def quoted(name: str) -> str:
    """A name in quotes, for use in a comment.

    Characters that could end the comment, or make it a tool's directive, become `_`.
    """
    return '"' + re.sub(r"[^A-Za-z0-9.\[\]-]", "_", name[:_LONGEST_NAME]) + '"'


def rendered(template: str, **values: object) -> Iterator[bytes]:
    pieces = _environment().get_template(f"{template}.j2").generate(values)
    return (piece.encode("ascii") for piece in pieces)


@cache
def _environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
