"""Checks expressions: takes their syntax and a scope, and gives typed, constant-folded trees.

Types are inferred from the operands upwards. A literal stays a `Number` until it meets a type,
since `3` may be an integer, a field element, a residue or a bit. `operators.py` and `calls.py` have
the typing rules, and `values.py` the conversions.
"""

import re
from functools import partial, reduce

from msgspec.structs import replace

from ..diagnostics import Span, UserError, did_you_mean, limits
from ..fields import QuadraticField
from . import numbers
from . import syntax as s
from . import tree as t
from .calls import CallChecker
from .chains import ChainBuilder
from .context import SIMPLE_TYPES, Context
from .failures import Mismatch, NotConstant, UnknownName
from .operators import ContractOperators, Operators
from .scope import Scope, constant_path, place_of
from .tree import Expression, Operator
from .types import (
    BIT,
    FIELD,
    GROUP,
    INTEGER,
    NUMBER,
    Array,
    Point,
    Residue,
    Scalar,
    Tuple,
    Type,
    size_of,
)
from .values import common_type, described, has_numbers, integer, settled

_SAME_PRECEDENCE = ({"+", "-"}, {"*", "/", "//", "%"}, {"or", "xor"})


class ExpressionChecker:
    """Checks the expressions of one scope. In a contract, points are group elements too."""

    def __init__(self, context: Context, scope: Scope, in_contract: bool = False) -> None:
        self.context = context
        self.scope = scope
        self.values = context.values
        self.globals_read: set[str] = set()
        """The global constants that have been read, since a caller last cleared this."""
        self.on_entry: ExpressionChecker | None = None
        """The checker for the inside of `old(...)`, where that is allowed."""
        self.calls = CallChecker(context, self, in_contract)
        self._operators = ContractOperators(context) if in_contract else Operators(context)

    def check(self, node: s.Expression, depth: int = 0) -> Expression:
        """Checks an expression. `depth` counts the unary operators and powers around it."""
        if depth > limits.NESTING:
            raise limits.too_deep(node.span)
        match node:
            case s.Number():
                return numbers.literal(node.value, self.values.field, node.span)
            case s.Binary():
                return self._chain(node, depth)
            case s.Unary():
                operand = self.check(node.operand, depth + 1)
                return self._operators.unary(node.span, node.operator, operand)
            case s.Name() | s.Attribute() | s.Index():
                return self._read(self.access(node))
            case s.Call():
                return self.calls.call(node)
            case s.Lanes():
                return self.calls.lanes(node)
            case s.Tuple() | s.Array():
                return self._compound(node)
            case s.Range():
                hint = "a range belongs in a `for`, or in a slice such as k[0..8]"
                raise UserError("a range is not a value", node.span, hint)

    def _chain(self, last: s.Binary, depth: int) -> Expression:
        """Checks operators of one precedence, as in `a + b - c`, in a loop from left to right."""
        links = [last]
        while isinstance(left := links[-1].left, s.Binary) and _are_of_one_precedence(left, last):
            links.append(left)
        chain = ChainBuilder(self.check(links[-1].left, depth), self.values.temporary)
        # Powers associate to the right, so they nest without brackets.
        right_depth = depth + 1 if last.operator == "^" else depth
        for link in reversed(links):
            right = self.check(link.right, right_depth)
            chain.extend(partial(self._operators.binary, link.span, link.operator, right=right))
        return chain.result()

    def typed(self, node: s.Expression, type: Type) -> Expression:
        """Checks an expression, and converts it to a type."""
        value = self.check(node)
        if value.type is GROUP and type == self.context.point_type():
            return t.Apply(value.span, type, Operator.POINT, (value,))
        return self.values.coerce(value, type)

    def integer(self, node: s.Expression, what: str) -> int:
        """The value of an integer that must be known at build time. An error calls it `what`."""
        return self.values.constant_integer(self.check(node), what)

    def constant(self, node: s.Expression) -> Expression:
        """Checks an expression that may read no variable, and folds it unless it is untyped."""
        value = self.check(node)
        if needed := t.names_in(value):
            variables = (part for part in t.parts(value) if isinstance(part, t.Variable))
            variable = next(each for each in variables if each.name in needed)
            hint = "a constant is built from literals, the curve's names and other constants"
            message = f"`{variable.name}` is not known at build time"
            raise NotConstant(message, variable.span, hint, needed)
        return value if has_numbers(value) else self.values.named(value)

    def resolve_type(self, node: s.Type) -> Type:
        """The type that is written, such as `scalar[256]`, `mod[n]` or `jacobian[8]`."""
        name, sizes = node.name, node.sizes
        module = self.context.module_at(name.span)
        if name.text == "mod" and name.text not in module.names(s.Coordinates):
            if not sizes:
                raise UserError("`mod` needs a modulus", node.span, "write it as in mod[n]")
            type, sizes = self.values.residues(self.check(sizes[0])), sizes[1:]
        else:
            type = SIMPLE_TYPES.get(name.text) or self.context.point_type_named(name)
        for written in sizes:
            size = self.integer(written, "a width or a length")
            is_width = type == INTEGER
            most = limits.CONSTANT_BITS if is_width else limits.OPERATIONS // size_of(type)
            if not 1 <= size <= most:
                hint = f"it must lie between 1 and the limit of {most:,}"
                raise UserError("this size is out of range", written.span, hint)
            type = Scalar(size) if is_width else Array(type, size)
        return type

    def access(self, node: s.Expression) -> Expression:
        """Checks a name with its members and indexes, which need not hold a value yet."""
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
        """The value, once it is certain that any place which it names has been assigned."""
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
        if types := scope.conflicts.get(name.text):
            first, second = map(described, types)
            message = f"`{name.text}` is {first} on one path to here, and {second} on another"
            raise Mismatch(message, name.span, "declare it, with its type, before the `if`", types)
        if name.text in scope.partly_assigned:
            hint = "only some paths assign it; give it a value before the `if` or the loop"
            raise UserError(f"`{name.text}` may have no value here", name.span, hint)
        if value := self.context.constant(name):
            self.globals_read.add(name.text)
            return replace(value, span=name.span)
        raise UnknownName(f"unknown name `{name.text}`", name.span, self._hint_for_unknown(name))

    def _hint_for_unknown(self, name: s.Name) -> str:
        if name.text in ("n", "G"):
            return f"curve `{self.context.curve_name}` does not define it"
        if name.span.before(40).rstrip(" ").endswith("//"):
            return "`//` divides; a comment starts with `#`"
        # Only names with the same digits are suggested. `b3` is no misspelling of `b`, nor `X3` of
        # `X1`, and a user who took such a hint would get a wrong formula without any error.
        digits = re.sub(r"\D", "", name.text)
        alike = [x for x in self.visible_names(name.span) if re.sub(r"\D", "", x) == digits]
        return did_you_mean(name.text, alike, "assign it before this line, or make it a `const`")

    def visible_names(self, span: Span) -> list[str]:
        return [*self.scope.types, *self.scope.bound, *self.context.constant_names(span)]

    def _attribute(self, base: Expression, node: s.Attribute) -> Expression:
        """A stored or derived coordinate of a point."""
        name, type = node.name.text, base.type
        if not isinstance(type, Point) and type is not GROUP:
            hint = "only a point has coordinates; give a tuple a type, as in `P: xz = (x, 1)`"
            raise UserError(f"{described(type)} has no `.{name}`", node.span, hint)
        system = type.system if isinstance(type, Point) else self.context.point_type().system
        stored = [] if type is GROUP else [coordinate.text for coordinate in system.stored]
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
        """A scalar's bits, a coefficient in GF(p^2), or a member of an array or a tuple."""
        values, span, type = self.values, node.span, base.type
        if type is NUMBER or isinstance(type, Scalar):
            return self._bits(values.coerce(self._read(base), INTEGER), node)
        if type is FIELD and isinstance(values.field, QuadraticField):
            index = integer(span, self.integer(node.index, "a coefficient's index"))
            operands = self._read(base), values.below(index, 2, INTEGER)
            return values.apply(span, FIELD, Operator.COEFFICIENT, *operands)
        if type is FIELD:
            hint = "scalar(...) gives its number, which has bits"
            raise Mismatch("a field element cannot be indexed", span, hint, (FIELD, INTEGER))
        if not isinstance(type, Array | Tuple):
            hint = "arrays have members, and scalars have bits"
            if isinstance(type, Residue):
                hint = "scalar(...) gives its number, which has bits"
            raise UserError(f"{described(type)} cannot be indexed", span, hint)
        index = values.below(self.typed(node.index, INTEGER), len(type.members), INTEGER)
        if isinstance(index, t.Constant) or isinstance(type, Tuple):
            return values.member(span, base, values.constant_integer(index, "a tuple's index"))
        return values.apply(span, settled(type.member), Operator.MEMBER, values.settle(base), index)

    def _bits(self, scalar: Expression, node: s.Index) -> Expression:
        """One bit of a scalar, or a slice of it."""
        values, span = self.values, node.span
        if not isinstance(node.index, s.Range):
            return values.apply(span, BIT, Operator.BIT, scalar, self.typed(node.index, INTEGER))
        low = self.integer(node.index.start, "a slice's end")
        high = self.integer(node.index.stop, "a slice's end")
        if not 0 <= low <= high <= limits.CONSTANT_BITS:
            hint = "k[a..b] takes bits a to b - 1, so the lower end comes first"
            raise UserError("this is not a range of bits", node.index.span, hint)
        operands = scalar, integer(span, low), integer(span, high - low)
        return values.apply(span, Scalar(high - low), Operator.SLICE, *operands)

    def _compound(self, node: s.Tuple | s.Array) -> Expression:
        """A tuple, or an array, whose members are converted to one type."""
        members = [self.check(item) for item in node.items]
        if not members:
            raise UserError("there is nothing between these brackets", node.span, "add a value")
        if isinstance(node, s.Tuple):
            return self.values.gather(node.span, Tuple(tuple(m.type for m in members)), members)
        type = reduce(common_type, (member.type for member in members))
        members = [self.values.coerce(member, type) for member in members]
        return self.values.gather(node.span, Array(type, len(members)), members)


def _are_of_one_precedence(first: s.Binary, second: s.Binary) -> bool:
    operators = {first.operator, second.operator}
    return len(operators) == 1 or any(operators <= level for level in _SAME_PRECEDENCE)
