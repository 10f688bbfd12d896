"""The values that one setting of a sweep takes: `1,2,4`, `1..8`, or `8..64:8`."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from ..diagnostics import UserError, parse_integer

MOST_POINTS = 2_000

_RANGE = re.compile(r"(-?\w+)\s*\.\.\s*(-?\w+)(?:\s*:\s*(\w+))?")
_TOKEN = re.compile(r""""[^"]*"|'[^']*'|.""", re.S)
_EXAMPLE = "write values as 1,2,4, and a range as 1..8, or as 8..64:8 with its step"


def choices_of(name: str, given: object) -> list[object]:
    """The distinct values of a setting, from a text as on the command line, a sequence or one
    value."""
    if isinstance(given, str):
        values = chain.from_iterable(_expanded(name, item.strip()) for item in _items(given))
    else:
        values = iter(given if isinstance(given, Sequence) else [given])
    found = list(islice(values, MOST_POINTS + 1))
    if not found:
        raise UserError(f"`{name}` has no values", hint=_EXAMPLE)
    if len(found) > MOST_POINTS:
        raise too_many_points(f"`{name}` has more values")
    return list({repr(value): value for value in found}.values())


def too_many_points(what: str) -> UserError:
    hint = "take fewer values, or a range with a step, as in 8..64:8"
    return UserError(f"{what} than the limit of {MOST_POINTS:,} points allows", hint=hint)


def _items(text: str) -> list[str]:
    """Split a text at its commas. One within brackets or quotes belongs to its value."""
    items, depth = [""], 0
    for token in _TOKEN.findall(text):
        if token in ("(", "[", "{"):
            depth += 1
        elif token in (")", "]", "}"):
            depth -= 1
        if token == "," and depth == 0:
            items.append("")
        else:
            items[-1] += token
    return items


def _expanded(name: str, item: str) -> Iterator[object]:
    """The values of one item: all those of a range, or else the item itself."""
    if not item:
        raise UserError(f"one of the values of `{name}` is empty", hint=_EXAMPLE)
    if ".." not in item or item[0] in "\"'([{":
        return iter([int(item) if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", item) else item])
    no_range = UserError(f"`{name}={item[:60]}` is not a range of whole numbers", hint=_EXAMPLE)
    match = _RANGE.fullmatch(item)
    if not match:
        raise no_range
    try:
        first, last, step = map(_signed, match.groups(default="1"))
    except (UserError, ValueError):
        raise no_range from None
    if first > last or step == 0:
        hint = "a step is 1 or more" if step == 0 else "put the lower end first"
        raise UserError(f"the range `{name}={item[:60]}` is empty", hint=hint)
    return iter(range(first, last + 1, step))


def _signed(text: str) -> int:
    return -parse_integer(text[1:]) if text.startswith("-") else parse_integer(text)
