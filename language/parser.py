"""Parses text into the tree of `syntax.py`, with Lark's LALR(1) parser for `grammar.lark`.

The tree is built during the parse, so a long expression needs no recursion. `recovery.py` feeds the
parser, and goes on after an error.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any, Literal
from unicodedata import normalize

from lark import Lark, Token, Transformer, v_args
from msgspec.structs import replace

from ..diagnostics import Source, Span, UserError, did_you_mean, parse_integer
from ..diagnostics.parsing import Located
from ..files.parser_tables import lalr_parser
from . import syntax as s
from .advice import reserved_words
from .layout import CONTEXTUAL_KEYWORDS, refuse_oversized
from .recovery import RecoveringParser

BYTE_ORDERS: dict[str, Literal["big", "little"]] = {"big_endian": "big", "little_endian": "little"}


def parse_file(source: Source) -> list[s.Declaration | s.Use]:
    return _parse(source, "file")


def parse_expression(source: Source) -> s.Expression:
    return _parse(source, "expression")


def parse_statements(source: Source) -> list[s.Statement]:
    """Parses what an instruction does, in a target file."""
    return _parse(source, "statements")


def _parse(source: Source, start: str) -> Any:
    refuse_oversized(source)
    return RecoveringParser(_parser(), source, start).parse()


@cache
def _parser() -> Lark:
    grammar = Path(__file__).parent / "grammar.lark"
    return lalr_parser(grammar, ["file", "expression", "statements", "stray"], _TreeBuilder())


def keywords() -> list[str]:
    """The words that the grammar gives a meaning."""
    return sorted([*reserved_words(_parser()), *CONTEXTUAL_KEYWORDS, *BYTE_ORDERS])


def token_pattern(terminal: str) -> str:
    """The regular expression of one of the grammar's terminals, such as NAME."""
    return _parser().get_terminal(terminal).pattern.value


def _collect(_: object, *items: Any) -> list[Any]:
    return list(items)


def _first(_: object, item: Any) -> Any:
    return item


