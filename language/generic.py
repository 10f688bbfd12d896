"""Checks routines on the *generic curve* of a shape, so that one proof covers all its curves.

On the generic curve, the shape's parameters (such as `a` and `b`) are symbols, and no expression
that reads them is folded. Literals are exact rational numbers, or bits in characteristic 2.
Anything that needs a particular field or curve, such as `n` or a bit pattern, is an error.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, NoReturn

from ..diagnostics import Span, UserError, limits
from ..fields import BinaryField, PrimeField
from . import points
from . import syntax as s
from . import tree as t
from .context import Settings
from .curve_context import CurveContext
from .expressions import ExpressionChecker
from .geometry import Geometry
from .interpreter import Interpreter
from .modules import Module
from .scope import Scope
from .tree import Expression, Operator
from .types import BIT, FIELD
from .values import ValueBuilder, integer

_TEST_FIELDS = (PrimeField(0x1FFFFFFFFFD90D19), BinaryField(1 << 61 | 0b100111))
"""The fields in which generic formulas are tested on numbers: a prime one and a binary one.

In the prime field, -1 and the numbers 1 to 16 all have square roots.
"""
_GENERIC = (Operator.PARAMETER, Operator.ROOT, Operator.NAMED, *points.OPERATORS)
"""The operations whose values differ from curve to curve, and so cannot be folded."""


def generic_geometry(shape: s.Shape, modules: Sequence[Module], settings: Settings) -> Geometry:
    """The generic curve of a shape.

    Its characteristic is large, or else 2 if the shape's `requires` rule out a large one.
    """
    for field in _TEST_FIELDS:
        context = _GenericContext(modules, shape, field.characteristic, settings)
        checker = ExpressionChecker(context, Scope())
        claims = [checker.typed(claim, BIT) for claim in shape.contract.requires]
        if all(claim.value for claim in claims if isinstance(claim, t.Constant)):
            for item in shape.items:
                if isinstance(item, s.Constant):
                    context.curve_constants[item.name.text] = context.evaluate(item.value)
            return Geometry(context, field, claims)
    hint = "its `requires` must allow p == 2, or a large p"
    raise UserError(f"shape `{shape.name.text}` has no generic curve", shape.span, hint)


class _GenericContext(CurveContext):
    """A context in which each parameter of the shape is a symbol."""

    def __init__(
        self, modules: Sequence[Module], shape: s.Shape, characteristic: int, settings: Settings
    ) -> None:
        field = _Bits(2) if characteristic == 2 else _Rationals(characteristic)
        super().__init__(modules, shape.name.text, shape, field, settings)
        self.values = _GenericValues(field, lambda: _Folder(field))
        for index, name in enumerate(shape.parameters):
            operands = (integer(name.span, index),)
            parameter = t.Apply(name.span, FIELD, Operator.PARAMETER, operands)
            self.curve_constants[name.text] = parameter
        owners = [shape, *(routine for module in modules for routine in module.own(s.Routine))]
        self._assumptions = [claim.span for owner in owners for claim in owner.contract.requires]

    def constant(self, name: s.Name) -> Expression | None:
        """The value of a constant.

        In characteristic 2, `p` is 2. Otherwise the generic curve has no particular `p`, so the
        name is unknown, except within a `requires`. There it is the test field's prime, so that a
        condition such as `p > 3` can be evaluated. That is sound, since no proof rests on what a
        `requires` says of `p`.
        """
        found, characteristic = super().constant(name), self.values.field.characteristic
        if found or name.text != "p":
            return found
        is_assumed = any(_within(name.span, claim) for claim in self._assumptions)
        return integer(name.span, characteristic) if is_assumed or characteristic == 2 else None


class _GenericValues(ValueBuilder):
    """A builder that leaves a constant symbolic if its value depends on the curve."""

    def named(self, expression: Expression) -> Expression:
        try:
            return self.fold(expression)
        except _NeedsCurve:
            return t.Apply(expression.span, expression.type, Operator.NAMED, (expression,))

    def root(self, span: Span, square: Expression) -> Expression:
        return self.named(t.Apply(span, FIELD, Operator.ROOT, (square,)))


class _NeedsCurve(UserError):
    """A value that differs between the curves of a shape."""

    def __init__(self, span: Span | None = None) -> None:
        super().__init__("a value here depends on the curve's field", span, "declare a curve")


class _Folder(Interpreter):
    """An interpreter that folds only what is the same on every curve."""

    def _apply(self, node: t.Apply, *values: Any) -> Any:  # type: ignore[override]
        if node.operator in _GENERIC:
            raise _NeedsCurve(node.span)
        return super()._apply(node, *values)


class _Bits(PrimeField):
    """GF(2), the subfield that all binary fields share."""

    @property
    def bits(self) -> NoReturn:
        raise _NeedsCurve

    @property
    def size(self) -> NoReturn:
        raise _NeedsCurve

    def element(self, integer: int) -> int:
        if abs(integer) > 1:
            raise _NeedsCurve
        return abs(integer)


class _Rationals(PrimeField):
    """The rational numbers, whose arithmetic holds in every field of large characteristic."""

    @property
    def bits(self) -> NoReturn:
        raise _NeedsCurve

    @property
    def size(self) -> NoReturn:
        raise _NeedsCurve

    def element(self, integer: int) -> int:
        return integer

    def add(self, a: Any, b: Any) -> Any:
        return a + b

    def subtract(self, a: Any, b: Any) -> Any:
        return a - b

    def multiply(self, a: Any, b: Any) -> Any:
        _require_room(_size(a) + _size(b))
        return a * b

    def power(self, a: Any, exponent: int) -> Any:
        _require_room(_size(a) * abs(exponent))
        return Fraction(a) ** exponent if a else int(exponent == 0)


def _size(number: Fraction) -> int:
    """About the number of bits in the larger of a fraction's numerator and denominator."""
    return max(abs(number.numerator), number.denominator).bit_length() - 1


def _require_room(bits: int) -> None:
    if bits > limits.FIELD_BITS:
        raise _NeedsCurve


def _within(inner: Span, outer: Span) -> bool:
    return inner.source is outer.source and outer.start <= inner.start < outer.end
