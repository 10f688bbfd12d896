"""Says why a program does not fit, and by how much."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Protocol

from ..diagnostics import Span, UserError, listed, plural
from ..isa import Target

_MANY = 4


class Overflow(UserError):
    """The program needs more words or more slots than the target has."""


class NamedScalar(Protocol):
    span: Span
    name: str | None


def too_many_words(
    words: int, spans: Sequence[Span], span: Span, target: Target, room: int
) -> UserError:
    """Without the words' `spans`, their number is only a lower bound."""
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
    """How a hint begins, if the origin has taken some of the words."""
    taken = target.program.depth - room
    return f"lower --origin, which leaves {plural(taken, 'word')} unused; or " * bool(taken)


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
    """`place` is what the target calls one, and `others` what else fills them."""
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
    """A name that many values have, as the entries of a table do, stands once."""
    counts = Counter(names)
    texts: list[str] = []
    for name, count in counts.items():
        texts += [name] * count if count < _MANY else [f"{name} {count} times"]
    return texts
