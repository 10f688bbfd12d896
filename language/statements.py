"""Checks statements."""

from __future__ import annotations

from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..diagnostics import Span, UserError, limits, plural
from . import syntax as s
from . import tree as t
from .calls import require_arguments
from .expressions import ExpressionChecker
from .scope import Scope, constant_path, place_of
from .tree import Expression, Operator
from .types import BIT, INTEGER, Compound, Scalar, Tuple, Type, filled
from .values import described, integer, mismatch, settled

if TYPE_CHECKING:
    from .context import Context


class StatementChecker(ExpressionChecker):
    def __init__(self, context: Context, scope: Scope) -> None:
        super().__init__(context, scope)
        self.rejects = False
        self._changed: list[str] = []
        self._depth = 0
        self._loops = 0
        self._is_leaky = False

    def block(self, nodes: list[s.Statement]) -> t.Block:
        self._depth += 1
        if self._depth > limits.NESTING and nodes:
            raise limits.too_deep(nodes[0].span)
        block: t.Block = []
        was_leaky = self._is_leaky
        for node in nodes:
            is_marked = isinstance(node, s.If | s.For | s.While | s.Reject) and node.leaky
            self._is_leaky = was_leaky or is_marked
            block += self._statement(node)
        self._is_leaky = was_leaky
        self._depth -= 1
        return block

    def declare(self, name: s.Name, type: Type) -> t.Variable:
        if name.text in self.scope.bound:
            hint = "choose another name for the variable"
            raise UserError(f"`{name.text}` is a constant or a loop's variable", name.span, hint)
        if self._loops and name.text in self.globals_read and name.text not in self.scope.types:
            raise UserError(
                f"this loop reads the constant `{name.text}`, then makes a variable of that name",
                name.span,
                f"to carry it from one round to the next, write `{name.text} = {name.text}` "
                "before the loop",
            )
        self.scope.types[name.text] = type
        return t.Variable(name.span, type, name.text)

    def zero(self, variable: t.Variable) -> t.Assign:
        zeros = t.Constant(variable.span, variable.type, filled(variable.type, lambda _: 0))
        return self._store(variable.span, [variable], zeros)

    def _statement(self, node: s.Statement) -> t.Block:
        match node:
            case s.Assign():
                return [self._assign(node)]
            case s.Declare():
                return [self._declaration(node)]
            case s.Constant():
                self._bind(node)
                return []
            case s.CallStatement():
                return [self._call_statement(node.call)]
            case s.If():
                return self._if(node)
            case s.For():
                return self._for(node)
            case s.While():
                self._enter_loop()
                condition = self.typed(node.condition, BIT)
                body, changed = self._loop_body(node.body, {}, runs=False)
                return [t.While(node.span, condition, body, node.leaky, changed)]
            case s.Reject():
                self.rejects = True
                always = t.Constant(node.span, BIT, 1)
                condition = self.typed(node.condition, BIT) if node.condition else always
                return [t.Reject(node.span, condition, self._is_leaky)]
            case s.Check():
                return [t.Check(node.span, self.typed(node.condition, BIT))]
            case s.Ordered():
                return [t.Ordered(node.span, self.block(node.body))]

    def _bind(self, node: s.Constant) -> None:
        if node.is_parameter:
            hint = "move it outside the braces"
            raise UserError("a `param` belongs at the top of a file", node.span, hint)
        self._require_unused(node.name)
        self.scope.bound[node.name.text] = self.constant(node.value)

    def _require_unused(self, name: s.Name) -> None:
        if name.text in self.scope.types or name.text in self.scope.bound:
            raise UserError(f"`{name.text}` is already in use", name.span, "choose another name")

    def _declaration(self, node: s.Declare) -> t.Assign:
        type = self.context.resolve_type(node.type, self)
        if (before := self.scope.types.get(node.name.text, type)) != type:
            message = f"`{node.name.text}` already has the type `{before}`"
            raise UserError(message, node.span, "choose another name")
        value = node.value and self.typed(node.value, type)
        variable = self.declare(node.name, type)
        return self._store(node.span, [variable], value) if value else self.zero(variable)

    def _assign(self, node: s.Assign) -> t.Assign:
        value, count = self.check(node.value), len(node.targets)
        if count == 1:
            types = (value.type,)
        elif isinstance(value.type, Compound) and len(value.type.members) == count:
            types = value.type.members
        else:
            message = f"{plural(count, 'name')} cannot take {described(value.type)}"
            raise UserError(message, node.span, "both sides need the same number of values")
        pairs = zip(node.targets, types, strict=True)
        return self._store(node.span, [self._target(*pair) for pair in pairs], value)

    def _target(self, node: s.Expression, type: Type) -> Expression:
        if isinstance(node, s.Name) and node.text not in self.scope.types:
            return self.declare(node, settled(type))
        return self.access(node)

    def _store(self, span: Span, targets: list[Expression], value: Expression) -> t.Assign:
        types = Tuple(tuple(target.type for target in targets))
        if len(targets) == 1:
            value = self.values.gather(span, types, [self.values.coerce(value, types.members[0])])
        else:
            assert isinstance(value.type, Compound)
            value = self.values.coerce(replace(value, type=Tuple(value.type.members)), types)
        return t.Assign(span, tuple(self._place(target) for target in targets), value)

    def _place(self, target: Expression) -> t.Place:
        place = place_of(target)
        if not place or place.variable.name not in self.scope.types:
            hint = "assign a variable, a stored coordinate such as P.X, or an array's member"
            raise UserError("this cannot be assigned", target.span, hint)
        name, path = place.variable.name, constant_path(place)
        if len(path) < len(place.indexes):
            self.scope.require(name, path, place.span)
        self.scope.assigned.add((name, path))
        self._changed.append(name)
        return place

    def _call_statement(self, node: s.Expression) -> t.Statement:
        if isinstance(node, s.Call) and self.calls.builtin_called(node) == "cswap":
            require_arguments(node, 3, "it is cswap(bit, P, Q)")
            condition = self.typed(node.arguments[0], BIT)
            first, second = map(self.check, node.arguments[1:])
            places = self._place(first), self._place(second)
            if first.type != second.type:
                raise mismatch(second, first.type)
            return t.Swap(node.span, condition, *places)
        value = self.check(node)
        if value.type != Tuple(()):
            raise UserError("this value is not used", node.span, "assign it, as in `r = ...`")
        return t.Assign(node.span, (), value)

    def _if(self, node: s.If) -> t.Block:
        condition = self.typed(node.condition, BIT)
        if isinstance(condition, t.Constant):
            return self.block(node.then if condition.value else node.otherwise)
        if not node.otherwise and _only_rejects(node.then):
            (reject,) = self.block(node.then)
            assert isinstance(reject, t.Reject)
            return [replace(reject, span=node.span, condition=condition)]
        before, first_change = self.scope, len(self._changed)
        arms: list[t.Block] = []
        ends: list[Scope] = []
        for body in (node.then, node.otherwise):
            self.scope = before.copy()
            arms.append(self.block(body))
            if not _only_rejects(body[-1:]):
                ends.append(self.scope)
        self.scope = before
        if ends:
            before.join(ends[0], ends[-1])
        changed = self._changed_since(first_change, node.span)
        return [t.If(node.span, condition, arms[0], arms[1], node.leaky, changed)]

    def _for(self, node: s.For) -> t.Block:
        sequence, backwards = node.sequence, False
        while isinstance(sequence, s.Call) and self.calls.builtin_called(sequence) == "reverse":
            require_arguments(sequence, 1, "it is reverse(0..8), or reverse(k)")
            sequence, backwards = sequence.arguments[0], not backwards
        self._require_unused(node.variable)
        if not isinstance(sequence, s.Range):
            return self._for_digits(node, sequence, lowest_first=backwards)
        start, stop = self.typed(sequence.start, INTEGER), self.typed(sequence.stop, INTEGER)
        index = t.Variable(node.variable.span, INTEGER, node.variable.text)
        runs = (
            isinstance(start, t.Constant)
            and isinstance(stop, t.Constant)
            and start.value < stop.value
        )
        self._enter_loop()
        body, changed = self._loop_body(node.body, {index.name: index}, runs)
        step = -1 if backwards else 1
        return [t.For(node.span, index, start, stop, step, body, node.leaky, changed)]

    def _for_digits(self, node: s.For, sequence: s.Expression, lowest_first: bool) -> t.Block:
        """A loop over the bits or digits of a scalar counts their positions in a copy of it."""
        span, name, width = node.span, node.variable.text, None
        if isinstance(sequence, s.Call) and self.calls.builtin_called(sequence) == "digits":
            require_arguments(sequence, 2, "it is digits(k, width)")
            width = self.integer(sequence.arguments[1], "a digit's width")
            sequence = sequence.arguments[0]
        scalar, low, bits = self._bits_of(self.check(sequence))
        if width is not None and (width < 1 or bits % width):
            message = f"{plural(bits, 'bit')} do not divide into digits of {width}"
            raise UserError(message, node.sequence.span, "take a slice, such as k[0..252]")
        # No name in a source has a space, so these two cannot clash.
        copy = t.Variable(span, scalar.type, f"{name}'s scalar")
        position = t.Variable(span, INTEGER, f"{name}'s position")
        if width is None:
            digit = t.Apply(span, BIT, Operator.BIT, (copy, position))
        else:
            operands = (copy, position, integer(span, width))
            digit = t.Apply(span, Scalar(width), Operator.SLICE, operands)
        variable = t.Variable(node.variable.span, digit.type, name)
        self._enter_loop()
        body, changed = self._loop_body(node.body, {name: variable}, runs=bits > 0)
        body.insert(0, self._set(variable, digit))
        step = (width or 1) * (1 if lowest_first else -1)
        ends = integer(span, low), integer(span, low + bits)
        loop = t.For(span, position, *ends, step, body, node.leaky, changed)
        return [self._set(copy, scalar), loop]

    def _bits_of(self, value: Expression) -> tuple[Expression, int, int]:
        """A scalar, and the lowest position and the number of the bits to visit in it."""
        if isinstance(value, t.Apply) and value.operator is Operator.SLICE:
            scalar, low, bits = value.operands
            assert isinstance(low, t.Constant) and isinstance(bits, t.Constant)
            return scalar, low.value, bits.value
        if isinstance(value.type, Scalar) and value.type.width is not None:
            return value, 0, value.type.width
        hint = "count with `for i in 0..8`, or take the bits of a scalar whose width is known"
        if isinstance(value.type, Scalar):
            hint = "its width is not known: take a slice, such as k[0..256]"
        raise UserError(f"a loop cannot run over {described(value.type)}", value.span, hint)

    def _set(self, variable: t.Variable, value: Expression) -> t.Assign:
        values = self.values.gather(value.span, Tuple((value.type,)), [value])
        return t.Assign(value.span, (t.Place(variable.span, variable.type, variable),), values)

    def _enter_loop(self) -> None:
        if not self._loops:
            self.globals_read.clear()
        self._loops += 1

    def _loop_body(
        self, nodes: list[s.Statement], bound: dict[str, Expression], runs: bool
    ) -> tuple[t.Block, tuple[t.Variable, ...]]:
        """What a loop that surely runs assigns stays assigned after it."""
        before, first_change = self.scope, len(self._changed)
        self.scope = before.copy()
        self.scope.bound |= bound
        body = self.block(nodes)
        before.join(self.scope, self.scope if runs else before.copy())
        self.scope = before
        self._loops -= 1
        return body, self._changed_since(first_change, nodes[0].span) if nodes else ()

    def _changed_since(self, first: int, span: Span) -> tuple[t.Variable, ...]:
        types = self.scope.types
        names = dict.fromkeys(self._changed[first:])
        return tuple(t.Variable(span, types[name], name) for name in names if name in types)


def _only_rejects(body: list[s.Statement]) -> bool:
    return len(body) == 1 and isinstance(body[0], s.Reject) and body[0].condition is None
