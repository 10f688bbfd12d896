"""What gives a contract its meaning: a shape's equations and laws, and what coordinates mean."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ..diagnostics import UserError
from ..fields import Field
from . import syntax as s
from . import tree as t
from .context import CurveContext
from .expressions import ExpressionChecker
from .group import Group
from .interpreter import Interpreter
from .scope import Scope
from .tree import Expression, Operator
from .types import BIT, Point

POINT, STORED = "the point", "what is stored"
"""The variables of the expressions here: a point as the laws take it, and in other coordinates."""
_LAWS = {"negate": 1, "double": 1, "add": 2, "differential_add": 3}


@dataclass(frozen=True)
class CoordinateSystem:
    """A coordinate system."""

    definitions: dict[str, Expression]
    """Those of the shape's coordinates that follow from STORED."""
    relations: list[Expression]
    """All that must hold for STORED to stand for POINT, the definitions included."""


class Geometry:
    def __init__(
        self, context: CurveContext, field: Field, conditions: Sequence[Expression] | None = None
    ) -> None:
        """A generic curve has `conditions` on its parameters, and `field` is only for tests."""
        self.name = context.curve_name
        self.field = field
        self.is_generic = conditions is not None
        self.conditions = conditions or ()
        self.parameters = [name.text for name in context.shape.parameters if self.is_generic]
        self.context = context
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
    def point_type(self) -> Point:
        return self.context.point_type()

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

    @cached_property
    def equations(self) -> list[Expression]:
        checker = ExpressionChecker(self.context, Scope(self._names(POINT, self.point_type)))
        return [checker.typed(each, BIT) for each in self.context.shape.properties("equation")]

    @cached_property
    def neutral(self) -> Expression | None:
        context = self.context
        written = context.shape.property("neutral")
        return written and context.values.coerce(context.evaluate(written), self.point_type)

    @cached_property
    def laws(self) -> dict[str, t.Routine]:
        context, point = self.context, self.point_type
        nodes = (item for item in context.shape.items if isinstance(item, s.Routine))
        laws = {n.name.text: context.routine(n, n.name) for n in nodes if n.name.text in _LAWS}
        for name, law in laws.items():
            inputs, types = _LAWS[name], [each.type for each in law.inputs + law.outputs]
            if types != [point] * (inputs + 1) or len(law.inputs) != inputs or law.rejects:
                hint = f"it takes {inputs} of type `{point}`, gives one, and does not reject"
                raise UserError(f"the law `{law.name}` has the wrong form", law.span, hint)
        return laws

    @property
    def adds(self) -> bool:
        return {"negate", "double", "add"} <= self.laws.keys()

    @property
    def is_kummer(self) -> bool:
        """Its points are projective, and stand for an element and its negative."""
        return not self.adds and {"double", "differential_add"} <= self.laws.keys()

    @cached_property
    def group(self) -> Group | None:
        """The group law on numbers, if the shape has one in affine form."""
        if not self.adds:
            return None
        neutral = self.neutral and self.context.values.fold(self.neutral).value
        return Group(
            lambda law, *points: Interpreter(self.field).call(self.laws[law], points)[0], neutral
        )

    def over(self, field: Field) -> "Geometry":
        """For a routine that has no points, and computes in this field."""
        return Geometry(self.context, field)

    def contains(self, point: tuple[int, ...]) -> bool:
        interpreter = Interpreter(self.field)
        return all(interpreter.evaluate(each, {POINT: point}) for each in self.equations)

    def routine(self, node: s.Routine) -> t.Routine:
        return self.context.routine(node, node.name)

    def system(self, type: Point) -> CoordinateSystem:
        if type not in self._systems:
            stored, point = self._names(STORED, type), self._names(POINT, self.point_type)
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

    def _names(self, variable: str, type: Point) -> dict[str, Expression]:
        return self.context.coordinates_of(t.Variable(type.system.span, type, variable))
