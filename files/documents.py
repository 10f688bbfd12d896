"""Reads the JSON files that ucurve writes. Each begins with the version of its format."""

import re
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from ..diagnostics import Source, Span, UserError

T = TypeVar("T")


class _Version(Struct):
    format: int


class DocumentKind(NamedTuple):
    """A kind of versioned JSON file, with the words that its error messages use."""

    newest_format: int
    versioned: str
    """What the version belongs to, as in "this build folder is in format 2"."""
    name: str
    """What the file is called, as in "the manifest is damaged"."""
    hint: str
    """What to do about a damaged file."""


def decoded(source: Source, type: type[T], kind: DocumentKind) -> T:
    """Decode a JSON document as `type`. An unknown format or any damage is a `UserError`."""
    text = source.text.encode(errors="replace")
    try:
        version = msgspec.json.decode(text, type=_Version).format
        if not 1 <= version <= kind.newest_format:
            message = f"this {kind.versioned} is in format {version}, not {kind.newest_format}"
            raise UserError(message, Span(source, 0, 0), "a later format needs a later ucurve")
        return msgspec.json.decode(text, type=type)
    except (msgspec.DecodeError, RecursionError) as error:
        place = re.search(r"\(byte (\d+)\)", str(error))
        start = len(text[: int(place[1])].decode(errors="ignore")) if place else 0
        span = Span(source, start, start + 1)
        raise UserError(f"{kind.name} is damaged: {error}", span, kind.hint) from None
