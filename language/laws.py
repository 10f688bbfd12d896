"""Checks what a `shape` declares of its points: equations, a neutral element and a group law."""

from functools import cached_property
from typing import Any

from ..diagnostics import UserError
from ..fields import Field
from . import syntax as s
from . import tree as t
from .context import Context
from .expressions import ExpressionChecker
from .group import Element, Group
from .interpreter import Interpreter
from .scope import Scope
from .types import BIT, Point

POINT = "the point"
"""The name of the variable in the shape's equations: a point in the shape's own coordinates.

The name has a space, so that it cannot clash with a name in a source.
"""
_ARITY = {"negate": 1, "double": 1, "add": 2, "differential_add": 3}


class ShapeLaws:
    """The equations and laws of a shape, on one curve. Each is checked when it is first used."""

    def __init__(self, context: Context, field: Field) -> None:
        self.context = context
        self.field = field

    @cached_property
    def point_type(self) -> Point:
        return self.context.point_type()

    @cached_property
    def equations(self) -> list[t.Expression]:
        """The conditions under which the variable `POINT` lies on the curve."""
        scope = Scope(self._coordinates_of_variable(POINT, self.point_type))
        checker = ExpressionChecker(self.context, scope)
        return [checker.typed(each, BIT) for each in self.context.shape.properties("equation")]

    @cached_property
    def neutral(self) -> t.Expression | None:
        """The neutral element, or None if that is the point at infinity."""
        context = self.context
        written = context.shape.property("neutral")
        if written is None:
            return None
        return context.values.coerce(context.evaluate(written), self.point_type)

    @cached_property
    def laws(self) -> dict[str, t.Routine]:
        """The shape's formulas for the group operations, by their names."""
        context, point = self.context, self.point_type
        laws = {
            item.name.text: context.routine(item, item.name)
            for item in context.shape.items
            if isinstance(item, s.Routine) and item.name.text in _ARITY
        }
        for name, law in laws.items():
            inputs = [each.type for each in law.inputs]
            outputs = [each.type for each in law.outputs]
            if inputs != [point] * _ARITY[name] or outputs != [point] or law.rejects:
                hint = f"it takes {_ARITY[name]} of type `{point}`, gives one, and does not reject"
                raise UserError(f"the law `{law.name}` has the wrong form", law.span, hint)
        return laws

    @property
    def adds(self) -> bool:
        """Whether the shape has a full group law."""
        return {"negate", "double", "add"} <= self.laws.keys()

    @property
    def is_kummer(self) -> bool:
        """Whether the shape has only doubling and differential addition, as a Kummer surface has.

        A point is then projective, and stands for both a group element and its negative.
        """
        return not self.adds and {"double", "differential_add"} <= self.laws.keys()

    @property
    def group(self) -> Group | None:
        """The group law on numbers, if the shape has one in affine form."""
        return Group(self._apply_law, self._neutral_element) if self.adds else None

    @cached_property
    def _neutral_element(self) -> Element:
        return self.context.values.fold(self.neutral).value if self.neutral else None

    def contains(self, point: tuple[int, ...]) -> bool:
        """Whether a point lies on the curve."""
        interpreter = Interpreter(self.field)
        return all(interpreter.evaluate(each, {POINT: point}) for each in self.equations)

    def _apply_law(self, name: str, *points: Any) -> Element:
        (result,) = Interpreter(self.field).call(self.laws[name], points)
        return result

    def _coordinates_of_variable(self, name: str, type: Point) -> dict[str, t.Expression]:
        return self.context.coordinates_of(t.Variable(type.system.span, type, name))