@v_args(inline=True)
class _TreeBuilder(Transformer[Token, Any]):
    """Builds the syntax tree. Each method takes the children of the grammar's rule of its name."""

    file = parameters = domain = names = block = targets = arguments = clause = claims = _collect
    ghosts = statements = _collect
    modifier = operator = _first

    def name(self, token: Located) -> s.Name:
        return s.Name(token.span, normalize("NFKC", token.value))  # a subscript is a plain digit

    def number(self, token: Located) -> s.Number:
        if re.fullmatch(r"[1-9]\d*(?:[g-zG-Z]\w*|[a-fA-F]\d?)", token):
            hint = "a product is written with `*`, as in 2*x"
            raise UserError(f"`{token[:70]}` is not a number", token.span, hint)
        return s.Number(token.span, parse_integer(token.value, token.span))

    def unary(self, operator: Located, operand: s.Expression) -> s.Unary:
        return s.Unary(operator.span.to(operand.span), operator.value, operand)

    def binary(self, left: s.Expression, operator: Token, right: s.Expression) -> s.Binary:
        return s.Binary(left.span.to(right.span), operator.value, left, right)

    def superscript(self, base: s.Expression, token: Located) -> s.Binary:
        digits = normalize("NFKC", token.value.removeprefix("⁻"))
        exponent: s.Expression = s.Number(token.span, parse_integer(digits, token.span))
        if token.startswith("⁻"):
            exponent = s.Unary(token.span, "-", exponent)
        return s.Binary(base.span.to(token.span), "^", base, exponent)

    def range(self, start: s.Expression, stop: s.Expression) -> s.Range:
        return s.Range(start.span.to(stop.span), start, stop)

    def attribute(self, base: s.Expression, _: Token, name: s.Name) -> s.Attribute:
        return s.Attribute(base.span.to(name.span), base, name)

    def index(self, base: s.Expression, _: Token, index: s.Expression, end: Located) -> s.Index:
        return s.Index(base.span.to(end.span), base, index)

    def call(self, name: s.Name, _: Token, arguments: list[s.Expression], end: Located) -> s.Call:
        return s.Call(name.span.to(end.span), name, arguments)

    def lanes(self, keyword: Located, *parts: Any) -> s.Lanes:
        call = self.call(*parts)
        return s.Lanes(keyword.span.to(call.span), call)

    def parentheses(self, start: Located, items: list[s.Expression], end: Located) -> s.Node:
        span = start.span.to(end.span)
        return replace(items[0], span=span) if len(items) == 1 else s.Tuple(span, items)

    def array(self, start: Located, items: list[s.Expression], end: Located) -> s.Array:
        return s.Array(start.span.to(end.span), items)

    def expressions(self, *items: s.Expression) -> s.Expression:
        if len(items) == 1:
            return items[0]
        return s.Tuple(items[0].span.to(items[-1].span), list(items))

    def type(self, name: s.Name, *sizes: s.Expression) -> s.Type:
        return s.Type(name.span, name, list(sizes))

    def constant(self, keyword: Located, name: s.Name, *parts: Any) -> s.Node:
        value, *others = parts[1::2]  # without the `=` and the `else`s
        if others and keyword != "param":
            hint = "use select(c, u, v); only a `param` has further values to try"
            raise UserError("a `const` has one value", others[0].span, hint)
        return s.Constant(keyword.span.to(value.span), name, value, keyword == "param", others)

    def definition(self, name: s.Name, value: s.Expression) -> s.Constant:
        return s.Constant(name.span.to(value.span), name, value)

    def declare(self, name: s.Name, type: s.Type, value: s.Expression | None) -> s.Declare:
        return s.Declare(name.span, name, type, value)

    def assign(self, targets: list[s.Expression], value: s.Expression) -> s.Assign:
        span = targets[0].span.to(value.span)
        if len(targets) == 1 and isinstance(targets[0], s.Tuple):  # (x, y) = ...
            targets = targets[0].items
        return s.Assign(span, targets, value)

    def call_statement(self, call: s.Expression) -> s.CallStatement:
        # `return()` is what an instruction of a target may do.
        if word := re.match(
            r"(?i)return\b(?!\(\))|(?:end(?:if|for|while)?|fi|od)$", call.span.text
        ):
            span = Span(call.span.source, call.span.start, call.span.start + word.end())
            hint = "the head names the outputs, and `}` ends a block"
            raise UserError(f"unexpected `{word[0]}`", span, hint)
        return s.CallStatement(call.span, call)

    def conditional(self, leaky: Token | None, keyword: Located, *parts: Any) -> s.If:
        condition, then, _, otherwise = parts
        is_else_if = isinstance(otherwise, s.If)
        rest: list[s.Statement] = [otherwise] if is_else_if else otherwise or []
        return s.If(keyword.span.to(condition.span), condition, then, rest, bool(leaky))

    def for_loop(self, leaky: Token | None, keyword: Located, *parts: Any) -> s.For:
        variable, _, sequence, body = parts
        return s.For(keyword.span.to(sequence.span), variable, sequence, body, bool(leaky))

    def while_loop(self, leaky: Token | None, keyword: Located, *parts: Any) -> s.While:
        condition, body = parts
        return s.While(keyword.span.to(condition.span), condition, body, bool(leaky))

    def reject(self, leaky: Token | None, keyword: Located, *parts: Any) -> s.Reject:
        _, condition = parts
        return s.Reject(keyword.span.to((condition or keyword).span), condition, bool(leaky))

    def check(self, keyword: Located, condition: s.Expression) -> s.Check:
        return s.Check(keyword.span.to(condition.span), condition)

    def ordered(self, keyword: Located, body: list[s.Statement]) -> s.Ordered:
        return s.Ordered(keyword.span, body)

    def parameter(self, modifier: Token | None, name: s.Name, *parts: Any) -> s.Parameter:
        type, order, default = parts
        if order and order.text not in BYTE_ORDERS:
            hint = did_you_mean(order.text, BYTE_ORDERS, "is a comma missing?")
            raise UserError(f"unexpected `{order.text}`", order.span, hint)
        byte_order = BYTE_ORDERS[order.text] if order else None
        word = modifier.value if modifier else None
        return s.Parameter(name.span, name, type, word, default, byte_order)

    def results(self, parameters: list[s.Parameter] | None = None) -> list[s.Parameter]:
        return parameters or []

    def clauses(self, *clauses: tuple[str, list[s.Expression]]) -> s.Contract:
        def under(keyword: str) -> list[s.Expression]:
            lists = (claims for kind, claims in clauses if kind == keyword)
            return [claim for claims in lists for claim in claims]

        return s.Contract(under("requires"), under("ensures"), under("accepts"))

    def kind(self, *words: Any) -> list[Any]:
        return [word for word in words if word]

    def routine(self, kind: list[Any], name: s.Name, *parts: Any) -> s.Routine:
        first: Located = kind[0]
        wipes = s.Number(first.span, 1 if first.value == "wiping" else 0)
        if "(" in kind:  # wiping(condition) program
            wipes = kind[2]
        return s.Routine(first.span.to(name.span), name, kind[-1] == "program", wipes, *parts)

    def property(self, name: s.Name, value: s.Expression) -> s.Property:
        return s.Property(name.span, name, value)

    def shape(self, name: s.Name, parameters: list[s.Name], *parts: Any) -> s.Shape:
        coordinates, contract, *items = parts
        return s.Shape(name.span, name, parameters, coordinates, contract, items)

    def coordinates(self, name: s.Name, stored: list[s.Name], *parts: Any) -> s.Coordinates:
        domain, *facts = parts
        definitions = [fact for fact in facts if isinstance(fact, s.Constant)]
        relations = [fact for fact in facts if not isinstance(fact, s.Constant)]
        for relation in relations:
            if not isinstance(relation, s.Binary) or relation.operator != "==":
                hint = "write a definition, as in x = X / Z, or a relation, as in x*y == T / Z"
                raise UserError("this is not an equation", relation.span, hint)
        return s.Coordinates(name.span, name, stored, domain, definitions, relations)

    def curve(self, name: s.Name, shape: s.Name, *definitions: s.Constant) -> s.Curve:
        return s.Curve(name.span, name, shape, list(definitions))

    def use_file(self, path: Located) -> s.Use:
        return s.Use(path.span, path.value[1:-1], from_library=False)

    def use_library(self, package: s.Name, module: s.Name) -> s.Use:
        if package.text != "library":
            hint = f'write `use library.{module.text}`, or a path in quotes: use "file.uc"'
            raise UserError(f"unknown package `{package.text}`", package.span, hint)
        return s.Use(module.span, module.text, from_library=True)
