"""Reads the JSON files that ucurve writes. Each begins with the version of its format."""

import re
from typing import TypeVar

import msgspec
from msgspec import Struct

from ..diagnostics import Source, Span, UserError

T = TypeVar("T")


class _Version(Struct):
    format: int


def decoded(source: Source, type: type[T], format: int, owner: str, name: str, hint: str) -> T:
    """`format` is the newest that `type` reads, and `owner` what it is a version of.

    `name` is what the file is called.
    """
    text = source.text.encode(errors="replace")
    try:
        if not 1 <= (version := msgspec.json.decode(text, type=_Version).format) <= format:
            message = f"this {owner} is in format {version}, not {format}"
            raise UserError(message, Span(source, 0, 0), "a later format needs a later ucurve")
        return msgspec.json.decode(text, type=type)
    except (msgspec.DecodeError, RecursionError) as error:
        place = re.search(r"\(byte (\d+)\)", str(error))
        start = len(text[: int(place[1])].decode(errors="ignore")) if place else 0
        span = Span(source, start, start + 1)
        raise UserError(f"{name} is damaged: {error}", span, hint) from None
