"""Debug information: which of the source's names a place holds at an instruction.

The compiler writes the names in a comment of the assembly, and the assembler reads them back.
"""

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
"""The start of the comment with the names, which is the last on an instruction's line."""

When = Literal["before", "after", "ahead"]
"""Whether a name holds before its instruction or after it.

`ahead` is for a software-pipelined loop: the name holds after the instruction, but belongs to the
next iteration, and so is void when the word runs for the last time."""

_NAME = r'(\w+)\.([\w.\[\]]+):(?:"((?:[^"]|"")*)":)?(\d{1,9})'
_CLAUSE = re.compile(
    r" *(?:(?P<when>before|ahead) )?(?P<place>[^ /]+)"
    r"(?:(?P<scaled>/R)|/R%(?P<modulus>0x[0-9a-f]{1,1024}[13579bdf]|0x[3579bdf]))?"
    rf" =(?P<names>(?: {_NAME})+) *(?:;|$)"
)
_CONSTANT = re.compile(r"#(-?(?:0x[0-9a-f]{1,16384}|0|[1-9]\d{0,9}))")


class DebugName(NamedTuple):
    """A name in the source, and where its value is at one instruction."""

    scope: str
    """The formula or the program that has the name."""
    name: str
    """The name of a single value, such as `R0.X`."""
    origin: Origin
    """The line that gave the name its value.

    That is the assignment; for an argument it is the call, and for a value that comes from several
    paths it is the loop or the `if`.
    """
    place: Location | int
    """The location of the value; or the value itself, for a constant, which needs none."""
    encoding: Literal["plain", "montgomery"] = "plain"
    when: When = "after"
    modulus: int | None = None
    """The modulus m, if the place holds a `mod[m]` value in Montgomery form; otherwise None."""


def place_name(target: Description, location: Location) -> str:
    return location.memory if location in (FLAG, ACCUMULATOR) else target.name_of(location)


def nameable_places(target: Description) -> dict[str, Location]:
    """The places that a `DebugName` may have, by their names."""
    places = [*target.usable_slots(), *target.other_reservable(), FLAG, ACCUMULATOR]
    return {place_name(target, place): place for place in places}


def names_text(names: Sequence[DebugName], target: Description, here: Origin | None) -> str:
    """Formats names as in `before A2/R = xDBL.P.X:21; B3/R = xDBL.AA:9`.

    A name's file is left out if it is that of `here`, the origin of the instruction.

    In that example, slot A2 holds `P.X` of the formula `xDBL` before the instruction runs. The `/R`
    marks Montgomery form, and 21 is the line that gave the name its value.
    """
    clauses: list[str] = []
    for place, sharing in groupby(names, lambda name: _place_text(name, target)):
        clauses.append(f"{place} = {' '.join(_name_text(name, here) for name in sharing)}")
    return "; ".join(clauses)


def _place_text(name: DebugName, target: Description) -> str:
    place = name.place
    if isinstance(place, int):
        text = f"#{place}" if abs(place) < 1 << 20 else f"#{place:#x}"
    else:
        text = place_name(target, place)
        if name.encoding == "montgomery":
            text += "/R"
    if name.modulus:
        text += f"/R%{name.modulus:#x}"
    return text if name.when == "after" else f"{name.when} {text}"


def _name_text(name: DebugName, here: Origin | None) -> str:
    file, line = name.origin
    if here and file == here.file:
        return f"{name.scope}.{name.name}:{line}"
    return f"{name.scope}.{name.name}:{quoted(file)}:{line}"


def with_names(
    line: str, names: Sequence[DebugName], target: Description, here: Origin | None
) -> str:
    """An instruction's line with the comment of its names, far to the right and out of the way."""
    return f"{line:<63} {MARKER}{names_text(names, target, here)}" if names else line


def read_names(
    text: str, places: dict[str, Location], here: Origin | None, span: Span
) -> Iterator[DebugName]:
    """Reads what `names_text` writes. An error points at `span`."""
    text = text.strip()
    own_file = here.file if here else ""
    position = 0
    while position < len(text):
        clause = _CLAUSE.match(text, position)
        place = _read_place(clause["place"], places) if clause else None
        if clause is None or place is None:
            hint = "they only serve the debugger, and may be removed"
            raise UserError("these source names cannot be read", span, hint)
        encoding = "montgomery" if clause["scaled"] else "plain"
        when = cast(When, clause["when"] or "after")
        modulus = int(clause["modulus"], 16) if clause["modulus"] else None
        for scope, name, file, line in re.findall(_NAME, clause["names"]):
            origin = Origin(file.replace('""', '"') or own_file, int(line))
            yield DebugName(scope, name, origin, place, encoding, when, modulus)
        position = clause.end()


def _read_place(text: str, places: dict[str, Location]) -> Location | int | None:
    if constant := _CONSTANT.fullmatch(text):
        return int(constant[1], 0)
    return places.get(text)
