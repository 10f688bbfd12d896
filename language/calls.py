"""Checks calls: of formulas, of formulas in lanes, and of the built-in functions."""

from __future__ import annotations

from itertools import starmap
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..diagnostics import Span, UserError, plural
from . import syntax as s
from . import tree as t
from .tree import Expression, Operator
from .types import BIT, FIELD, GROUP, INTEGER, Array, Scalar, Tuple, Type
from .values import common_type, integer, settled

if TYPE_CHECKING:
    from .expressions import ExpressionChecker

_ARITY = {"select": 3, "field": 1, "scalar": 1, "bits": 1, "lift": 1, "sqrt": 1, "old": 1}
_ELSEWHERE = {
    "cswap": "cswap(bit, P, Q) is a statement of its own",
    "reverse": "write `for i in reverse(0..8)`",
    "digits": "write `for d in digits(k, 4)`",
}


class CallChecker:
    def __init__(self, checker: ExpressionChecker, in_contract: bool) -> None:
        self.callees: list[t.Routine] = []
        self._checker = checker
        self._context = checker.context
        self._values = checker.values
        self._in_contract = in_contract

    def builtin_called(self, node: s.Expression) -> str | None:
        """A formula of the same name hides it."""
        if not isinstance(node, s.Call) or node.callee.text not in (*_ARITY, *_ELSEWHERE):
            return None
        return None if self._context.declares_routine(node.callee) else node.callee.text

    def call(self, node: s.Call) -> Expression:
        if (name := self.builtin_called(node)) in _ELSEWHERE:
            raise UserError(f"`{name}` has no value", node.span, _ELSEWHERE[name])
        if name:
            require_arguments(node, _ARITY[name])
            if name in ("old", "sqrt"):
                return self._old(node) if name == "old" else self._root(node)
            return self._builtin(
                name, node.span, *[self._checker.check(item) for item in node.arguments]
            )
        routine = self._callee(node)
        pairs = zip(node.arguments, routine.inputs, strict=True)
        arguments = tuple(self._checker.typed(argument, input.type) for argument, input in pairs)
        type = Tuple(tuple(output.type for output in routine.outputs))
        return self._results(t.Call(node.span, type, routine, arguments))

    def _old(self, node: s.Call) -> Expression:
        if not (on_entry := self._checker.on_entry):
            hint = "there it is the value of an input that an output updates"
            raise UserError("`old` exists only in `ensures`", node.span, hint)
        return replace(on_entry.check(node.arguments[0]), span=node.span)

    def _root(self, node: s.Call) -> Expression:
        square = self._values.coerce(self._checker.constant(node.arguments[0]), FIELD)
        return self._values.root(node.span, square)

    def lanes(self, node: s.Lanes) -> Expression:
        """An argument has a member for each lane, or else is the same in all."""
        routine, values = self._callee(node.call), self._values
        pairs = [
            (self._checker.check(a), i.type)
            for a, i in zip(node.call.arguments, routine.inputs, strict=True)
        ]
        spread = [value for value, type in pairs if _dimensions(value.type) > _dimensions(type)]
        if not spread or not isinstance(first := spread[0].type, Array):
            hint = "give at least one argument as an array, with a member for each lane"
            raise UserError("there are no lanes here", node.span, hint)

        def in_lanes(value: Expression, type: Type) -> Expression:
            array = Array(type, first.length)
            if _dimensions(value.type) > _dimensions(type):
                return values.coerce(value, array)
            shared = values.coerce(value, type)
            return values.sharing(
                shared, lambda v: values.gather(v.span, array, [v] * array.length)
            )

        type = Tuple(tuple(Array(output.type, first.length) for output in routine.outputs))
        return self._results(t.Lanes(node.span, type, routine, tuple(starmap(in_lanes, pairs))))

    def _callee(self, node: s.Call) -> t.Routine:
        routine = self._context.routine_named(
            node.callee, [*_ARITY.keys() - {"lift", "old"}, *_ELSEWHERE]
        )
        signature = ", ".join(f"{input.name}: {input.type}" for input in routine.inputs)
        require_arguments(node, len(routine.inputs), f"it is {routine.name}({signature})")
        self.callees.append(routine)
        return routine

    def _results(self, call: t.Call | t.Lanes) -> Expression:
        return self._values.member(call.span, call, 0) if len(call.routine.outputs) == 1 else call

    def _builtin(self, name: str, span: Span, first: Expression, *rest: Expression) -> Expression:
        values = self._values
        match name:
            case "select":
                type = common_type(rest[0].type, rest[1].type)
                condition = values.coerce(first, BIT)
                choices = [values.coerce(choice, settled(type)) for choice in rest]
                return values.apply(span, settled(type), Operator.SELECT, condition, *choices)
            case "field" if first.type is BIT or isinstance(first.type, Scalar):
                return values.apply(span, FIELD, Operator.CONVERT, values.coerce(first, INTEGER))
            case "field":
                return values.coerce(first, FIELD)
            case "scalar" if first.type is FIELD:
                return values.apply(span, Scalar(values.field.bits), Operator.CONVERT, first)
            case "scalar":
                return values.coerce(first, INTEGER)
            case "bits":
                return integer(span, values.constant_integer(first, "its argument").bit_length())
            case _ if self._in_contract:
                return t.Apply(span, GROUP, Operator.LIFT, (values.coerce(first, FIELD),))
            case _:
                hint = "use it after `requires` or `ensures`"
                raise UserError("`lift` exists only in contracts", span, hint)


def require_arguments(call: s.Call, count: int, hint: str = "see the language reference") -> None:
    if len(call.arguments) != count:
        message = f"`{call.callee.text}` takes {plural(count, 'argument')}"
        raise UserError(f"{message}, not {len(call.arguments)}", call.span, hint)


def _dimensions(type: Type) -> int:
    return 1 + _dimensions(type.member) if isinstance(type, Array) else 0
