"""The typing rules of the operators.

Each rule takes checked operands, and gives the operation in the ring that their types call for. The
checked tree has few operators: a negation becomes a difference, a quotient a product with an
inverse, and every comparison `==` or `>`, perhaps negated.
"""

from ..diagnostics import Span, UserError
from ..fields import PrimeField
from . import numbers
from . import tree as t
from .context import Context
from .failures import Mismatch
from .tree import Expression, Operator
from .types import BIT, FIELD, GROUP, INTEGER, NUMBER, Compound, Point, Residue, Scalar, Tuple, Type
from .values import common_type, described, integer, settled

_RING = {"+": Operator.ADD, "-": Operator.SUBTRACT, "*": Operator.MULTIPLY}
_LOGIC = {"and": Operator.AND, "or": Operator.OR, "xor": Operator.XOR}


class Operators:
    """The operators of a body or a constant."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._values = context.values

    def unary(self, span: Span, operator: str, operand: Expression) -> Expression:
        if operator == "not":
            return self._values.apply(span, BIT, Operator.NOT, self._values.coerce(operand, BIT))
        if isinstance(operand.type, Point):
            return self.binary(span, "*", integer(span, -1), operand)
        return self.binary(span, "-", numbers.literal(0, self._values.field, span), operand)

    def binary(self, span: Span, operator: str, left: Expression, right: Expression) -> Expression:
        values = self._values
        if operator in _LOGIC:
            bits = values.coerce(left, BIT), values.coerce(right, BIT)
            return values.apply(span, BIT, _LOGIC[operator], *bits)
        if operator in ("==", "!=", "<", "<=", ">", ">="):
            return self._comparison(span, operator, left, right)
        if result := self._on_points(span, operator, left, right):
            return result
        return self._arithmetic(span, operator, left, right)

    def _arithmetic(
        self, span: Span, operator: str, left: Expression, right: Expression
    ) -> Expression:
        """An operation on literals, in the field, on residues or on integers."""
        values = self._values
        for operand in (left, right):
            if isinstance(operand.type, Compound):
                hint = "work on its parts; only contracts, and constants in `affine`, add points"
                message = f"`{operator}` cannot take {described(operand.type)}"
                raise UserError(message, operand.span, hint)
        if operator == "^" and right.type is BIT:
            hint = f"for the exclusive or, write `{left.span.one_line} xor {right.span.one_line}`"
            raise Mismatch("`^` is a power, and a bit is no exponent", span, hint, (left.type, BIT))
        if operator == "^":
            exponent = values.constant_integer(right, "an exponent")
            right = numbers.literal(exponent, values.field, span)
        if isinstance(left, t.Number) and isinstance(right, t.Number):
            return numbers.combine(operator, left, right, values.field, span)
        if left.type is NUMBER and right.type is NUMBER and operator not in ("//", "%"):
            if operator in _RING:  # one of them is a selection of literals
                return t.Apply(span, NUMBER, _RING[operator], (left, right))
            return self._in_ring(span, FIELD, operator, values.settle(left), right)
        if operator == "%" and left.type is FIELD and self._is_characteristic(right):
            # Code pasted from Python has `% p` after each step. An element is reduced already.
            return left
        if operator not in ("//", "%"):
            for type in (left.type, right.type):
                if type is FIELD or isinstance(type, Residue):
                    return self._in_ring(span, type, operator, left, right)
        return self._on_integers(span, operator, left, right)

    def _is_characteristic(self, value: Expression) -> bool:
        """Whether a value is the constant p of a prime field."""
        field = self._values.field
        if not isinstance(value, t.Constant) or not isinstance(field, PrimeField):
            return False
        return isinstance(value.type, Scalar) and value.value == field.characteristic

    def _on_points(
        self, span: Span, operator: str, a: Expression, b: Expression
    ) -> Expression | None:
        """A sum or a multiple of points in the shape's own coordinates; None for anything else."""
        points = [each.type for each in (a, b) if isinstance(each.type, Point)]
        if not points or operator not in _RING or not self._context.points().adds:
            return None
        values, type = self._values, self._context.point_type()
        if any(each != type for each in points):
            return None
        if operator == "*":
            times, point = (b, a) if a.type == type else (a, b)
            operands = self._multiplier(times), point
            return values.apply(span, type, Operator.POINT_MULTIPLE, *operands)
        a, b = values.coerce(a, type), values.coerce(b, type)
        if operator == "-":
            b = self.unary(b.span, "-", b)
        return values.apply(span, type, Operator.POINT_SUM, a, b)

    def _multiplier(self, times: Expression) -> Expression:
        """The integer by which a point is multiplied. A residue counts as its number."""
        if isinstance(times.type, Residue):
            return self._values.apply(times.span, INTEGER, Operator.CONVERT, times)
        return self._values.coerce(times, INTEGER)

    def _comparison(self, span: Span, operator: str, a: Expression, b: Expression) -> Expression:
        values = self._values
        if operator in ("==", "!="):
            type = common_type(a.type, b.type)
            both_integers = _is_whole_number(a) and _is_whole_number(b)
            is_counting = isinstance(type, Scalar) or {a.type, b.type} == {BIT, NUMBER}
            type = INTEGER if both_integers or is_counting else settled(type)
            kind = Operator.EQUAL
        else:
            type, kind = INTEGER, Operator.GREATER
            if operator in ("<", ">="):
                a, b = b, a
        result = values.apply(span, BIT, kind, values.coerce(a, type), values.coerce(b, type))
        return self.unary(span, "not", result) if operator in ("!=", "<=", ">=") else result

    def _in_ring(
        self, span: Span, type: Type, operator: str, a: Expression, b: Expression
    ) -> Expression:
        """An operation in the field or on residues, as `type` says."""
        values = self._values
        if operator == "^":
            return self._power(span, a, values.constant_integer(b, "an exponent"))
        if operator == "*" and type is FIELD:
            values.refuse_multiple(a)
            values.refuse_multiple(b)
        a, b = values.coerce(a, type), values.coerce(b, type)
        if operator == "/":
            return values.apply(span, type, Operator.MULTIPLY, a, self._power(span, b, -1))
        return values.apply(span, type, _RING[operator], a, b)

    def _power(self, span: Span, base: Expression, exponent: int) -> Expression:
        if exponent < 0 and isinstance(base, t.Constant) and base.value == 0:
            raise numbers.division_by_zero(base.span)
        return self._values.apply(span, base.type, Operator.POWER, base, integer(span, exponent))

    def _on_integers(self, span: Span, operator: str, a: Expression, b: Expression) -> Expression:
        values = self._values
        a, b = values.coerce(a, INTEGER), values.coerce(b, INTEGER)
        if isinstance(a, t.Constant) and isinstance(b, t.Constant):
            return integer(span, numbers.integer_arithmetic(operator, a.value, b.value, span))
        if operator in _RING:
            return values.apply(span, INTEGER, _RING[operator], a, b)
        if operator != "%":
            hint = "a slice such as k[1..256] shifts right, and a product makes a small power"
            raise UserError(f"`{operator}` takes only scalars known at build time", span, hint)
        modulus = values.constant_integer(b, "a modulus")
        if modulus < 1:
            raise UserError("a modulus must be positive", b.span, f"it is {modulus} here")
        return values.apply(span, Scalar((modulus - 1).bit_length()), Operator.REMAINDER, a, b)


