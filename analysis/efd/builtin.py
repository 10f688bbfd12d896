"""Finds the library's shape and coordinate system that equal one of the database's.

Names are no guide, so equations and group laws are compared. Two rational functions are taken to be
the same if they agree on random values from a large field.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from random import Random

from ...diagnostics import Source, UserError
from ...fields import Field
from ...language import Curve
from ...language import syntax as s
from ...language.curves import make_curve
from ...language.interpreter import Interpreter
from ...language.modules import Module, prelude
from ...language.parser import parse_file
from .examples import example_fields
from .expressions import evaluate
from .parsing import Equation
from .reading import LAWS, DatabaseShape, DatabaseSystem


@dataclass(frozen=True)
class BuiltinShape:
    """A shape of the library, matched to one of the database."""

    declaration: s.Shape
    parameters: dict[str, str]
    """The library's name for each of the database's parameters."""

    @property
    def name(self) -> str:
        return self.declaration.name.text

    def systems(self) -> list[s.Coordinates]:
        """The library's coordinate systems on this shape."""
        systems = prelude()[0].visible(s.Coordinates)
        return list(dict.fromkeys(c for c in systems if self.name in _texts(c.domain)))

    def curves(self) -> list[Curve]:
        """The library's curves of this shape, with the default first."""
        default = self.declaration.property("default")
        curves = [c for m in prelude() for c in m.own(s.Curve) if c.shape.text == self.name]
        curves.sort(key=lambda curve: not default or curve.name.text != default.span.text)
        return list(map(_standard_curve, curves))


@lru_cache(64)
def builtin_shape(shape: DatabaseShape) -> BuiltinShape | None:
    """The library's shape with the same equation and laws, in any order of its parameters."""
    for declaration in (found for module in prelude() for found in module.own(s.Shape)):
        if len(declaration.parameters) != len(shape.parameters):
            continue
        for names in permutations(_texts(declaration.parameters)):
            candidate = BuiltinShape(declaration, dict(zip(shape.parameters, names, strict=True)))
            try:
                if _is_same_shape(shape, candidate):
                    return candidate
            except (UserError, ArithmeticError):  # such as a shape for the other characteristic
                break
    return None


@lru_cache(64)
def builtin_system(system: DatabaseSystem) -> str | None:
    """The name of the library's coordinate system with the same variables and relations, if any."""
    if not (shape := builtin_shape(system.shape)):
        return None
    field = example_fields(system.shape)[0].field
    shared = [*system.shape.coordinates, *system.variables]
    values = _random_values([*system.shape.parameters, *system.parameters, *shared], field)
    builtin_values = {name: values[name] for name in shared}
    builtin_values |= {builtin: values[name] for name, builtin in shape.parameters.items()}
    for candidate in shape.systems():
        if set(_texts(candidate.stored)) == set(system.variables):
            lines = [Equation(d.span, d.name, d.value) for d in candidate.definitions]
            lines += map(_equation, candidate.relations)
            try:
                found = _fingerprints(lines, builtin_values, field)
                if found == _fingerprints(system.relations, values, field):
                    return candidate.name.text
            except ArithmeticError:
                break
    return None


def _is_same_shape(shape: DatabaseShape, candidate: BuiltinShape) -> bool:
    """Whether the two shapes' equations and group laws agree on random values."""
    example = example_fields(shape)[0]
    field, coordinates = example.field, shape.coordinates
    points = [[name + index for name in coordinates] for index in "12"]
    values = _random_values([*shape.parameters, *coordinates, *points[0], *points[1]], field)
    constants = {builtin: values[name] for name, builtin in candidate.parameters.items()}
    geometry = _curve(candidate.name, {"field": example.text, **constants}).geometry
    if not geometry.adds or geometry.coordinates != coordinates:
        return False
    equations = map(_equation, candidate.declaration.properties("equation"))
    found = _fingerprints(equations, {**values, **constants}, field)
    if found != _fingerprints(shape.equations, values, field):
        return False
    arguments = [tuple(values[name] for name in point) for point in points]
    for law, indexes in LAWS.values():
        result = Interpreter(field).call(geometry.laws[law], arguments[: len(indexes)])[0]
        if result != tuple(evaluate(part, values, field) for part in shape.laws[law]):
            return False
    return True


def _fingerprints(lines: Iterable[Equation], values: Mapping[str, int], field: Field) -> set[int]:
    """The squared difference of each equation's sides, at these values.

    The set does not depend on the order of the lines, or of their sides.
    """
    return {field.power(evaluate(line, values, field), 2) for line in lines}


def _random_values(names: Iterable[str], field: Field) -> dict[str, int]:
    random = Random(0xEFD)
    return {name: random.randrange(field.size) for name in names}


def _curve(shape: str, definitions: Mapping[str, object]) -> Curve:
    """Makes a curve of a built-in shape, with this field and these parameters."""
    body = "; ".join(f"{name} = {value}" for name, value in definitions.items())
    source = Source("probe", f"curve probe on {shape} {{ {body} }}")
    [declaration] = parse_file(source)
    assert isinstance(declaration, s.Curve)
    return make_curve(declaration, [Module(source, [declaration], [], prelude())], {})


@lru_cache
def _standard_curve(declaration: s.Curve) -> Curve:
    return make_curve(declaration, prelude(), {})


def _equation(claim: s.Expression) -> Equation:
    assert isinstance(claim, s.Binary)
    return Equation(claim.span, claim.left, claim.right)


def _texts(names: Iterable[s.Name]) -> list[str]:
    return [name.text for name in names]
