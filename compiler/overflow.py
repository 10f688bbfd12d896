"""The errors that say why a program does not fit its target, and by how much."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

from ..diagnostics import Span, UserError, listed, plural
from ..isa import Target

_COUNTED_FROM = 4
"""A name that so many live values share is listed once, with its count."""


class Overflow(UserError):
    """The program needs more words or more slots than the target has."""


class NamedScalar(Protocol):
    """What a message needs of a live value, such as a register."""

    span: Span
    name: str | None


def too_many_words(
    words: int, spans: Sequence[Span], span: Span, target: Target, room: int
) -> UserError:
    """The error for a program that is too long, with the lines that take the most words.

    `spans` has the source of each word. If it is empty, `words` is only a lower bound.
    """
    bound = "" if spans else "at least "
    busiest = Counter(f"{each.source.name}:{each.line}" for each in spans).most_common(3)
    return Overflow(
        f"the program does not fit: it needs {bound}{plural(words, 'word')}, "
        f"{words - room:,} more than the {room:,} of {target.name}",
        span,
        origin_hint(target, room)
        + "write repeated work as a loop or a formula, or raise `program.depth`",
        [f"{place} takes {plural(count, 'word')}" for place, count in busiest],
    )


def origin_hint(target: Target, room: int) -> str:
    """The start of a hint that suggests a lower origin, or nothing if the origin is 0."""
    taken = target.program.depth - room
    if not taken:
        return ""
    return f"lower --origin, which leaves {plural(taken, 'word')} unused; or "


def too_many_values(
    alive: Sequence[NamedScalar],
    span: Span,
    target: str,
    *,
    room: int,
    excess: int,
    place: str,
    others: str,
    remedy: str,
) -> UserError:
    """The error for a point of the program that needs more places than the target has.

    `place` is the target's word for one, such as "slot". `others` says what fills the places that
    no live value does, and `remedy` ends the hint.
    """
    names = _counted(map(_described, alive))
    return Overflow(
        f"the program does not fit: it needs {plural(room + excess, place)} here, "
        f"{excess:,} more than the {room:,} of {target}",
        span,
        f"use values sooner after they are made, or {remedy}",
        [
            f"{plural(len(alive), 'value')} alive: {listed(names, most=120)}",
            f"the other {room + excess - len(alive)} hold {others}",
        ],
    )


def too_many_levels(levels: int, span: Span, target: str, have: int, remedy: str) -> UserError:
    """The error for calls that nest deeper than the return stack."""
    return UserError(
        f"the program does not fit: its subroutines need {plural(levels, 'return level')}, "
        f"{levels - have} more than the {have} of {target}",
        span,
        f"nest formulas less deeply, or {remedy}",
    )


def _described(value: NamedScalar) -> str:
    written = value.span.one_line
    return value.name or f"`{written[:24]}` (line {value.span.line})"


def _counted(names: Iterable[str]) -> list[str]:
    """The names for a list. One that many values share, as a table's entries do, stands once."""
    counts = Counter(names)
    texts: list[str] = []
    for name, count in counts.items():
        if count < _COUNTED_FROM:
            texts += [name] * count
        else:
            texts.append(f"{name} {count} times")
    return texts
