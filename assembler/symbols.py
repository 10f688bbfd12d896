"""Names, and the expressions that use them. A name may be used before the line that defines it."""

from __future__ import annotations

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..diagnostics import Span, UserError, did_you_mean, limits
from ..diagnostics.numbers import checked_power, constant_too_large, within_limit
from .parser import OperandTerm

_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "%": operator.mod,
    "&": operator.and_,
    "|": operator.or_,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Literal:
    """`#value`: a constant that the assembler finds a place for."""

    value: int


class ExpressionVocabulary(Protocol):
    """What an engine adds to expressions: its places in memory, and its functions."""

    def place_named(self, name: str) -> Any | None: ...
    def offset(self, place: Any, distance: int, span: Span) -> Any: ...
    def function(self, name: str, argument: int, span: Span) -> int: ...


@dataclass
class _Symbol:
    span: Span | None
    value: Any = None
    pending: tuple[OperandTerm, SymbolScope] | None = None
    """The expression that defines the symbol, and its scope, until the value is first needed."""
    evaluating: bool = False
    """Whether that expression is being evaluated. Meeting the symbol then shows a cycle."""


@dataclass(eq=False)
class SymbolScope:
    """The file's names, or those of one expansion of a macro or a `.rept`."""

    vocabulary: ExpressionVocabulary
    parent: SymbolScope | None = None
    expanded_at: tuple[Span, ...] = ()
    """The macro calls that led here, the outermost first."""
    symbols: dict[str, _Symbol] = field(default_factory=dict[str, _Symbol])

    def child(self) -> SymbolScope:
        return SymbolScope(self.vocabulary, self, self.expanded_at)

    def predefine(self, name: str, value: int) -> None:
        self.symbols[name] = _Symbol(None, value)

    def define(self, name: OperandTerm, value: Any) -> None:
        self._add(name, _Symbol(name.span, value))

    def define_as(self, name: OperandTerm, term: OperandTerm, scope: SymbolScope) -> None:
        """Defines a name as an expression, to be evaluated in `scope` when it is first used."""
        self._add(name, _Symbol(name.span, pending=(term, scope)))

    def integer(self, term: OperandTerm, depth: int = 0) -> int:
        return _as_number(self.evaluate(term, depth), term)

    def evaluate(self, term: OperandTerm, depth: int = 0) -> Any:
        """The value of an expression: a number, a text, a `Literal` or a place in memory."""
        if depth > 2 * limits.NESTING:
            raise limits.too_deep(term.span)
        match term.kind, term.value, term.parts:
            case "name", _, _:
                return self._lookup(term, depth)
            case "call", name, (argument,):
                return self.vocabulary.function(name, self.integer(argument, depth + 1), term.span)
            case "index", name, (index,):
                base = self._lookup(OperandTerm(term.span, "name", name), depth)
                return self.vocabulary.offset(base, self.integer(index, depth + 1), term.span)
            case "operator", sign, (operand,):
                value = self.integer(operand, depth + 1)
                if sign == "#":
                    return Literal(value)
                return -value if sign == "-" else ~value
            case "operator", sign, (left, right):
                a, b = self.evaluate(left, depth + 1), self.integer(right, depth + 1)
                if sign in ("+", "-") and not isinstance(a, int):
                    return self.vocabulary.offset(a, b if sign == "+" else -b, term.span)
                return _arithmetic(sign, _as_number(a, left), b, term)
            case "setting", _, _:
                raise UserError("a name cannot be set here", term.span, "write only the value")
            case _:
                return term.value

    def _add(self, name: OperandTerm, symbol: _Symbol) -> None:
        if name.kind != "name":
            raise UserError("expected a name", name.span, "use letters, digits and `_`")
        if name.value.isupper() and self.vocabulary.place_named(name.value):
            hint = "choose another name, or write it in lower case"
            raise UserError(f"`{name.value}` already names a place in memory", name.span, hint)
        if first := self.symbols.get(name.value):
            hint = f"the first is at {first.span}; rename one of them"
            raise UserError(f"`{name.value}` is defined twice", name.span, hint)
        self.symbols[name.value] = symbol

    def _lookup(self, name: OperandTerm, depth: int) -> Any:
        """The value of a name in the innermost scope that has it, or else the place so called."""
        scopes: list[SymbolScope] = [self]
        while name.value not in scopes[-1].symbols and scopes[-1].parent:
            scopes.append(scopes[-1].parent)
        symbol = scopes[-1].symbols.get(name.value)
        if symbol is None:
            if place := self.vocabulary.place_named(name.value):
                return place
            known = [known for scope in scopes for known in scope.symbols]
            hint = did_you_mean(name.value, known, "define it as a label, or with `=` or `.var`")
            raise UserError(f"unknown name `{name.value}`", name.span, hint)
        if symbol.pending:
            if symbol.evaluating:
                hint = "a name has one value; it cannot be updated"
                raise UserError(f"`{name.value}` depends on itself", name.span, hint)
            term, scope = symbol.pending
            symbol.evaluating = True
            try:
                symbol.value, symbol.pending = scope.evaluate(term, depth + 1), None
            finally:
                symbol.evaluating = False
        return symbol.value


def _as_number(value: Any, term: OperandTerm) -> int:
    if not isinstance(value, int):
        hint = "a place in memory, or a text, cannot stand here"
        raise UserError("expected a number", term.span, hint)
    return value


def _arithmetic(sign: str, a: int, b: int, term: OperandTerm) -> int:
    if sign in ("/", "%") and b == 0:
        raise UserError("division by zero", term.span, "check the divisor")
    if sign in ("^", "<<", ">>") and b < 0:
        raise UserError(f"`{sign}` cannot take a negative count", term.span, "check its sign")
    if sign == "^":
        return checked_power(a, b, term.span)
    if sign == "<<" and b > limits.CONSTANT_BITS:
        raise constant_too_large(term.span)
    return within_limit(int(_BINARY[sign](a, b)), term.span)
