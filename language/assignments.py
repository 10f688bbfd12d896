"""Checks the statements that give names their values: assignments, declarations and swaps."""

from msgspec.structs import replace

from ..diagnostics import Span, UserError, plural
from . import syntax as s
from . import tree as t
from .calls import require_arguments
from .context import Context
from .expressions import ExpressionChecker
from .findings import Findings
from .scope import Scope, constant_path, place_of
from .tree import Expression
from .types import BIT, FIELD, NUMBER, Compound, Tuple, Type, filled
from .values import described, mismatch, settled


class AssignmentChecker(ExpressionChecker):
    """Checks assignments, and tracks the types of variables and which of them hold a value."""

    def __init__(self, context: Context, scope: Scope, findings: Findings) -> None:
        super().__init__(context, scope)
        self._findings = findings
        self._changed: list[str] = []
        """The name of the variable of each assignment so far, in order.

        A branch or a loop finds the variables that it changes from the names that its body adds.
        """
        self._loops = 0
        """How many loops the current statement is in."""

    def declare(self, name: s.Name, type: Type) -> t.Variable:
        """Brings a variable into scope, without a value."""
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
        """The statement that fills a variable with zeros."""
        zeros = t.Constant(variable.span, variable.type, filled(variable.type, lambda _: 0))
        return self._store(variable.span, [variable], zeros)

    def _bind(self, node: s.Constant) -> None:
        """Checks a local `const`."""
        if node.is_parameter:
            hint = "move it outside the braces"
            raise UserError("a `param` belongs at the top of a file", node.span, hint)
        self._require_unused(node.name)
        self.scope.bound[node.name.text] = self.constant(node.value)

    def _require_unused(self, name: s.Name) -> None:
        if name.text in self.scope.types or name.text in self.scope.bound:
            raise UserError(f"`{name.text}` is already in use", name.span, "choose another name")

    def _declaration(self, node: s.Declare) -> t.Assign:
        type = self.resolve_type(node.type)
        if (before := self.scope.types.get(node.name.text, type)) != type:
            message = f"`{node.name.text}` already has the type `{before}`"
            raise UserError(message, node.span, "choose another name")
        if node.value is None:
            return self.zero(self.declare(node.name, type))
        value = self.typed(node.value, type)  # before the name is in scope
        return self._store(node.span, [self.declare(node.name, type)], value)

    def _swap_in_place(self, node: s.Assign) -> t.Statement | None:
        """The statement `cswap(c, u, v)`, if the node is RFC 7748's `u, v = cswap(c, u, v)`."""
        call = node.value
        if not isinstance(call, s.Call) or self.calls.builtin_called(call) != "cswap":
            return None
        targets = [target.span.one_line for target in node.targets]
        pair = [argument.span.one_line for argument in call.arguments[1:]]
        return self._call_statement(call) if targets == pair else None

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
        """What an assignment stores into. A new name is declared, with its value's type."""
        if isinstance(node, s.Name) and node.text not in self.scope.types:
            if type is NUMBER:
                type = self._findings.type_for_literal(node.text)
            return self.declare(node, settled(type))
        return self.access(node)

    def _store(self, span: Span, targets: list[Expression], value: Expression) -> t.Assign:
        """The assignment of a value to one target, or of its members to several."""
        types = Tuple(tuple(target.type for target in targets))
        if len(targets) == 1:
            value = self.values.gather(span, types, [self.values.coerce(value, types.members[0])])
        else:
            assert isinstance(value.type, Compound)
            value = self.values.coerce(replace(value, type=Tuple(value.type.members)), types)
        return t.Assign(span, tuple(self._place(target) for target in targets), value)

    def _place(self, target: Expression) -> t.Place:
        """The place that a target names, which counts as assigned from here on."""
        place = place_of(target)
        if not place or place.variable.name not in self.scope.types:
            hint = "assign a variable, a stored coordinate such as P.X, or an array's member"
            raise UserError("this cannot be assigned", target.span, hint)
        name, path = place.variable.name, constant_path(place)
        # With an index that is known only at run time, the other members keep their values. So the
        # whole array must have a value already.
        if len(path) < len(place.indexes):
            self.scope.require(name, path, place.span)
        self.scope.assigned.add((name, path))
        self._changed.append(name)
        return place

    def _set(self, variable: t.Variable, value: Expression) -> t.Assign:
        """An assignment that the checker generates itself. It is not recorded in the scope."""
        values = self.values.gather(value.span, Tuple((value.type,)), [value])
        return t.Assign(value.span, (t.Place(variable.span, variable.type, variable),), values)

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

    def _assume_assigned(self, node: s.Statement) -> None:
        """Marks the targets of a faulty statement as assigned, to avoid follow-on errors."""
        targets: list[s.Expression] = []
        if isinstance(node, s.Assign):
            targets = node.targets
        elif isinstance(node, s.Declare | s.Constant):
            targets = [node.name]
        for target in targets:
            while isinstance(target, s.Attribute | s.Index):
                target = target.base
            if isinstance(target, s.Name) and target.text not in self.scope.bound:
                if target.text not in self.scope.types:
                    self.scope.types[target.text] = FIELD
                    self._findings.suspects.add(target.text)
                self.scope.assigned.add((target.text, ()))
