"""Decides which line ends end a statement, and refuses oversized text before it is parsed."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from lark import Token

from ..diagnostics import Source, Span, limits
from ..diagnostics.parsing import token_span

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CONTINUES_A_LINE = {"{", "}", "->", "on", "requires", "ensures", "else"}
_ENDS_AN_OPERAND = {"NAME", "NUMBER", "RPAR", "RSQB"}
_LEAVES_A_LINE_OPEN = {"{", ","}
_COMMENT_OR_OPERATOR = re.compile(r"#.*|->|(?P<operator>[-+*/^%]|\b(?:and|x?or)\b)")


def refuse_oversized(source: Source) -> None:
    """Counting operators is far quicker than parsing them."""
    operators = (m for m in _COMMENT_OR_OPERATOR.finditer(source.text) if m["operator"])
    for beyond in islice(operators, limits.OPERATIONS, limits.OPERATIONS + 1):
        raise limits.too_many_operations(Span(source, *beyond.span()))


def _with_given(tokens: Iterable[Token]) -> Iterator[Token]:
    """`given` is a keyword only before a name."""
    remaining = iter(tokens)
    for token in remaining:
        if token.value == "given" and (following := next(remaining, None)):
            token.type = "_GIVEN" if following.type == "NAME" else token.type
            yield token
            token = following
        yield token


class Layout:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.open_brackets: list[Token] = []

    def significant(self, tokens: Iterable[Token]) -> Iterator[Token]:
        brackets = self.open_brackets
        line_end: Token | None = None
        line_is_open = True
        has_operand = False
        for token in _with_given(tokens):
            if token.type == "_NEWLINE":
                if not line_is_open and (not brackets or brackets[-1] == "{"):
                    line_end = line_end or token
                continue
            # `accepts` is a keyword only outside all brackets, where no name could stand.
            if token.value == "accepts" and has_operand and not brackets:
                token.type = "ACCEPTS"
            has_operand = token.type in _ENDS_AN_OPERAND
            is_clause = token.type in ("_GIVEN", "ACCEPTS")
            if line_end and token.value not in _CONTINUES_A_LINE and not is_clause:
                yield line_end
            line_end, line_is_open = None, token.value in _LEAVES_A_LINE_OPEN
            yield token
            self._track(token)

    def _track(self, token: Token) -> None:
        if token.value in _CLOSERS:
            self.open_brackets.append(token)
            if len(self.open_brackets) > limits.NESTING:
                raise limits.too_deep(token_span(self._source, token))
        elif token.value in _CLOSERS.values():
            self.open_brackets.pop()  # the parser has accepted it, so it matches
