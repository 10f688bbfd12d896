"""Decides which line ends end a statement, and refuses oversized text before it is parsed."""

from collections.abc import Iterable, Iterator

from lark import Token

from ..diagnostics import Source, limits
from ..diagnostics.parsing import token_span

_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_CONTINUES_A_LINE = {"{", "}", "->", "on", "requires", "ensures", "else"}
_LEAVES_A_LINE_OPEN = {"{", ","}
_ARITHMETIC = {"+", "-", "*", "/", "^"}


class Layout:
    def __init__(self, source: Source) -> None:
        self._source = source
        self.open_brackets: list[Token] = []

    def significant(self, tokens: Iterable[Token]) -> Iterator[Token]:
        brackets = self.open_brackets
        line_end: Token | None = None
        line_is_open = True
        operators = 0
        for token in tokens:
            if token.type == "_NEWLINE":
                if not line_is_open and (not brackets or brackets[-1] == "{"):
                    line_end = line_end or token
                continue
            if line_end and token not in _CONTINUES_A_LINE:
                yield line_end
                operators = operators if brackets else 0
            line_end, line_is_open = None, token in _LEAVES_A_LINE_OPEN
            operators += token in _ARITHMETIC
            if operators > limits.OPERATIONS:
                raise limits.too_many_operations(token_span(self._source, token))
            yield token
            self._track(token)

    def _track(self, token: Token) -> None:
        if token in _CLOSERS:
            self.open_brackets.append(token)
            if len(self.open_brackets) > limits.NESTING:
                raise limits.too_deep(token_span(self._source, token))
        elif token in _CLOSERS.values():
            self.open_brackets.pop()  # the parser has accepted it, so it matches