class ContractOperators(Operators):
    """The operators of a contract, which also takes points as group elements."""

    def binary(self, span: Span, operator: str, left: Expression, right: Expression) -> Expression:
        if not any(_is_point(operand) for operand in (left, right)):
            return super().binary(span, operator, left, right)
        if operator in ("==", "!=") and not (_is_element(left) or _is_element(right)):
            return super().binary(span, operator, left, right)
        values = self._values
        if operator == "*":
            times, point = (right, left) if _is_point(left) else (left, right)
            operands = self._multiplier(times), self.lift(point)
            return values.apply(span, GROUP, Operator.MULTIPLY, *operands)
        if operator in ("+", "-"):
            return values.apply(span, GROUP, _RING[operator], self.lift(left), self.lift(right))
        if operator in ("==", "!="):
            equal = values.apply(span, BIT, Operator.EQUAL, self.lift(left), self.lift(right))
            return equal if operator == "==" else self.unary(span, "not", equal)
        hint = "points have +, -, ==, != and multiples"
        raise UserError(f"`{operator}` cannot take a point", span, hint)

    def unary(self, span: Span, operator: str, operand: Expression) -> Expression:
        if operator == "-" and _is_point(operand):
            return self.binary(span, "*", integer(span, -1), operand)
        return super().unary(span, operator, operand)

    def lift(self, point: Expression) -> Expression:
        """The group element that a point stands for."""
        if point.type is GROUP:
            return point
        if not _is_point(point):
            hint = "lift(x) is a point with that x"
            raise UserError(f"expected a point, found {described(point.type)}", point.span, hint)
        return t.Apply(point.span, GROUP, Operator.LIFT, (self._values.settle(point),))


def _is_point(value: Expression) -> bool:
    """Whether a value is a point. A tuple of field elements counts, as its affine coordinates."""
    if isinstance(value.type, Tuple):
        return all(member in (FIELD, NUMBER) for member in value.type.members)
    return value.type is GROUP or isinstance(value.type, Point)


def _is_element(value: Expression) -> bool:
    """Whether `==` compares a value as a group element, and not coordinate by coordinate.

    A point counts only if its coordinate system has definitions or relations, such as x = X / Z.
    Without those, nothing says which group element the coordinates stand for.
    """
    if isinstance(value.type, Point):
        return bool(value.type.system.definitions or value.type.system.relations)
    return value.type is GROUP


def _is_whole_number(value: Expression) -> bool:
    return isinstance(value, t.Number) and isinstance(value.integer, int)
