"""Explains unknown names that come from the notation of an RFC, a paper or Sage.

The hint shows the line rewritten in this language: `inv(x)` becomes `x^-1`, and `X1Y2` becomes
`X1*Y2`.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import TypeGuard

from ..diagnostics import Span, UserError
from ..fields import PrimeField
from . import syntax as s
from .expressions import ExpressionChecker
from .failures import UnknownName
from .transcribing import SUPERSCRIPTS, grouped

_FUNCTIONS = {
    ("cmov", 3): "select({2}, {1}, {0})",  # RFC 9380: the first value, unless the bit is set
    ("inv0", 1): "{grouped[0]}^-1",
    ("inv", 1): "{grouped[0]}^-1",
    ("inverse", 1): "{grouped[0]}^-1",
    ("modp_inv", 1): "{grouped[0]}^-1",
    ("sqr", 1): "{grouped[0]}^2",
    ("square", 1): "{grouped[0]}^2",
    ("pow", 2): "{grouped[0]}^{grouped[1]}",
    ("is_square", 1): "({grouped[0]}^((p - 1) / 2) != -1)",
    ("sgn0", 1): "scalar({0})[0]",
    ("f", 1): "field({0})",
    ("fp", 1): "field({0})",
}
"""Templates for foreign functions, by lower-case name and number of arguments.

`{0}` is the first argument, and `{grouped[0]}` is the same in parentheses if it needs them.
"""
_VALUES = {"true": "1", "false": "0"}
_LONGEST_STATEMENT = 1_000  # characters
_LONGEST_PRODUCT = 40  # characters


def unknown_names(
    first: UnknownName, statement: s.Statement, checker: ExpressionChecker
) -> list[UserError]:
    """The errors for all the unknown names of a statement, whose check stopped at the `first`.

    The names that a rewriting of the line removes share one error, whose hint shows that rewriting.
    """
    if len(statement.span.text) > _LONGEST_STATEMENT:
        return [first]
    rewriter = _Rewriter(statement, checker)
    errors: list[UserError] = []
    is_rewritten = False
    for error in [first, *_all_unknown(statement, checker)]:
        diagnostic = error.diagnostics[0]
        if not (diagnostic.span and rewriter.replaces(diagnostic.span)):
            errors.append(error)
        elif not is_rewritten:
            errors.append(UnknownName(diagnostic.message, diagnostic.span, rewriter.hint()))
            is_rewritten = True
    return errors


def _all_unknown(statement: s.Statement, checker: ExpressionChecker) -> Iterator[UnknownName]:
    targets = statement.targets if isinstance(statement, s.Assign) else []
    for node in s.expressions_in(statement):
        try:
            if isinstance(node, s.Name) and node not in targets:
                checker.access(node)
            elif isinstance(node, s.Call) and not checker.calls.is_known(node):
                checker.calls.routine_of(node)
        except UserError as error:
            if isinstance(error, UnknownName):
                yield error


class _Rewriter:
    """Rewrites a statement's foreign functions, truth values and products without a `*`."""

    def __init__(self, statement: s.Statement, checker: ExpressionChecker) -> None:
        self._statement = statement
        self._targets = statement.targets if isinstance(statement, s.Assign) else []
        self._values = set(checker.visible_names(statement.span))
        self._is_prime_field = isinstance(checker.values.field, PrimeField)
        self._is_known = checker.calls.is_known

    def replaces(self, name: Span) -> bool:
        """Whether the rewritten statement does without the name at that place."""
        for node in s.expressions_in(self._statement):
            head = node.callee if isinstance(node, s.Call) else node
            if head.span == name and (self._as_product(node) or self._as_built_in(node)):
                return True
        return False

    def hint(self) -> str:
        """The statement's line, rewritten."""
        parts, start = s.children(self._statement), self._statement.span
        source, end = start.source, parts[-1].span.end
        rest = Span(source, end, end).after(_LONGEST_STATEMENT).partition("\n")[0]
        line = Span(source, start.start - start.column + 1, end + len(rest))
        return f"write `{' '.join(self._with_parts(line, parts).split())}`"

    def _with_parts(self, span: Span, parts: list[s.Node]) -> str:
        """The text of a span, with each of these nodes within it rewritten."""
        text, position = "", span.start
        for part in parts:
            text += span.source.text[position : part.span.start] + self._text(part)
            position = part.span.end
        return text + span.source.text[position : span.end]

    def _text(self, node: s.Node) -> str:
        in_parentheses = node.span.text.startswith("(")
        if product := self._as_product(node):
            return grouped(product) if in_parentheses else product
        if not (replacement := self._as_built_in(node)):
            return self._with_parts(node.span, s.children(node))
        is_base = node.span.after(40).lstrip(" ").startswith(("^", "[", *SUPERSCRIPTS))
        return grouped(replacement) if is_base or in_parentheses else replacement

    def _is_unknown_name(self, node: s.Node) -> TypeGuard[s.Name]:
        if not isinstance(node, s.Name):
            return False
        return node.text not in self._values and node not in self._targets

    def _as_built_in(self, node: s.Node) -> str | None:
        """The language's own form of a foreign name or call, such as `x^-1` for `inv(x)`."""
        if self._is_unknown_name(node):
            return _VALUES.get(node.text.lower())
        if not isinstance(node, s.Call) or self._is_known(node):
            return None
        name, arguments = node.callee.text.lower(), node.arguments
        if name == "pow" and [each.span.text for each in arguments[2:]] == ["p"]:
            arguments = arguments[:2]
        if not (template := _FUNCTIONS.get((name, len(arguments)))):
            return None
        if name == "is_square" and not self._is_prime_field:
            return None
        texts = [self._text(each) for each in arguments]
        return template.format(*texts, grouped=[grouped(text) for text in texts])

    def _as_product(self, node: s.Node) -> str | None:
        """The product that a node means: `X1*Y2` for `X1Y2`, and `a*(x + y)` for `a(x + y)`."""
        if node.span.before(40).rstrip().endswith(("/", "^")):
            # `a/X1Y2` may mean `a/(X1*Y2)` or `(a/X1)*Y2`, and a power is as unclear.
            return None
        if self._is_unknown_name(node):
            return self._factors(node.text)
        if not isinstance(node, s.Call) or self._is_known(node) or len(node.arguments) != 1:
            return None
        name = node.callee.text
        factor = name if name in self._values else self._factors(name)
        return f"{factor}*({self._text(node.arguments[0])})" if factor else None

    def _factors(self, name: str) -> str | None:
        """A name as a product of known names, if there is just one way to read it so."""

        @cache
        def readings(rest: str) -> list[str]:
            found = [rest] if rest in self._values else []
            for length in range(1, len(rest)):
                if rest[:length] in self._values:
                    found += [f"{rest[:length]}*{tail}" for tail in readings(rest[length:])]
            return found[:2]  # two are enough to show that it is ambiguous

        # Without a digit, as in `AA` or `tmp`, it is more likely a variable that was forgotten.
        if len(name) > _LONGEST_PRODUCT or not re.search("[0-9]", name):
            return None
        return readings(name)[0] if len(readings(name)) == 1 else None
