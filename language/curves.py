"""Turns a `curve` declaration into a field, constants and a group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import isqrt
from pathlib import Path
from typing import Any

from ..diagnostics import Span, UserError, brief, did_you_mean, limits, listed
from ..fields import BinaryField, Field, PrimeField, QuadraticField
from ..graphs import post_order
from . import numbers
from . import syntax as s
from . import tree as t
from .context import Context
from .curve_context import CurveContext
from .expressions import ExpressionChecker
from .geometry import Geometry
from .group import Group
from .modules import Module, declared_twice, prelude
from .scope import Scope
from .types import BIT, FIELD, INTEGER, Point
from .values import integer

_PROPERTIES = ("equation", "neutral", "default")
_POLYNOMIALS = BinaryField(1 << 2 * limits.FIELD_BITS)
"""The ring in which the `f` of `GF(2^m, f)` is evaluated, before the curve has a field.

It holds the polynomials over GF(2), modulo so high a power of z that no valid `f` is reduced.
"""


@dataclass(frozen=True)
class Curve:
    """A concrete curve, with the context in which sources are checked for it."""

    declaration: s.Curve
    field: Field
    """The field that a machine works in. For a curve over GF(p^2), that is GF(p)."""
    field_span: Span
    context: Context

    @staticmethod
    def of(declaration: s.Curve, context: Context) -> "Curve":
        """The curve of a declaration, from a context that has its constants already."""
        field = context.values.field
        written = next(each for each in declaration.definitions if each.name.text == "field")
        machines_field = field.base if isinstance(field, QuadraticField) else field
        return Curve(declaration, machines_field, written.value.span, context)

    @property
    def name(self) -> str:
        return self.declaration.name.text

    @property
    def shape(self) -> str:
        return self.context.shape.name.text

    @property
    def files(self) -> list[Path]:
        """The source files that were read to define the curve."""
        return [module.source.path for module in self.context.modules if module.source.path]

    @property
    def order(self) -> int | None:
        return self._constant("n")

    @property
    def generator(self) -> tuple[int, ...] | None:
        return self._constant("G")

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Every constant of the curve that is one number, with a point's as `G.x`."""
        context, numbers = self.context, dict[str, int]()
        for name, value in context.curve_constants.items():
            parts = {name: context.values.settle(value)}
            if isinstance(value.type, Point):
                derived = [definition.name.text for definition in value.type.system.definitions]
                coordinates = context.coordinates_of(value)
                parts = {f"{name}.{part}": coordinates[part] for part in derived}
            for key, part in parts.items():
                if isinstance(part, t.Constant) and isinstance(part.value, int):
                    numbers[key] = part.value
        return numbers

    @property
    def group(self) -> Group | None:
        return self.geometry.group

    @cached_property
    def geometry(self) -> Geometry:
        return Geometry(self.context, self.context.values.field)

    @property
    def extension(self) -> QuadraticField | None:
        """The curve's field, if that is GF(p^2)."""
        field = self.geometry.field
        return field if isinstance(field, QuadraticField) else None

    def contains(self, point: tuple[int, ...]) -> bool:
        return self.geometry.contains(point)

    def validate(self) -> None:
        """Checks all that the declaration claims beyond its field: its shape, G and n."""
        context = self.context
        places = {each.name.text: each.value for each in self.declaration.definitions}
        for claim in context.shape.contract.requires:
            if not context.values.fold(context.values.coerce(context.evaluate(claim), BIT)).value:
                message = f"curve `{self.name}` is not of the shape `{self.shape}`"
                hint = f"that shape requires {claim.span.one_line}"
                if claim.span.comment:
                    hint += f": {claim.span.comment}"
                raise UserError(message, self.declaration.span, hint)
        generator, order = self.generator, self.order
        if generator and not self.contains(generator):
            equations = listed(each.span.text for each in context.shape.properties("equation"))
            hint = f"check G and the parameters against {equations}"
            raise UserError("the generator is not on the curve", places["G"].span, hint)
        if order is None:
            return
        if order > 4 * self.geometry.field.size**2 or not PrimeField(order).is_field():
            hint = "n is the order of the generator, without the cofactor"
            raise UserError(f"n = {brief(order)} is not a prime order", places["n"].span, hint)
        if generator and self.group and self.group.multiply(order, generator) != self.group.neutral:
            hint = "n times G must be the neutral element"
            raise UserError("n is not the order of the generator", places["n"].span, hint)

    def _constant(self, name: str) -> Any:
        value = self.context.curve_constants.get(name)
        return value.value if isinstance(value, t.Constant) else None


def make_curve(
    node: s.Curve, modules: Sequence[Module], settings: Mapping[str, s.Expression]
) -> Curve:
    """Evaluates a declaration. A curve that is not built in is also validated."""
    home = next(m for m in [*modules, *modules[0].prelude] if m.source is node.span.source)
    shape = shape_named(home, node.shape)
    definitions = _definitions(node, shape)
    written = definitions.pop("field").value
    field, root = _field(
        written, CurveContext(modules, node.name.text, shape, _POLYNOMIALS, settings)
    )
    # The built-in curves are checked by the test suite and not here, which saves every build a slow
    # import.
    is_standard = home in prelude()
    if not is_standard:
        _require_field(field, written.span)

    context = CurveContext(modules, node.name.text, shape, field, settings)
    types = {name.text: FIELD for name in shape.parameters}
    types |= {"n": INTEGER, "G": context.point_type()}
    context.curve_constants["p"] = integer(written.span, field.characteristic)
    if isinstance(field, QuadraticField):
        context.curve_constants[root] = t.Constant(written.span, FIELD, field.root)
    constants_of_shape = [item for item in shape.items if isinstance(item, s.Constant)]
    for definition in [*definitions.values(), *constants_of_shape]:
        value, name = context.evaluate(definition.value), definition.name.text
        if name in types:
            value = context.values.coerce(value, types[name])
        context.curve_constants[name] = value
    curve = Curve.of(node, context)
    if not is_standard:
        curve.validate()
    return curve


