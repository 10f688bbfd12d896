"""Finds the inputs of a program that its contract takes as points."""

from dataclasses import dataclass

from ...language import tree as t
from ...language.geometry import Geometry
from ...language.tree import Operator
from ...language.types import BIT, FIELD, GROUP, INTEGER, Array, Compound, Point, Type, leaves
from .kummer import Coordinates


@dataclass(frozen=True)
class InputPoint:
    """A point that consists of a program's inputs."""

    element: t.Apply
    """The point, as an element of the group."""
    names: tuple[str, ...]
    """The simple inputs that make it up, such as `x` and `y`, or `P.X`."""

    @property
    def type(self) -> Type:
        return self.element.operands[0].type

    @property
    def is_lifted(self) -> bool:
        """Whether it is `lift(x)`, which may lie on the twist."""
        return self.type is FIELD

    def placed_at(
        self, coordinates: Coordinates, geometry: Geometry
    ) -> tuple[dict[str, int], tuple[t.Expression, ...]]:
        """The input values and the claims that put the point at these coordinates.

        Affine coordinates are simply values. Other systems have a scale to choose, so they get a
        claim for the solver to meet.
        """
        if self.is_lifted:
            return {self.names[0]: coordinates[0]}, ()
        if not isinstance(self.type, Point) or self.type == geometry.point_type:
            return dict(zip(self.names, coordinates, strict=False)), ()
        span = self.element.span
        wanted = _lifted(t.Constant(span, geometry.point_type, coordinates))
        return {}, (t.Apply(span, BIT, Operator.EQUAL, (self.element, wanted)),)


def input_points(routine: t.Routine, geometry: Geometry) -> list[InputPoint]:
    """The inputs of a point's type, and those that the contract adds, multiplies or lifts.

    On a Kummer surface, the point type also serves for plain vectors. So there the type alone does
    not make an input a point.
    """
    found: list[InputPoint | None] = []
    if not geometry.is_kummer:
        for parameter in routine.inputs:
            variable = t.Variable(parameter.span, parameter.type, parameter.name)
            for part in _points_in(variable, geometry):
                found.append(as_input_point(_lifted(part), routine))
    for claim in (*routine.requires, *routine.ensures):
        for node in t.parts(claim):
            if isinstance(node, t.Apply) and node.type is GROUP:
                is_lift_of_x = node.operator is Operator.LIFT and node.operands[0].type is FIELD
                lifts = [node] if is_lift_of_x else node.operands
                found += [as_input_point(lift, routine) for lift in lifts]
    return list({point.names: point for point in found if point}.values())


def as_input_point(node: t.Expression, routine: t.Routine) -> InputPoint | None:
    """The expression as an `InputPoint`, if it is a point that is made of inputs alone."""
    if not isinstance(node, t.Apply) or node.operator is not Operator.LIFT:
        return None
    (stored,) = node.operands
    names = names_of(stored)
    if names is None and stored.type is FIELD:  # as in lift(field(x % 2^255))
        names = list(t.names_in(stored))
    inputs = {name for p in routine.inputs for name, _ in leaves(p.type, p.name)}
    if not names or not inputs.issuperset(names) or (stored.type is FIELD and len(names) > 1):
        return None
    return InputPoint(node, tuple(names))


def _lifted(stored: t.Expression) -> t.Apply:
    return t.Apply(stored.span, GROUP, Operator.LIFT, (stored,))


def _points_in(node: t.Expression, geometry: Geometry) -> list[t.Expression]:
    """An expression for each point within a point or an array."""
    if isinstance(node.type, Point):
        return [node] if geometry.system(node.type).relations else []
    found: list[t.Expression] = []
    if isinstance(node.type, Array):
        for index, member in enumerate(node.type.members):
            operands = node, t.Constant(node.span, INTEGER, index)
            found += _points_in(t.Apply(node.span, member, Operator.MEMBER, operands), geometry)
    return found


def names_of(node: t.Expression) -> list[str] | None:
    """The simple variables that an expression consists of, or None if it computes anything."""
    match node:
        case t.Variable():
            return [name for name, _ in leaves(node.type, node.name)]
        case t.Apply(operator=Operator.GATHER):
            members = [names_of(operand) for operand in node.operands]
            if None not in members:
                return [name for member in members for name in member or ()]
        case t.Apply(operator=Operator.MEMBER, operands=(whole, t.Constant(value=index))):
            if isinstance(whole.type, Compound) and (names := names_of(whole)):
                size = len(names) // len(whole.type.members)
                return names[index * size : (index + 1) * size]
    return None
