"""Reads the notation of papers and RFCs where it has one meaning: symbols and step numbers."""

import re
from collections.abc import Callable, Iterable, Iterator

from ..diagnostics import Span, UserError
from ..diagnostics.parsing import Located, located
from .layout import ENDS_AN_OPERAND

SYMBOLS = {
    "\N{LEFTWARDS ARROW}": "=",
    "\N{LONG LEFTWARDS ARROW}": "=",
    "\N{MIDDLE DOT}": "*",
    "\N{DOT OPERATOR}": "*",
    "\N{BULLET OPERATOR}": "*",
    "\N{MULTIPLICATION SIGN}": "*",
    "\N{ASTERISK OPERATOR}": "*",
    "\N{MINUS SIGN}": "-",
    "\N{EN DASH}": "-",
    "\N{NOT EQUAL TO}": "!=",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
}

STEP = re.compile(
    r"(?:[Ss]tep[ \t]+)?\(?(?P<number>[0-9]{1,4}(?:\.[0-9]{1,4}){0,5})(?P<mark>[.:)]|(?=[^\S\n]))"
    r"(?=[^\S\n]*[A-Za-z_(}#\n])"
)
"""The number of a step, as in `1.`, `2:`, `(3)`, `4.1` and `Step 5:`."""
_FULL_STOP = re.compile(r"(?<!use library)\.[^\S\n]*(?:[#\n]|\Z)")


def with_plain_symbols(
    tokens: Iterable[Located], terminal_of: Callable[[str], str]
) -> Iterator[Located]:
    """The tokens in the grammar's own symbols, and without a full stop that ends a line."""
    for token in tokens:
        if plain := SYMBOLS.get(token.value):
            yield located(terminal_of(plain), plain, token.span)
        elif token.value != "." or not _FULL_STOP.match(token.span.source.text, token.span.start):
            yield token


class StepNumbers:
    """Drops the numbers of a listing's steps, and checks their order.

    A listing that a paper prints in two columns is often pasted row by row, as steps 1, 5, 2, 6 and
    so on. The statements would then run in the wrong order, so that is an error.
    """

    def __init__(self) -> None:
        self.errors: list[UserError] = []
        self._latest: list[tuple[int, ...]] = [()]
        """The number of the last step in each open block."""
        self._previous: tuple[int, ...] = ()
        """The number of the last step in any block."""
        self._open_parentheses = 0

    def dropped_from(self, tokens: Iterable[Located]) -> Iterator[Located]:
        """The tokens without step numbers. A step within a line begins a new statement."""
        previous: Located | None = None
        starts_line, step_end = True, 0
        for token in tokens:
            if token.span.start < step_end:
                continue
            if step := self._step_at(token, previous, starts_line):
                self._require_order(step, token.span)
                step_end = step.end()
                if not starts_line:
                    yield located("_NEWLINE", ";", token.span)
                continue
            yield token
            self._track(token)
            starts_line = token.type == "_NEWLINE" or token.value == "{"
            if token.type != "_NEWLINE":
                previous = token

    def _step_at(
        self, token: Located, previous: Located | None, starts_line: bool
    ) -> re.Match[str] | None:
        """The step number that begins at a token, unless that may be part of an expression."""
        if token.type != "NUMBER" and token.value not in ("(", "step", "Step"):
            return None
        if not (step := STEP.match(token.span.source.text, token.span.start)):
            return None
        mark = step["mark"]
        if token.value == "(" and mark != ")":
            return None
        if starts_line and mark in (".", ":"):
            return step
        if self._open_parentheses or previous is None or previous.value == ",":
            return None
        if not starts_line:
            return step if mark in (".", ":") and previous.type in ENDS_AN_OPERAND else None
        # A bare number may be a factor instead, as in `2 y = x`.
        is_bare = not mark and "." not in step["number"]
        return None if is_bare and not self._is_next(int(step["number"])) else step

    def _is_next(self, number: int) -> bool:
        return number == 1 or (number - 1,) == self._previous

    def _require_order(self, step: re.Match[str], at: Span) -> None:
        number, latest = tuple(map(int, step["number"].split("."))), self._latest[-1]
        if (1,) < number < latest and not self.errors:
            message = f"step {step['number']} comes after step {'.'.join(map(str, latest))}"
            hint = "statements run in the order of the text; if it had columns, put them in order"
            self.errors.append(UserError(message, Span(at.source, *step.span()), hint))
        self._latest[-1] = self._previous = number

    def _track(self, token: Located) -> None:
        if token.value in ("(", "["):
            self._open_parentheses += 1
        elif token.value in (")", "]") and self._open_parentheses:
            self._open_parentheses -= 1
        elif token.value == "=":  # any that is still open is a mistake
            self._open_parentheses = 0
        elif token.value == "{":
            self._latest.append(())
            self._open_parentheses = 0
        elif token.value == "}" and len(self._latest) > 1:
            self._latest.pop()
