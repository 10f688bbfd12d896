"""Runs the parser library so that tokens carry spans, and failures become our own errors."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib.util import cache_from_source
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast
from zlib import crc32

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput, UnexpectedToken
from lark import __version__ as lark_version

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


def lalr_parser(grammar: Path, starts: list[str], builder: Transformer[Token, Any]) -> Lark:
    """Its tables take longer to make than a small build, so they are kept with the bytecode."""
    text = grammar.read_text("utf-8")
    make = partial(Lark, text, start=starts, parser="lalr", lexer="basic", transformer=builder)
    bytecode = Path(cache_from_source(grammar))
    tables = bytecode.with_suffix(f".{crc32(f'{text}{starts}{lark_version}'.encode()):x}.tables")
    if tables.is_file():
        return make(cache=str(tables))
    if sys.dont_write_bytecode:
        return make()
    with suppress(OSError):  # the installation may be read-only
        tables.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=tables.parent) as private:  # so that nobody reads half of them
            parser = make(cache=(fresh := f"{private}/tables"))
            Path(fresh).replace(tables)
            return parser
    return make()


def located(type: str, value: str, span: Span) -> Located:
    token = cast(Located, Located(type, value))
    token.span = span
    return token


def tokens_of(parser: Lark, text: Span) -> Iterator[Located]:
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
    state = parser.parse_interactive(start=start)
    for token in sift(tokens_of(parser, text)):
        state.feed_token(token)
    return state.feed_eof()


def failure_span(error: UnexpectedInput, text: Span) -> Span:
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
