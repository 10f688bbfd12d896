"""Checks expressions."""

from __future__ import annotations

from functools import reduce
from itertools import starmap
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..diagnostics import Span, UserError, did_you_mean, limits, plural
from . import numbers
from . import syntax as s
from . import tree as t
from .operators import ContractOperators, Operators
from .scope import Path, Scope
from .tree import Expression, Operator
from .types import BIT, FIELD, GROUP, INTEGER, Array, Point, Scalar, Tuple, Type
from .values import common_type, described, has_numbers, integer, settled

if TYPE_CHECKING:
    from .context import Context

_ARITY = {"select": 3, "field": 1, "scalar": 1, "bits": 1, "lift": 1, "sqrt": 1, "old": 1}
_ELSEWHERE = {
    "cswap": "cswap(bit, P, Q) is a statement of its own",
    "reverse": "write `for i in reverse(0..8)`",
    "digits": "write `for d in digits(k, 4)`",
}


class ExpressionChecker:
    def __init__(self, context: Context, scope: Scope, in_contract: bool = False) -> None:
        self.context = context
        self.scope = scope
        self.values = context.values
        self.callees: list[t.Routine] = []
        self.globals_read: set[str] = set()
        self.on_entry: Scope | None = None
        """The names within `old(...)`, where that is allowed."""
        self._in_contract = in_contract
        self._operators = (ContractOperators if in_contract else Operators)(
            context.values, context.warn
        )

    def check(self, node: s.Expression, depth: int = 0) -> Expression:
        if depth > limits.NESTING:
            raise limits.too_deep(node.span)
        match node:
            case s.Number():
                return numbers.literal(node.value, self.values.field, node.span)
            case s.Binary():
                left = self.check(node.left, depth)
                right = self.check(node.right, depth + (node.operator == "^"))
                return self._operators.binary(node.span, node.operator, left, right)
            case s.Unary():
                operand = self.check(node.operand, depth + 1)
                return self._operators.unary(node.span, node.operator, operand)
            case s.Name() | s.Attribute() | s.Index():
                return self._read(self.access(node))
            case s.Call():
                return self._call(node)
            case s.Lanes():
                return self._lanes(node)
            case s.Tuple() | s.Array():
                return self._compound(node)
            case s.Range():
                hint = "a range belongs in a `for`, or in a slice such as k[0..8]"
                raise UserError("a range is not a value", node.span, hint)

    def typed(self, node: s.Expression, type: Type) -> Expression:
        value = self.check(node)
        if value.type is GROUP and type == self.context.point_type():
            return t.Apply(value.span, type, Operator.POINT, (value,))
        return self.values.coerce(value, type)

    def integer(self, node: s.Expression, what: str) -> int:
        return self.values.constant_integer(self.check(node), what)

    def constant(self, node: s.Expression) -> Expression:
        value = self.check(node)
        if variable := _first_variable(value):
            hint = "a constant is built from literals, the curve's names and other constants"
            raise UserError(f"`{variable.name}` is not known at build time", variable.span, hint)
        return value if has_numbers(value) else self.values.named(value)

    def access(self, node: s.Expression) -> Expression:
        """A name with its members and indexes, which need not hold a value yet."""
        match node:
            case s.Name():
                return self._name(node)
            case s.Attribute():
                return self._attribute(self.access(node.base), node)
            case s.Index():
                return self._index(self.access(node.base), node)
            case _:
                return self.check(node)

    def _read(self, value: Expression) -> Expression:
        if place := place_of(value):
            name = place.variable.name
            if name in self.scope.types:
                self.scope.require(name, constant_path(place), value.span)
        return value

    def _name(self, name: s.Name) -> Expression:
        scope = self.scope
        if name.text in scope.types:
            return t.Variable(name.span, scope.types[name.text], name.text)
        if name.text in scope.bound:
            return replace(scope.bound[name.text], span=name.span)
        if name.text in scope.doubtful:
            hint = "only some paths assign it; give it a value before the `if` or the loop"
            raise UserError(f"`{name.text}` may have no value here", name.span, hint)
        if value := self.context.constant(name):
            self.globals_read.add(name.text)
            return replace(value, span=name.span)
        known = [*scope.types, *scope.bound, *self.context.constant_names(name.span)]
        hint = did_you_mean(name.text, known, "assign it before this line")
        if name.text in ("n", "G"):
            hint = f"curve `{self.context.curve_name}` does not define it"
        raise UserError(f"unknown name `{name.text}`", name.span, hint)

    def _attribute(self, base: Expression, node: s.Attribute) -> Expression:
        name, type = node.name.text, base.type
        if not isinstance(type, Point) and type is not GROUP:
            hint = "only a point has coordinates; give a tuple a type, as in `P: xz = (x, 1)`"
            raise UserError(f"{described(type)} has no `.{name}`", node.span, hint)
        system = type.system if isinstance(type, Point) else self.context.point_type().system
        stored = [coordinate.text for coordinate in system.stored] if type is not GROUP else []
        derived = [definition.name.text for definition in system.definitions]
        if name in stored:
            return self.values.member(node.span, base, stored.index(name))
        if name not in derived:
            hint = f"it has {', '.join(stored + derived)}"
            raise UserError(f"{described(type)} has no `.{name}`", node.name.span, hint)
        if type is GROUP:
            index = integer(node.span, derived.index(name))
            return t.Apply(node.span, FIELD, Operator.COORDINATE, (base, index))
        derive = self.context.coordinates_of
        value = self.values.sharing(self._read(base), lambda point: derive(point)[name])
        return replace(value, span=node.span)

    def _index(self, base: Expression, node: s.Index) -> Expression:
        values, span, type = self.values, node.span, base.type
        if isinstance(base, t.Number) or isinstance(type, Scalar):
            base = values.coerce(self._read(base), INTEGER)
            if not isinstance(node.index, s.Range):
                return values.apply(span, BIT, Operator.BIT, base, self.typed(node.index, INTEGER))
            low, high = (self.integer(end, "a slice's end") for end in _ends(node.index))
            if not 0 <= low <= high <= limits.CONSTANT_BITS:
                hint = "k[a..b] takes bits a to b - 1, so the lower end comes first"
                raise UserError("this is not a range of bits", node.index.span, hint)
            bounds = integer(span, low), integer(span, high - low)
            return values.apply(span, Scalar(high - low), Operator.SLICE, base, *bounds)
        if not isinstance(type, Array | Tuple):
            hint = "arrays have members, and scalars have bits"
            raise UserError(f"{described(type)} cannot be indexed", span, hint)
        index = values.below(self.typed(node.index, INTEGER), len(type.members), INTEGER)
        if isinstance(index, t.Constant) or isinstance(type, Tuple):
            return values.member(span, base, values.constant_integer(index, "a tuple's index"))
        return values.apply(span, settled(type.member), Operator.MEMBER, values.settle(base), index)

    def _compound(self, node: s.Tuple | s.Array) -> Expression:
        members = [self.check(item) for item in node.items]
        if not members:
            raise UserError("there is nothing between these brackets", node.span, "add a value")
        if isinstance(node, s.Tuple):
            return self.values.gather(node.span, Tuple(tuple(m.type for m in members)), members)
        type = reduce(common_type, (member.type for member in members))
        members = [self.values.coerce(member, type) for member in members]
        return self.values.gather(node.span, Array(type, len(members)), members)

    def builtin_called(self, node: s.Expression) -> str | None:
        """A formula of the same name hides it."""
        if not isinstance(node, s.Call) or node.callee.text not in (*_ARITY, *_ELSEWHERE):
            return None
        return None if self.context.declares_routine(node.callee) else node.callee.text

    def _call(self, node: s.Call) -> Expression:
        if (name := self.builtin_called(node)) in _ELSEWHERE:
            raise UserError(f"`{name}` has no value", node.span, _ELSEWHERE[name])
        if name:
            require_arguments(node, _ARITY[name])
            if name in ("old", "sqrt"):
                return self._old(node) if name == "old" else self._root(node)
            return self._builtin(name, node.span, *[self.check(item) for item in node.arguments])
        routine = self._callee(node)
        pairs = zip(node.arguments, routine.inputs, strict=True)
        arguments = tuple(self.typed(argument, input.type) for argument, input in pairs)
        type = Tuple(tuple(output.type for output in routine.outputs))
        return self._results(t.Call(node.span, type, routine, arguments))

    def _old(self, node: s.Call) -> Expression:
        if self.on_entry is None:
            hint = "there it is the value of an input that an output updates"
            raise UserError("`old` exists only in `ensures`", node.span, hint)
        checker = ExpressionChecker(self.context, self.on_entry, in_contract=True)
        return replace(checker.check(node.arguments[0]), span=node.span)

    def _root(self, node: s.Call) -> Expression:
        square = self.values.coerce(self.constant(node.arguments[0]), FIELD)
        return self.values.root(node.span, square)

    def _lanes(self, node: s.Lanes) -> Expression:
        """An argument has a member for each lane, or else is the same in all."""
        routine, values = self._callee(node.call), self.values
        pairs = [
            (self.check(a), i.type)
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
        routine = self.context.routine_named(node.callee, [*_ARITY.keys() - {"lift", "old"}, *_ELSEWHERE])
        signature = ", ".join(f"{input.name}: {input.type}" for input in routine.inputs)
        require_arguments(node, len(routine.inputs), f"it is {routine.name}({signature})")
        self.callees.append(routine)
        return routine

    def _results(self, call: t.Call | t.Lanes) -> Expression:
        return self.values.member(call.span, call, 0) if len(call.routine.outputs) == 1 else call

    def _builtin(self, name: str, span: Span, first: Expression, *rest: Expression) -> Expression:
        values = self.values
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


def place_of(value: Expression) -> t.Place | None:
    """The variable, or the member of one, that an expression names."""
    if isinstance(value, t.Variable):
        return t.Place(value.span, value.type, value)
    if isinstance(value, t.Apply) and value.operator is Operator.MEMBER:
        whole, index = value.operands
        if place := place_of(whole):
            return t.Place(value.span, value.type, place.variable, (*place.indexes, index))
    return None


def constant_path(place: t.Place) -> Path:
    """The indexes up to the first that is not known at build time."""
    path: list[int] = []
    for index in place.indexes:
        if not isinstance(index, t.Constant):
            break
        path.append(index.value)
    return tuple(path)


def _dimensions(type: Type) -> int:
    return 1 + _dimensions(type.member) if isinstance(type, Array) else 0


def _ends(node: s.Range) -> tuple[s.Expression, s.Expression]:
    return node.start, node.stop


def _first_variable(value: Expression) -> t.Variable | None:
    pending = [value]
    while pending:
        match node := pending.pop():
            case t.Variable():
                return node
            case t.Apply():
                pending += reversed(node.operands)
            case t.Call() | t.Lanes():
                pending += reversed(node.arguments)
            case t.Let():
                pending.append(node.value)
    return None
