"""Formats names, expressions and comments for a `.uc` text."""

import re
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from ...diagnostics import Source, Span, UserError, printable
from ...language import syntax as s
from ...language.parser import parse_expression
from .parsing import Equation

_WIDTH = 100
_SUM, _PRODUCT, _SIGNED, _POWER, _ATOM = range(5)
_PRECEDENCES = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT, "^": _POWER}


@dataclass(frozen=True)
class WrittenLine:
    """A line of the text, with the database's line that it came from."""

    text: str = ""
    origin: Span | None = None


def comment(text: str) -> list[WrittenLine]:
    wrapped = textwrap.wrap(printable(text), _WIDTH - 2, break_on_hyphens=False)
    return [WrittenLine(f"# {line}") for line in wrapped]


def indented(lines: Iterable[WrittenLine]) -> list[WrittenLine]:
    return [WrittenLine(line.text and f"    {line.text}", line.origin) for line in lines]


def statement(head: str, value: str, origin: Span | None, depth: int = 1) -> list[WrittenLine]:
    """The lines of a statement at this depth of indentation.

    A value that is too long for one line is wrapped within parentheses.
    """
    room = _WIDTH - 4 * depth
    if len(head) + len(value) < room:
        return [WrittenLine(f"{head} {value}", origin)]
    # The blank after an operator is hidden from `wrap`, so that lines break before operators.
    terms = re.sub(r"(?<=[-+*/=]) ", "\0", value)
    wrapped = textwrap.wrap(terms, room - 4, break_long_words=False, break_on_hyphens=False)
    inner = [WrittenLine(line.replace("\0", " "), origin) for line in wrapped]
    return [WrittenLine(f"{head} (", origin), *indented(inner), WrittenLine(")", origin)]


def fresh(wanted: str, taken: Iterable[str]) -> str:
    """A legal name like the wanted one.

    `2P` becomes `_2P`, and a name that is reserved or taken gains a `_`.
    """
    name, taken = re.sub(r"[^A-Za-z0-9_]|^(?=\d)|^$", "_", wanted), set(taken)
    while name in taken or _is_reserved(name):
        name += "_"
    return name


def renamed(wanted: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    """A distinct legal name for each wanted one. A name that is legal and free is not changed."""
    wanted, taken = list(dict.fromkeys(wanted)), set(taken)
    names = {name: name for name in wanted if name not in taken and fresh(name, ()) == name}
    for name in wanted:
        if name not in names:
            names[name] = fresh(name, [*taken, *names.values()])
    return {name: names[name] for name in wanted}


@cache
def _is_reserved(name: str) -> bool:
    try:
        return name.islower() and not isinstance(parse_expression(Source("", name)), s.Name)
    except UserError:
        return True


@dataclass(frozen=True)
class Printer:
    """Formats the database's expressions, with the language's `names` for the database's."""

    names: Mapping[str, str]
    is_binary: bool

    def knowing(self, names: Mapping[str, str]) -> "Printer":
        """A printer with further names."""
        return Printer({**self.names, **names}, self.is_binary)

    def equation(self, line: Equation) -> str:
        return f"{self._text(line.left, _SUM)} == {self._text(line.right, _SUM)}"

    def value(self, node: s.Expression) -> str:
        return self._text(node, _SUM, times=" * ")

    def _text(self, node: s.Expression, least: int, times: str = "*") -> str:
        """Formats a node, within parentheses if its precedence is below `least`.

        `times` is how its outermost products are written.
        """
        if _precedence(node) < least:
            return f"({self._text(node, _SUM)})"
        match node:
            case s.Name():
                return self.names[node.text]
            case s.Number():
                # In a binary field the database's 3 is 1 + 1 + 1, which is 1. The language would
                # read 3 as the polynomial z + 1.
                return _literal(node.value % 2 if self.is_binary else node.value)
            case s.Call():
                return f"{node.callee.text}({self._text(node.arguments[0], _SUM)})"
            case s.Unary():
                return f"-{self._text(node.operand, _POWER)}"
            case s.Binary(operator="^", right=s.Number(value=exponent)):
                return f"{self._text(node.left, _ATOM)}^{_literal(exponent)}"
            case s.Binary(operator="+" | "-"):
                left, right = self._text(node.left, _SUM), self._text(node.right, _PRODUCT)
                return f"{left} {node.operator} {right}"
            case s.Binary(operator="*", left=s.Binary(operator="/")):
                return f"{self._text(node.left, _ATOM)}{times}{self._text(node.right, _POWER)}"
        assert isinstance(node, s.Binary)
        sign, inner = (times, times) if node.operator == "*" else (" / ", "*")
        return f"{self._text(node.left, _PRODUCT, inner)}{sign}{self._text(node.right, _POWER)}"


def _precedence(node: s.Expression) -> int:
    if isinstance(node, s.Binary):
        return _PRECEDENCES[node.operator]
    return _SIGNED if isinstance(node, s.Unary) else _ATOM


def _literal(value: int) -> str:
    return hex(value) if value >> 64 else str(value)