def shape_named(module: Module, name: s.Name) -> s.Shape:
    shape = module.find(s.Shape, name.text)
    if shape is None:
        hint = did_you_mean(name.text, module.names(s.Shape))
        raise UserError(f"unknown shape `{name.text}`", name.span, hint)
    for item in shape.items:
        if isinstance(item, s.Property) and item.name.text not in _PROPERTIES:
            hint = did_you_mean(item.name.text, _PROPERTIES)
            raise UserError(f"a shape has no `{item.name.text}`", item.span, hint)
    return shape


def _definitions(node: s.Curve, shape: s.Shape) -> dict[str, s.Constant]:
    """A curve's definitions by name. Each must occur once, and none that is needed be missing."""
    definitions: dict[str, s.Constant] = {}
    for definition in node.definitions:
        if (first := definitions.setdefault(definition.name.text, definition)) != definition:
            raise declared_twice(definition.name, first.name)
        if definition.name.text == "p":
            hint = f"write field = GF({definition.value.span.text[:80]})"
            raise UserError("`p` comes from the field", definition.name.span, hint)
    needed = ["field", *(parameter.text for parameter in shape.parameters)]
    if missing := [name for name in needed if name not in definitions]:
        message = f"curve `{node.name.text}` does not define {listed(missing)}"
        hint = f"a {shape.name.text} curve needs {listed(needed)}; n and G are optional"
        raise UserError(message, node.span, hint)
    return definitions


def _field(node: s.Expression, context: Context) -> tuple[Field, str]:
    """The field that `GF(...)` names, and the name of its polynomial's variable, or else ""."""
    if (
        not isinstance(node, s.Call)
        or node.callee.text != "GF"
        or len(node.arguments) not in (1, 2)
    ):
        hint = "write GF(1019), GF(2^11, z^11 + z^2 + 1) or GF(1019^2, i^2 + 1)"
        raise UserError("this is not a field", node.span, hint)
    checker = ExpressionChecker(context, Scope({"z": t.Constant(node.span, FIELD, 0b10)}))
    size = checker.integer(node.arguments[0], "a field's size")
    if size < 2 or size > 1 << limits.FIELD_BITS:
        hint = f"it must lie between 2 and the limit of 2^{limits.FIELD_BITS}"
        raise UserError("this field's size is out of range", node.arguments[0].span, hint)
    if len(node.arguments) == 1:
        return PrimeField(size), ""
    if size % 2:
        return _quadratic_field(size, node, context)
    field = BinaryField(context.values.fold(checker.typed(node.arguments[1], FIELD)).value)
    if field.bits < 2 or field.size != size:
        hint = "GF(2^m, f) takes a polynomial f in z of degree m, at least 2"
        raise UserError("the polynomial does not suit the field's size", node.span, hint)
    return field, "z"


def _quadratic_field(size: int, node: s.Call, context: Context) -> tuple[QuadraticField, str]:
    """GF(p^2), and the name of its polynomial's variable."""
    p, written = isqrt(size), node.arguments[1]
    hint = "GF(p^2, f) takes a monic polynomial of degree 2 in a new name, such as i^2 + 1"
    unsuited = UserError("the polynomial does not suit the field's size", node.span, hint)
    unknowns = {name.text for name in _names_in(written) if context.constant(name) is None}
    if p * p != size or len(unknowns) != 1:
        raise unsuited
    (root,) = unknowns

    def at(value: int) -> int:
        number = numbers.literal(value, context.values.field, node.span)
        return ExpressionChecker(context, Scope({root: number})).integer(written, "a coefficient")

    # Two values give the coefficients, and three more confirm that the polynomial is this one.
    constant = at(0)
    linear = at(1) - 1 - constant
    if any(at(value) != value**2 + linear * value + constant for value in (2, 3, size)):
        raise unsuited
    return QuadraticField(p, linear % p, constant % p), root


def _names_in(node: s.Expression) -> list[s.Name]:
    """The names that an expression's operators join, without those within calls or indexes."""

    def operands(part: s.Node) -> list[s.Node]:
        return s.children(part) if isinstance(part, s.Unary | s.Binary) else []

    return [part for part in post_order(node, operands) if isinstance(part, s.Name)]


def _require_field(field: Field, span: Span) -> None:
    if field.is_field():
        return
    if isinstance(field, QuadraticField):
        _require_field(field.base, span)
    if not isinstance(field, PrimeField):
        size = "2^m" if field.characteristic == 2 else "p^2"
        hint = f"GF({size}) needs an irreducible polynomial"
        raise UserError("the field's polynomial has factors", span, hint)
    factor = next((d for d in range(2, 1000) if field.modulus % d == 0), None)
    hint = f"it is divisible by {factor}" if factor else "check its digits"
    if field.modulus.bit_count() == 1:
        hint = "a binary field names its polynomial, as in GF(2^11, z^11 + z^2 + 1)"
    elif isqrt(field.modulus) ** 2 == field.modulus:
        hint = "a quadratic extension names its polynomial, as in GF(1019^2, i^2 + 1)"
    raise UserError(f"the modulus {brief(field.modulus)} is not prime", span, hint)
