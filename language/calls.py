"""Checks calls: of formulas, of formulas in lanes, and of the built-in functions."""

from __future__ import annotations

from itertools import starmap
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..diagnostics import Span, UserError, plural
from ..fields import QuadraticField, non_square
from . import syntax as s
from . import tree as t
from .tree import Expression, Operator
from .types import BIT, FIELD, GROUP, INTEGER, Array, Residue, Scalar, Tuple, Type
from .values import common_type, integer, settled

if TYPE_CHECKING:
    from .expressions import ExpressionChecker

_ARITY = {
    "select": 3,
    "cswap": 3,
    "field": 1,
    "scalar": 1,
    "mod": 2,
    "bits": 1,
    "lift": 1,
    "sqrt": 1,
    "old": 1,
}
_ELSEWHERE = {
    "reverse": "write `for i in reverse(0..8)`",
    "digits": "write `for d in digits(k, 4)`",
}
BUILT_IN_FUNCTIONS = (*_ARITY, *_ELSEWHERE)


class CallChecker:
    def __init__(self, checker: ExpressionChecker, in_contract: bool) -> None:
        self.callees: list[t.Routine] = []
        self._checker = checker
        self._context = checker.context
        self._values = checker.values
        self._in_contract = in_contract

    def builtin_called(self, node: s.Expression) -> str | None:
        """A formula of the same name hides it."""
        if not isinstance(node, s.Call) or node.callee.text not in BUILT_IN_FUNCTIONS:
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
        values, span, field = self._values, node.span, self._values.field
        square = self._checker.typed(node.arguments[0], FIELD)
        if not t.names_in(square):
            return values.root(span, values.named(square))
        order = field.size - 1
        if order % 2:
            return values.apply(span, FIELD, Operator.POWER, square, integer(span, order // 2 + 1))
        twos = (order & -order).bit_length() - 1
        context = self._context.specialised(
            field,
            ("twos", INTEGER, twos),
            ("odd", INTEGER, order >> twos),
            ("unit", FIELD, field.power(non_square(field), order >> twos)),
            ("degree", INTEGER, 2 if isinstance(field, QuadraticField) else 1),
        )
        return context.call_of_prelude("_square_root", span, square)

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

    def is_known(self, node: s.Call) -> bool:
        return node.callee.text in BUILT_IN_FUNCTIONS or self._context.declares_routine(node.callee)

    def routine_of(self, node: s.Call) -> t.Routine:
        suggestions = [name for name in BUILT_IN_FUNCTIONS if name not in ("lift", "old")]
        return self._context.routine_named(node.callee, suggestions)

    def _callee(self, node: s.Call) -> t.Routine:
        routine = self.routine_of(node)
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
                return self._select(span, values.coerce(first, BIT), *rest)
            case "cswap":
                return self._swapped(span, values.coerce(first, BIT), *rest)
            case "field" if first.type is BIT or isinstance(first.type, Scalar | Residue):
                return values.apply(span, FIELD, Operator.CONVERT, self._integer(span, first))
            case "field":
                return values.coerce(first, FIELD)
            case "scalar":
                return self._scalar(span, first)
            case "mod":
                type = values.residues(rest[0])
                if first.type == type:
                    return first
                return values.apply(span, type, Operator.CONVERT, self._integer(span, first))
            case "bits":
                return integer(span, values.constant_integer(first, "its argument").bit_length())
            case _ if self._in_contract:
                return t.Apply(span, GROUP, Operator.LIFT, (values.coerce(first, FIELD),))
            case _:
                hint = "use it after `requires` or `ensures`"
                raise UserError("`lift` exists only in contracts", span, hint)

    def _select(self, span: Span, condition: Expression, *choices: Expression) -> Expression:
        """Literals among the choices stay literals, until the selection's own place types them."""
        values, type = self._values, common_type(choices[0].type, choices[1].type)
        if settled(type) == type:
            typed = [values.coerce(choice, type) for choice in choices]
            return values.apply(span, type, Operator.SELECT, condition, *typed)
        if isinstance(condition, t.Constant) and not any(map(t.names_in, choices)):
            return replace(values.coerce(choices[0 if condition.value else 1], type), span=span)
        return t.Apply(span, type, Operator.SELECT, (condition, *choices))

    def _swapped(self, span: Span, condition: Expression, *pair: Expression) -> Expression:
        """`cswap` as a value: the pair, exchanged if the bit is set."""
        values, type = self._values, settled(common_type(pair[0].type, pair[1].type))
        both = values.gather(span, Tuple((type, type)), [values.coerce(x, type) for x in pair])

        def chosen(both: Expression) -> Expression:
            members = [values.member(span, both, index) for index in (1, 0)]
            exchanged = values.gather(span, Tuple((type, type)), members)
            return values.apply(span, both.type, Operator.SELECT, condition, exchanged, both)

        return values.sharing(both, chosen)

    def _integer(self, span: Span, value: Expression) -> Expression:
        return self._values.coerce(self._scalar(span, value), INTEGER)

    def _scalar(self, span: Span, value: Expression) -> Expression:
        """The number of a field element or of a residue; or the integer that a value is."""
        values, field = self._values, self._values.field
        if isinstance(value.type, Residue):
            width = value.type.modulus.bit_length()
        elif value.type is not FIELD:
            return values.coerce(value, INTEGER)
        elif not isinstance(field, QuadraticField):
            width = field.bits
        elif t.is_in_prime_field(value, field.modulus):
            width = field.base.bits
        else:
            hint = "take one of its coefficients, as in scalar(x[0])"
            raise UserError("an element of GF(p^2) is no scalar", value.span, hint)
        return values.apply(span, Scalar(width), Operator.CONVERT, value)


def require_arguments(call: s.Call, count: int, hint: str = "see the language reference") -> None:
    if len(call.arguments) != count:
        message = f"`{call.callee.text}` takes {plural(count, 'argument')}"
        raise UserError(f"{message}, not {len(call.arguments)}", call.span, hint)


def _dimensions(type: Type) -> int:
    return 1 + _dimensions(type.member) if isinstance(type, Array) else 0
