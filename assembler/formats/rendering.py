"""Fills the templates of HDL and C. Users' names reach them only as `identifier` or `quoted`."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import count
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_LONGEST_NAME = 40


def identifier(name: str) -> str:
    """Letters and digits between single underscores, which suits VHDL too. It may be empty."""
    return "_".join(re.findall(r"[A-Za-z0-9]+", name[:_LONGEST_NAME]))


def numbered(stems: Sequence[str]) -> list[str]:
    """A repeated stem gains a number, though never so as to take another's own spelling."""
    taken, found = set(stems), dict[str, None]()
    for stem in stems:
        if stem in found:
            stem = next(name for number in count(2) if (name := f"{stem}_{number}") not in taken)
        taken.add(stem)
        found[stem] = None
    return list(found)


def quoted(name: str) -> str:
    """For a comment, which it can neither end nor turn into a tool's directive."""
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
