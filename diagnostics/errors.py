"""Errors and warnings, and how they are shown."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from .spans import Span, printable

_EXCERPT_WIDTH = 120


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning. `str()` shows it with an excerpt of its source."""

    message: str
    span: Span | None = None
    hint: str | None = None
    notes: tuple[str, ...] = ()
    severity: str = "error"

    def __str__(self) -> str:
        place = f"{self.span}: " if self.span else ""
        lines = [f"{place}{self.severity}: {self.message}"]
        if self.span:
            lines += _excerpt(self.span)
        lines += [f"  note: {note}" for note in self.notes]
        if self.hint:
            lines.append(f"  hint: {self.hint}")
        return "\n".join(map(printable, lines))


class UserError(Exception):
    """A mistake in a file or an argument. `str()` shows it as the command line does."""

    def __init__(
        self,
        message: str,
        span: Span | None = None,
        hint: str | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(message)
        self.diagnostics = [Diagnostic(message, span, hint, tuple(notes))]

    @classmethod
    def of_all(cls, errors: Sequence["UserError"]) -> "UserError":
        """One error with the diagnostics of all these, each of them once."""
        merged = cls(errors[0].diagnostics[0].message)
        merged.diagnostics = list(dict.fromkeys(d for error in errors for d in error.diagnostics))
        return merged

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class InternalError(Exception):
    """A fault in ucurve that one of its own checks has caught. Nothing is written after it."""


def _excerpt(span: Span) -> list[str]:
    """The span's first line, cut to fit, and a line of carets below it."""
    text = span.source.line_text(span.line)
    column = span.column - 1
    if column > _EXCERPT_WIDTH - 20:
        dropped = column - _EXCERPT_WIDTH // 2
        text, column = "..." + text[dropped:], column - dropped + 3
    if len(text) > _EXCERPT_WIDTH:
        text = text[:_EXCERPT_WIDTH] + "..."
    carets = "^" * max(1, min(span.end - span.start, len(text) - column))
    number = f"{span.line:>5}"
    return [f"{number} | {text}".rstrip(), f"{' ' * len(number)} | {' ' * column}{carets}"]


def did_you_mean(name: str, known: Iterable[str], otherwise: str | None = None) -> str:
    """A hint for an unknown name: the nearest known one, else `otherwise`, else the choices."""
    choices = sorted(set(known))
    close = [choice for choice in choices if choice.lower() == name.lower()]
    close = close or get_close_matches(name[:80], choices, n=1)
    if close:
        return f"did you mean `{close[0]}`?"
    if otherwise:
        return otherwise
    return f"choose from {listed(choices)}" if choices else "there are none"


def listed(items: Iterable[str], most: int = 24) -> str:
    """The items with commas between them, and only a count of those beyond the first `most`."""
    names = list(items)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def plural(count: int, noun: str) -> str:
    """A count with its noun, such as "1 word" or "2,048 words"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
