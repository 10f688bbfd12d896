"""Sums and multiples of points outside contracts. They exist only at build time."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ..diagnostics import Span, UserError, limits
from ..fields import Field
from . import tree as t
from .interpreter import Interpreter
from .tree import Operator

if TYPE_CHECKING:
    from .geometry import Geometry

OPERATORS = (Operator.POINT_SUM, Operator.POINT_MULTIPLE)


class BuildTimeInterpreter(Interpreter):
    """Computes constants. It asks for the `geometry` only if they have points in them."""

    def __init__(self, field: Field, geometry: Callable[[], "Geometry"]) -> None:
        super().__init__(field)
        self._geometry = geometry

    def _apply(self, node: t.Apply, a: Any = None, b: Any = None, *rest: Any) -> Any:
        if node.operator not in OPERATORS:
            return super()._apply(node, a, b, *rest)
        geometry, is_sum = self._geometry(), node.operator is Operator.POINT_SUM
        assert geometry.group
        for operand, value in zip(node.operands, (a, b), strict=True):
            if operand.type == node.type and not geometry.contains(value):
                hint = "only points of the curve have sums and multiples"
                raise UserError("this point is not on the curve", operand.span, hint)
        if not is_sum:
            self.iterations += a.bit_length()
            self._spend(node.span)
        point = geometry.group.add(a, b) if is_sum else geometry.group.multiply(a, b)
        if point is None:
            hint = f"`{node.type}` coordinates cannot hold it"
            raise UserError("this is the point at infinity", node.span, hint)
        return point


def require_no_point_arithmetic(routine: t.Routine) -> None:
    """Refuses a routine that would add or multiply points when it runs."""
    with limits.room_for_nesting():
        for each in t.called_at_run_time(routine):
            for node in t.descendants(each.body):
                if isinstance(node, t.Apply) and node.operator in OPERATORS:
                    raise not_at_run_time(node.span)


def not_at_run_time(span: Span) -> UserError:
    hint = "compute them in a `const`, which may call a formula; or call a formula of your own"
    return UserError("points are added and multiplied only at build time", span, hint)
