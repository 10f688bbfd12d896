"""Decides which line ends end a statement, and refuses oversized text before it is parsed."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from ..diagnostics import Source, Span, limits
from ..diagnostics.parsing import Located

CONTEXTUAL_KEYWORDS = ("accepts", "given")
"""Words that are keywords only where no name could stand. Elsewhere they may name variables."""
CONTINUES_A_LINE = {"{", "}", "->", "on", "requires", "ensures", "else"}
"""The tokens that, at the start of a line, continue the statement of the line before."""
ENDS_AN_OPERAND = {"NAME", "NUMBER", "SUPERSCRIPT", "RPAR", "RSQB"}
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_LEAVES_A_LINE_OPEN = {"{", ","}
_COMMENT_OR_OPERATOR = re.compile(
    r"#.*|->|(?P<operator>[-+*/^%]|\b(?:and|x?or)\b|[^\x00-\x7f\s₀-₉←])"
)
"""Matches an operator, or else a comment or `->`, so that the signs in those are not counted.

Every non-ASCII character counts as an operator, except blanks, subscripts and the assignment arrow.
"""


def refuse_oversized(source: Source) -> None:
    """Refuses a text with too many operators. Counting them is far quicker than parsing them."""
    operators = (m for m in _COMMENT_OR_OPERATOR.finditer(source.text) if m["operator"])
    if one_too_many := next(islice(operators, limits.OPERATIONS, None), None):
        raise limits.too_many_operations(Span(source, *one_too_many.span()))


def with_given(tokens: Iterable[Located]) -> Iterator[Located]:
    """The tokens, with `given` marked as a keyword where a name follows it."""
    remaining = iter(tokens)
    for token in remaining:
        if token.value == "given" and (following := next(remaining, None)):
            if following.type == "NAME":
                token.type = "_GIVEN"
            yield token
            token = following
        yield token


class Layout:
    """Follows the brackets of a text, since they decide what its line ends mean."""

    def __init__(self) -> None:
        self.open_brackets: list[Located] = []

    def significant(self, tokens: Iterable[Located]) -> Iterator[Located]:
        """The tokens, without the line ends that end no statement."""
        brackets = self.open_brackets
        line_end: Located | None = None  # held back until the next token shows whether it counts
        line_is_open = True  # whether the last token needs more to follow it
        has_operand = False  # whether the last token ends an operand
        takes_else = False  # whether an `else` would continue the statement
        is_constant = False  # whether the statement is a `const` or a `param`
        for token in tokens:
            if token.type == "_NEWLINE":
                if not line_is_open and (not brackets or brackets[-1] == "{"):
                    line_end = line_end or token
                continue
            if token.value == "accepts" and has_operand and not brackets:
                token.type = "ACCEPTS"
            has_operand = token.type in ENDS_AN_OPERAND
            is_clause = token.type in ("_GIVEN", "ACCEPTS")
            continues = takes_else if token.value == "else" else token.value in CONTINUES_A_LINE
            if line_end and not continues and not is_clause:
                is_constant = False
                yield line_end
            is_constant = is_constant or token.value in ("param", "const")
            takes_else = is_constant or token.value == "}"
            line_end, line_is_open = None, token.value in _LEAVES_A_LINE_OPEN
            yield token
            self._track(token)

    def _track(self, token: Located) -> None:
        if token.value in _CLOSERS:
            self.open_brackets.append(token)
            if len(self.open_brackets) > limits.NESTING:
                raise limits.too_deep(token.span)
        elif token.value in _CLOSERS.values():
            self.open_brackets.pop()  # the parser has accepted it, so it matches
