"""Parses assembly, a line at a time."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from ..diagnostics import Span, UserError, limits, parse_integer
from ..diagnostics.parsing import Located, parse, syntax_error
from ..files.parser_tables import lalr_parser

_COMMAS = "operands are separated by commas"


class OperandTerm(NamedTuple):
    """An operand, or part of one. `value` is the text, the number, or the operator."""

    span: Span
    kind: Literal["name", "number", "string", "operator", "call", "index", "setting"]
    value: Any
    parts: tuple[OperandTerm, ...] = ()
    depth: int = 0
    """How deeply the parts nest."""


class Statement(NamedTuple):
    """One line. A definition, `NAME = value`, is the operation `=` with two operands."""

    span: Span
    label: OperandTerm | None
    operation: OperandTerm | None
    operands: tuple[OperandTerm, ...]
    parallel: tuple[Statement, ...] = ()
    """The statements that follow after `||`, and share this one's word."""

    @property
    def keyword(self) -> str:
        return self.operation.value.lower() if self.operation else ""


def parse_line(line: Span) -> Statement:
    try:
        label, statements = parse(_parser(), "line", line)
    except UnexpectedInput as error:
        raise syntax_error(error, _parser(), line, _advice) from None
    if not statements:
        return Statement(line, label, None, ())
    first, *parallel = (
        Statement(parts[0].span.to(parts[-1].span), None, parts[0], tuple(parts[1:]))
        for parts in statements
    )
    return first._replace(label=label, parallel=tuple(parallel))


def _advice(span: Span, expected: set[str]) -> str | None:
    """The hint for a syntax error that comes from the habits of another assembler."""
    if span.text in ("#", "/"):
        return "a comment starts with `;`"
    if span.text.isalnum() and "COMMA" in expected:
        return _COMMAS
    return None


@cache
def _parser() -> Lark:
    return lalr_parser(Path(__file__).parent / "grammar.lark", ["line"], _TermBuilder())


def _compound(span: Span, kind: Any, value: str, *parts: OperandTerm) -> OperandTerm:
    depth = 1 + max(part.depth for part in parts)
    if depth > limits.NESTING:
        raise limits.too_deep(span)
    return OperandTerm(span, kind, value, parts, depth)


@v_args(inline=True)
class _TermBuilder(Transformer[Token, Any]):
    """Builds the terms while a line is parsed. Each method is a rule of `grammar.lark`."""

    def line(
        self, label: OperandTerm | None, *statements: list[OperandTerm] | None
    ) -> tuple[OperandTerm | None, Any]:
        return label, [parts for parts in statements if parts]

    def label(self, name: OperandTerm) -> OperandTerm:
        return name

    def operator(self, token: Located) -> Located:
        return token

    def operation(self, *parts: OperandTerm) -> list[OperandTerm]:
        return list(parts)

    def macro_head(self, directive: OperandTerm, *names: OperandTerm) -> list[OperandTerm]:
        """The head of a macro, the only place where no comma need follow an operand."""
        if directive.value.lower() != ".macro":
            raise UserError(f"unexpected `{names[1].value}`", names[1].span, _COMMAS)
        return [directive, *names]

    def definition(self, name: OperandTerm, value: OperandTerm) -> list[OperandTerm]:
        return [OperandTerm(name.span, "name", "="), name, value]

    def name(self, token: Located) -> OperandTerm:
        return OperandTerm(token.span, "name", token.value)

    def number(self, token: Located) -> OperandTerm:
        return OperandTerm(token.span, "number", parse_integer(token.value, token.span))

    def string(self, token: Located) -> OperandTerm:
        return OperandTerm(token.span, "string", token.value[1:-1].replace('""', '"'))

    def unary(self, operator: Located, operand: OperandTerm) -> OperandTerm:
        return _compound(operator.span.to(operand.span), "operator", operator.value, operand)

    def binary(self, left: OperandTerm, operator: Located, right: OperandTerm) -> OperandTerm:
        return _compound(left.span.to(right.span), "operator", operator.value, left, right)

    def call(self, name: OperandTerm, argument: OperandTerm) -> OperandTerm:
        return _compound(name.span.to(argument.span), "call", name.value, argument)

    def index(self, name: OperandTerm, index: OperandTerm) -> OperandTerm:
        return _compound(name.span.to(index.span), "index", name.value, index)

    def setting(self, name: OperandTerm, value: OperandTerm) -> OperandTerm:
        return _compound(name.span.to(value.span), "setting", name.value, value)
