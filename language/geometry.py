"""What gives a contract its meaning: a shape's laws, and the points that coordinates stand for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..diagnostics import UserError
from ..fields import Field
from . import syntax as s
from . import tree as t
from .context import Context
from .expressions import ExpressionChecker
from .laws import POINT, ShapeLaws
from .scope import Scope
from .tree import Expression, Operator
from .types import BIT, Point

STORED = "what is stored"
"""The name of the variable that holds `POINT` in another coordinate system, such as (X, Y, Z).

The name has spaces, so that it cannot clash with a name in a source.
"""


@dataclass(frozen=True)
class CoordinateSystem:
    """How the members of `STORED` relate to the `POINT` that they stand for."""

    definitions: dict[str, Expression]
    """The shape's coordinates that can be computed from `STORED`, such as x = X / Z."""
    relations: list[Expression]
    """All that must hold for `STORED` to stand for `POINT`, the definitions included."""


class Geometry(ShapeLaws):
    """A concrete or generic curve, as the analyses of contracts see it."""

    def __init__(
        self, context: Context, field: Field, conditions: Sequence[Expression] | None = None
    ) -> None:
        """`conditions` are the shape's `requires` for a generic curve, and None for a concrete one.

        A generic curve (see `generic.py`) has no field of its own, so its `field` serves only for
        tests.
        """
        super().__init__(context, field)
        self.name = context.curve_name
        self.is_generic = conditions is not None
        self.conditions = conditions or ()
        shape = context.shape
        self.parameters = [name.text for name in shape.parameters] if self.is_generic else []
        """The names of the shape's parameters that have no value."""
        self._systems: dict[Point, CoordinateSystem] = {}

    @property
    def order(self) -> int | None:
        order = self.context.curve_constants.get("n")
        return order.value if isinstance(order, t.Constant) else None

    @property
    def generator(self) -> tuple[int, ...] | None:
        generator = self.context.curve_constants.get("G")
        return generator.value if isinstance(generator, t.Constant) else None

    @cached_property
    def coordinates(self) -> list[str]:
        """The names of a point's members, such as x and y."""
        system = self.point_type.system
        values = [definition.value.span.text for definition in system.definitions]
        if values != [name.text for name in system.stored]:
            message = f"contracts cannot use a shape that is written in `{self.point_type}`"
            hint = "its coordinates must name what is stored, in order, as in x = X"
            raise UserError(message, self.context.shape.coordinates.span, hint)
        return [definition.name.text for definition in system.definitions]

    def over(self, field: Field) -> "Geometry":
        """The geometry for a routine that has no points, and computes in another field."""
        return Geometry(self.context, field)

    def routine(self, node: s.Routine) -> t.Routine:
        """Checks a routine on this curve."""
        return self.context.routine(node, node.name)

    def system(self, type: Point) -> CoordinateSystem:
        """The meaning of a point type's coordinates."""
        if type not in self._systems:
            stored = self._coordinates_of_variable(STORED, type)
            point = self._coordinates_of_variable(POINT, self.point_type)
            affine = {name: point[name] for name in self.coordinates}
            definitions = {name: stored[name] for name in affine if name in stored}
            relations: list[Expression] = [
                t.Apply(value.span, BIT, Operator.EQUAL, (value, affine[name]))
                for name, value in definitions.items()
            ]
            checker = ExpressionChecker(self.context, Scope(affine | stored))
            relations += [checker.typed(relation, BIT) for relation in type.system.relations]
            self._systems[type] = CoordinateSystem(definitions, relations)
        return self._systems[type]
