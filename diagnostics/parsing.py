"""Runs the parser library, Lark, so that tokens carry spans and failures become `UserError`s."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, cast

from lark import Lark, Token, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from .errors import UserError
from .spans import Span

_DESCRIPTIONS = {
    "_GIVEN": "`given`",
    "ACCEPTS": "`accepts`",
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "a quoted text",
    "_NEWLINE": "the end of the line",
    "$END": "the end of the text",
}


class Located(Token):
    """A token that knows its file, so that one parser serves every file."""

    __slots__ = ("span",)
    span: Span


def located(type: str, value: str, span: Span) -> Located:
    token = cast(Located, Located(type, value))
    token.span = span
    return token


def tokens_of(parser: Lark, text: Span) -> Iterator[Located]:
    """The tokens of a text, each with its span in the file."""
    state = parser.parse_interactive(text.text, parser.options.start[0])
    for token in state.lexer_thread.lex(state.parser_state):
        start = text.start + (token.start_pos or 0)
        yield located(token.type, token.value, Span(text.source, start, start + len(token)))


def parse(
    parser: Lark,
    start: str,
    text: Span,
    sift: Callable[[Iterable[Located]], Iterable[Located]] = iter,
) -> Any:
    """Parses a text from the rule `start`. `sift` may drop or change tokens on the way."""
    state = parser.parse_interactive(start=start)
    for token in sift(tokens_of(parser, text)):
        state.feed_token(token)
    return state.feed_eof()


def failure_span(error: UnexpectedInput, text: Span) -> Span:
    """The unexpected character or token, or else the end of the text."""
    if isinstance(error, UnexpectedCharacters):
        start = text.start + error.pos_in_stream
        return Span(text.source, start, start + 1)
    assert isinstance(error, UnexpectedToken)
    if isinstance(error.token, Located):
        return error.token.span
    end = text.start + len(text.text.rstrip())
    return Span(text.source, end, end)


def syntax_error(
    error: UnexpectedInput,
    parser: Lark,
    text: Span,
    advice: Callable[[Span, set[str]], str | None],
) -> UserError:
    """Describe a failure to parse `text`. `advice` may know a better hint than "expected ..."."""
    span = failure_span(error, text)
    if not isinstance(error, UnexpectedToken) or error.token.type == "SYMBOL":
        hint = advice(span, set()) or "outside comments, write plain ASCII letters and operators"
        return UserError(f"unexpected {_character(span.text)}", span, hint)
    token, expected = error.token, set(error.expected)
    ends = token.type == "$END" or token.startswith("\n")
    found = _DESCRIPTIONS[token.type].removeprefix("the ") if ends else f"`{span.text[:40]}`"
    return UserError(
        f"unexpected {found}", span, advice(span, expected) or _expectation(parser, expected)
    )


def _character(text: str) -> str:
    if "\udc80" <= text <= "\udcff":  # how reading keeps a byte that it cannot decode
        return f"byte {ord(text) & 0xFF:#x}, which is not UTF-8"
    return f"character `{text}`" if text.isprintable() else f"character U+{ord(text):04X}"


def _expectation(parser: Lark, expected: Iterable[str]) -> str:
    """A hint that says which of the terminals could stand there, in a user's words.

    Where a value or an operator could stand, the hint says so instead of listing each token.
    """
    names = set(expected) - {"SUPERSCRIPT"}
    if {"NAME", "NUMBER"} <= names:
        return "expected a value here"
    if "PLUS" in names:
        closers = names & {"RPAR", "RSQB", "COMMA", "LBRACE", "_NEWLINE", "$END"}
        return "expected an operator" + "".join(f" or {d}" for d in _describe(parser, closers))
    return "expected " + " or ".join(_describe(parser, names))


def _describe(parser: Lark, names: set[str]) -> list[str]:
    return sorted(
        _DESCRIPTIONS.get(name) or f"`{parser.get_terminal(name).pattern.value}`" for name in names
    )
