"""Which of the source's names a place holds at an instruction, and how assembly spells that."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, cast

from ..diagnostics import Span, UserError
from .description import Description
from .memory import Location
from .origin import Origin, quoted

FLAG = Location("flag", 0, 1)
ACCUMULATOR = Location("acc", 0, 1)
MARKER = ";@names "
"""It begins the last comment on an instruction's line."""

When = Literal["before", "after", "ahead"]
"""`ahead` is `after`, for the next round of a pipelined loop: void when the word last runs."""

_NAME = r'(\w+)\.([\w.\[\]]+):(?:"((?:[^"]|"")*)":)?(\d{1,9})'
_CLAUSE = re.compile(
    r" *(?:(?P<when>before|ahead) )?(?P<place>[^ /]+)"
    r"(?:(?P<scaled>/R)|/R%(?P<modulus>0x[0-9a-f]{1,1024}[13579bdf]|0x[3579bdf]))?"
    rf" =(?P<names>(?: {_NAME})+) *(?:;|$)"
)
_CONSTANT = re.compile(r"#(-?(?:0x[0-9a-f]{1,16384}|0|[1-9]\d{0,9}))")


class DebugName(NamedTuple):
    scope: str
    """The formula or the program."""
    name: str
    """Of a simple value, such as `R0.X`."""
    origin: Origin
    """The assignment. For an argument, the call; where paths meet, the loop or the `if`."""
    place: Location | int
    """A number is the value itself: a constant, which need not be stored anywhere."""
    encoding: Literal["plain", "montgomery"] = "plain"
    when: When = "after"
    modulus: int | None = None
    """The place holds a residue modulo this, in Montgomery form."""


def place_name(target: Description, location: Location) -> str:
    return location.memory if location in (FLAG, ACCUMULATOR) else target.name_of(location)


def nameable_places(target: Description) -> dict[str, Location]:
    places = [*target.usable_slots(), *target.other_reservable(), FLAG, ACCUMULATOR]
    return {place_name(target, place): place for place in places}


def names_text(names: Sequence[DebugName], target: Description, here: Origin | None) -> str:
    """As `before A2/R = xDBL.P.X:21; B3/R = xDBL.AA:9`. The file of `here` goes without saying."""

    def head(name: DebugName) -> str:
        if isinstance(place := name.place, int):
            text = f"#{place}" if abs(place) < 1 << 20 else f"#{place:#x}"
        else:
            text = place_name(target, place) + "/R" * (name.encoding == "montgomery")
        if name.modulus:
            text += f"/R%{name.modulus:#x}"
        return text if name.when == "after" else f"{name.when} {text}"

    def spelt(name: DebugName) -> str:
        file, line = name.origin
        elsewhere = "" if here and file == here.file else f"{quoted(file)}:"
        return f"{name.scope}.{name.name}:{elsewhere}{line}"

    return "; ".join(f"{key} = {' '.join(map(spelt, same))}" for key, same in groupby(names, head))


def with_names(
    line: str, names: Sequence[DebugName], target: Description, here: Origin | None
) -> str:
    """An instruction's line. The names stand to the right of all that is meant to be read."""
    return f"{line:<63} {MARKER}{names_text(names, target, here)}" if names else line


def read_names(
    text: str, places: dict[str, Location], here: Origin | None, span: Span
) -> Iterator[DebugName]:
    """The inverse of `names_text`."""
    position, text = 0, text.strip()
    while position < len(text):
        clause = _CLAUSE.match(text, position)
        constant = clause and _CONSTANT.fullmatch(clause["place"])
        place = int(constant[1], 0) if constant else clause and places.get(clause["place"])
        if clause is None or place is None:
            hint = "they only serve the debugger, and may be removed"
            raise UserError("these source names cannot be read", span, hint)
        encoding, position = "montgomery" if clause["scaled"] else "plain", clause.end()
        when = cast(When, clause["when"] or "after")
        modulus = int(clause["modulus"], 16) if clause["modulus"] else None
        for scope, name, file, line in re.findall(_NAME, clause["names"]):
            origin = Origin(file.replace('""', '"') or (here.file if here else ""), int(line))
            yield DebugName(scope, name, origin, place, encoding, when, modulus)
