"""Sums and multiples of points outside contracts, which exist only at build time."""

from collections.abc import Callable
from typing import Any, Protocol

from ..diagnostics import UserError
from ..fields import Field
from . import tree as t
from .group import Group
from .interpreter import Interpreter
from .tree import Operator

OPERATORS = (Operator.POINT_SUM, Operator.POINT_MULTIPLE)


class CurvePoints(Protocol):
    """What arithmetic on points needs to know of a curve. `laws.py` provides it."""

    @property
    def adds(self) -> bool: ...
    @property
    def group(self) -> Group | None: ...
    def contains(self, point: tuple[int, ...]) -> bool: ...


class BuildTimeInterpreter(Interpreter):
    """An interpreter that also adds and multiplies points, for constants and for `ucurve eval`."""

    def __init__(self, field: Field, curve: Callable[[], CurvePoints]) -> None:
        super().__init__(field)
        self._curve = curve

    def _apply(self, node: t.Apply, a: Any = None, b: Any = None, *rest: Any) -> Any:
        if node.operator not in OPERATORS:
            return super()._apply(node, a, b, *rest)
        curve = self._curve()
        assert curve.group
        for operand, value in zip(node.operands, (a, b), strict=True):
            if operand.type == node.type and not curve.contains(value):
                hint = "only points of the curve have sums and multiples"
                raise UserError("this point is not on the curve", operand.span, hint)
        if node.operator is Operator.POINT_SUM:
            point = curve.group.add(a, b)
        else:
            self.iterations += a.bit_length()
            self._spend(node.span)
            point = curve.group.multiply(a, b)
        if point is None:
            hint = f"`{node.type}` coordinates cannot hold it"
            raise UserError("this is the point at infinity", node.span, hint)
        return point


def require_no_point_arithmetic(routine: t.Routine) -> None:
    """Refuses a routine that would add or multiply points when it runs."""
    for called in t.called_at_run_time(routine):
        for node in t.descendants(called.body):
            if isinstance(node, t.Apply) and node.operator in OPERATORS:
                raise UserError(
                    "points are added and multiplied only at build time",
                    node.span,
                    "compute them in a `const`, which may call a formula; "
                    "or call a formula of your own",
                )
