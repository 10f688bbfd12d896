"""The database's lines. Their expressions become the language's own syntax nodes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, cast

from lark import Lark, Token, Transformer, UnexpectedInput, v_args
from msgspec.structs import replace

from ...diagnostics import Source, Span, UserError, did_you_mean, parse_integer
from ...diagnostics.parsing import Located, parse, syntax_error
from ...files.parser_tables import lalr_parser
from ...language import syntax as s
from ...language.layout import Layout, refuse_oversized

_LINE = re.compile(r"\S(?:.*\S)?")
_KEYWORD = re.compile(r"([^\s=]*)\s*")
_NAME = re.compile(r"[0-9]*[A-Za-z_][A-Za-z0-9_]*")


@dataclass(frozen=True, eq=False)
class Equation:
    span: Span
    left: s.Expression
    right: s.Expression


@dataclass(frozen=True, eq=False)
class Statements:
    """The lines of a file, each of which is a keyword and some text."""

    source: Source
    after: dict[str, list[Span]]
    """The rest of each line, by the keyword that begins it."""

    def text(self, keyword: str) -> str:
        return "; ".join(span.one_line for span in self.after[keyword])

    def names(self, keyword: str) -> list[s.Name]:
        return [_name(span) for span in self.after[keyword]]

    def equations(self, keyword: str) -> list[Equation]:
        return [equation(span) for span in self.after[keyword]]

    def require(self, *keywords: str) -> None:
        for keyword in keywords:
            if not self.after[keyword]:
                hint = "check that the file is complete"
                raise UserError(f"there is no `{keyword}` line", Span(self.source, 0, 0), hint)


def statements(source: Source, keywords: Iterable[str]) -> Statements:
    """Sorts a file's lines by their keywords, and refuses any other line."""
    after: dict[str, list[Span]] = {keyword: [] for keyword in keywords}
    for line in lines(source):
        match = _KEYWORD.match(line.text)
        assert match
        if (keyword := match[1].lower()) not in after:
            place = Span(source, line.start, line.start + len(keyword))
            hint = did_you_mean(keyword, after)
            raise UserError(f"a line here cannot start with `{match[1][:40]}`", place, hint)
        after[keyword].append(Span(source, line.start + match.end(), line.end))
    return Statements(source, after)


def lines(source: Source) -> Iterator[Span]:
    """The lines that are not blank, without the space around them."""
    refuse_oversized(source)
    return (Span(source, *match.span()) for match in _LINE.finditer(source.text))


def equation(text: Span) -> Equation:
    try:
        sides = parse(_parser(), "equation", text, Layout().significant)
    except UnexpectedInput as error:
        raise syntax_error(error, _parser(), text, _advice) from None
    return Equation(text, *sides)


def assignment(text: Span, parsed: dict[str, Equation]) -> s.Constant:
    """Parses `NAME = value`.

    Most steps recur in many files, so `parsed` caches them by their text. The inner spans of a
    cached step point into the first file that had it.
    """
    if text.text not in parsed:
        line = equation(text)
        if not isinstance(line.left, s.Name):
            raise UserError("only a name can be assigned", line.left.span, "write NAME = ...")
        parsed[text.text] = line
    line = parsed[text.text]
    return s.Constant(text, cast(s.Name, line.left), line.right)


def _name(text: Span) -> s.Name:
    if not _NAME.fullmatch(text.text):
        raise UserError("expected one name here", text, "give each name a line of its own")
    return s.Name(text, text.text)


def _advice(span: Span, expected: set[str]) -> str | None:
    """A hint for a syntax error, from the tokens that the parser expected."""
    if expected == {"NUMBER"}:
        return "an exponent is a whole number"
    if "RPAR" in expected and not span.text:
        return "a `(` is still open"
    if "PLUS" in expected or "STAR" in expected:
        return "a line has one `=`, and its parentheses must match"
    return "the database has no comments" if span.text == "#" else None


@cache
def _parser() -> Lark:
    return lalr_parser(Path(__file__).parent / "grammar.lark", ["equation"], _TreeBuilder())


@v_args(inline=True)
class _TreeBuilder(Transformer[Token, Any]):
    def equation(self, *sides: s.Expression) -> tuple[s.Expression, ...]:
        return sides

    def operator(self, token: Located) -> Located:
        return token

    def name(self, token: Located) -> s.Name:
        return s.Name(token.span, token.value)

    def number(self, token: Located) -> s.Number:
        return s.Number(token.span, parse_integer(token.value, token.span))

    def unary(self, operator: Located, operand: s.Expression) -> s.Unary:
        return s.Unary(operator.span.to(operand.span), operator.value, operand)

    def binary(self, left: s.Expression, operator: str, right: s.Expression) -> s.Binary:
        return s.Binary(left.span.to(right.span), str(operator), left, right)

    def juxtaposed(self, left: s.Expression, right: s.Expression) -> s.Binary:
        return self.binary(left, "*", right)

    def parentheses(self, start: Located, inner: s.Expression, end: Located) -> s.Expression:
        return replace(inner, span=start.span.to(end.span))
