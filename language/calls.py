"""Checks calls of formulas and of the built-in functions.

A call may be in *lanes*: `lanes f(V, c)` calls `f` for each member of the array `V`, and means
`[f(V[0], c), f(V[1], c), ...]`.
"""

from __future__ import annotations

from typing import Protocol

from msgspec.structs import replace

from ..diagnostics import Span, UserError, plural
from ..fields import QuadraticField, non_square
from . import syntax as s
from . import tree as t
from .context import Context
from .tree import Expression, Operator
from .types import BIT, FIELD, GROUP, INTEGER, Array, Residue, Scalar, Tuple, Type
from .values import common_type, integer, settled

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
_ONLY_IN_LOOPS = {
    "reverse": "write `for i in reverse(0..8)`",
    "digits": "write `for d in digits(k, 4)`",
}
"""The functions that only the head of a `for` may call, each with a hint."""
BUILT_IN_FUNCTIONS = (*_ARITY, *_ONLY_IN_LOOPS)


class ArgumentChecker(Protocol):
    """The part of `ExpressionChecker` that checks a call's arguments."""

    @property
    def on_entry(self) -> ArgumentChecker | None: ...
    def check(self, node: s.Expression) -> Expression: ...
    def typed(self, node: s.Expression, type: Type) -> Expression: ...


class CallChecker:
    """Checks the calls in one body or contract, and lists the routines that they name."""

    def __init__(self, context: Context, checker: ArgumentChecker, in_contract: bool) -> None:
        self.callees: list[t.Routine] = []
        self._checker = checker
        self._context = context
        self._values = context.values
        self._in_contract = in_contract

    def builtin_called(self, node: s.Expression) -> str | None:
        """The name of the built-in function that a node calls, unless a formula shadows it."""
        if not isinstance(node, s.Call) or node.callee.text not in BUILT_IN_FUNCTIONS:
            return None
        return None if self._context.declares_routine(node.callee) else node.callee.text

    def call(self, node: s.Call) -> Expression:
        if (name := self.builtin_called(node)) in _ONLY_IN_LOOPS:
            raise UserError(f"`{name}` has no value", node.span, _ONLY_IN_LOOPS[name])
        if name:
            require_arguments(node, _ARITY[name])
            if name == "old":
                return self._old(node)
            if name == "sqrt":
                return self._root(node)
            values = [self._checker.check(argument) for argument in node.arguments]
            return self._builtin(name, node.span, *values)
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
        """Checks `sqrt`: a constant's root, a power in GF(2^m), or else the prelude's formula."""
        values, span, field = self._values, node.span, self._values.field
        square = self._checker.typed(node.arguments[0], FIELD)
        if not t.names_in(square):
            return values.root(span, values.named(square))
        order = field.size - 1  # of the multiplicative group
        # Only GF(2^m) has an odd order. There, x^(2^(m - 1)) is the root of every x.
        if order % 2:
            return values.apply(span, FIELD, Operator.POWER, square, integer(span, order // 2 + 1))
        # The prelude's formula is Tonelli and Shanks's method, which needs these constants.
        twos = (order & -order).bit_length() - 1  # so that order = odd * 2^twos
        context = self._context.specialised(
            field,
            ("twos", INTEGER, twos),
            ("odd", INTEGER, order >> twos),
            ("unit", FIELD, field.power(non_square(field), order >> twos)),
            ("degree", INTEGER, 2 if isinstance(field, QuadraticField) else 1),
        )
        return context.call_of_prelude("_square_root", span, square)

    def lanes(self, node: s.Lanes) -> Expression:
        """Checks `lanes f(...)`. An argument has a member for each lane, or is the same in all."""
        routine = self._callee(node.call)
        values = [self._checker.check(argument) for argument in node.call.arguments]
        pairs = list(zip(values, (input.type for input in routine.inputs), strict=True))
        per_lane = [value.type for value, type in pairs if _has_lanes(value, type)]
        if not per_lane or not isinstance(per_lane[0], Array):
            hint = "give at least one argument as an array, with a member for each lane"
            raise UserError("there are no lanes here", node.span, hint)
        count = per_lane[0].length
        arguments = tuple(self._in_lanes(value, Array(type, count)) for value, type in pairs)
        type = Tuple(tuple(Array(output.type, count) for output in routine.outputs))
        return self._results(t.Lanes(node.span, type, routine, arguments))

    def _in_lanes(self, argument: Expression, array: Array) -> Expression:
        """An argument as an array with a member for each lane. A single value is broadcast."""
        values = self._values
        if _has_lanes(argument, array.member):
            return values.coerce(argument, array)
        return values.sharing(
            values.coerce(argument, array.member),
            lambda value: values.gather(value.span, array, [value] * array.length),
        )

    def is_known(self, node: s.Call) -> bool:
        """Whether a call names a built-in function or a declared routine."""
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
        """The value of a call: its output if it has just one, and else the tuple of them."""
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
            case "lift" if self._in_contract:
                return t.Apply(span, GROUP, Operator.LIFT, (values.coerce(first, FIELD),))
            case _:
                hint = "use it after `requires` or `ensures`"
                raise UserError("`lift` exists only in contracts", span, hint)

    def _select(self, span: Span, condition: Expression, *choices: Expression) -> Expression:
        """Checks `select`. Literals among the choices stay untyped until the selection is used."""
        values, type = self._values, common_type(choices[0].type, choices[1].type)
        if settled(type) == type:
            typed = [values.coerce(choice, type) for choice in choices]
            return values.apply(span, type, Operator.SELECT, condition, *typed)
        if isinstance(condition, t.Constant) and not any(map(t.names_in, choices)):
            chosen = choices[0] if condition.value else choices[1]
            return replace(values.coerce(chosen, type), span=span)
        return t.Apply(span, type, Operator.SELECT, (condition, *choices))

    def _swapped(self, span: Span, condition: Expression, *pair: Expression) -> Expression:
        """Checks `cswap` as a value: the pair, exchanged if the bit is set."""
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
        """Checks `scalar(x)`, which turns a field element or a residue into an integer."""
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


def _has_lanes(argument: Expression, input_type: Type) -> bool:
    """Whether an argument has a member for each lane: more dimensions than the input has."""
    return _dimensions(argument.type) > _dimensions(input_type)


def _dimensions(type: Type) -> int:
    return 1 + _dimensions(type.member) if isinstance(type, Array) else 0
