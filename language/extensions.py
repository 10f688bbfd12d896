"""Rewrites a routine over GF(p^2) into one over GF(p), which is what a machine works in.

Each element becomes the array of its two coefficients, and each operation a call of one of the
prelude's formulas. Contracts are left out: they are judged on the routine as it is written.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from msgspec.structs import replace

from ..fields import QuadraticField
from . import tree as t
from .context import Context
from .retyping import Retyper
from .tree import Expression, Operator
from .types import FIELD, INTEGER, Array, Type, leaves
from .values import integer

PAIR = Array(FIELD, 2)
_FORMULAS = {
    Operator.ADD: "sum",
    Operator.SUBTRACT: "difference",
    Operator.MULTIPLY: "product",
}


def on_coefficients(
    routines: Iterable[t.Routine], context: Context, field: QuadraticField
) -> list[t.Routine]:
    """The routines, rewritten over the prime field. A formula that they share stays shared."""
    return list(map(_Descent(context, field).routine, routines))


def split(
    ports: Iterable[t.Parameter], values: Mapping[str, int], field: QuadraticField
) -> dict[str, int]:
    """The values of these ports, with `x[0]` and `x[1]` in place of each element `x`."""
    parts: dict[str, int] = {}
    for name, type in _simple_parts(ports):
        if type is FIELD:
            parts[f"{name}[0]"], parts[f"{name}[1]"] = field.coefficients(values[name])
        else:
            parts[name] = values[name]
    return parts


def joined(
    ports: Iterable[t.Parameter], parts: Mapping[str, int], field: QuadraticField
) -> dict[str, int]:
    """The inverse of `split`.

    If a coefficient is p or more, the element becomes `field.size`, which a range check then
    rejects.
    """
    values: dict[str, int] = {}
    for name, type in _simple_parts(ports):
        if type is not FIELD:
            values[name] = parts[name]
            continue
        pair = parts[f"{name}[0]"], parts[f"{name}[1]"]
        values[name] = field.from_coefficients(*pair) if max(pair) < field.modulus else field.size
    return values


def _simple_parts(ports: Iterable[t.Parameter]) -> list[tuple[str, Type]]:
    return [leaf for port in ports for leaf in leaves(port.type, port.name)]


class _Descent(Retyper):
    """Retypes each element of GF(p^2) as a pair, and each operation on one as a call."""

    def __init__(self, context: Context, field: QuadraticField) -> None:
        super().__init__()
        self._field = field
        self._context = context

    def routine(self, old: t.Routine) -> t.Routine:
        return super().routine(replace(old, ghosts=(), requires=(), ensures=(), accepts=()))

    def _simple_type(self, type: Type) -> Type:
        return PAIR if type is FIELD else type

    def _simple_value(self, type: Type, value: int) -> Any:
        return self._field.coefficients(value) if type is FIELD else value

    def _operation(self, node: t.Apply) -> Expression | None:
        first, last = node.operands[0], node.operands[-1]
        if node.operator is Operator.CONVERT and first.type is FIELD:
            return replace(node, operands=(_coefficient(self._rewritten(first), 0),))
        if node.type is not FIELD:
            return None
        match node.operator:
            case Operator.CONVERT:
                return _in_prime_field(replace(node, operands=(self._rewritten(first),)))
            case Operator.COEFFICIENT:
                assert isinstance(last, t.Constant)
                return _in_prime_field(_coefficient(self._rewritten(first), last.value))
            case Operator.POWER:
                assert isinstance(last, t.Constant)
                return self._power(node, self._rewritten(first), last.value)
            case Operator.MULTIPLY if t.is_in_prime_field(first, self._field.modulus):
                return self._call(node, "multiple", *self._rewritten((last, first)))
            case Operator.MULTIPLY if t.is_in_prime_field(last, self._field.modulus):
                return self._call(node, "multiple", *self._rewritten((first, last)))
            case operator if operator in _FORMULAS:
                return self._call(node, _FORMULAS[operator], *self._rewritten(node.operands))
        return None

    def _power(self, node: t.Apply, base: Expression, exponent: int) -> Expression:
        """A power, by the cheapest of inversion, conjugation, squarings and the general formula."""
        if exponent < 0:
            return self._power(node, self._call(node, "inverse", base), -exponent)
        if exponent == 0:
            return t.Constant(node.span, PAIR, (1, 0))
        exponent = (exponent - 1) % (self._field.size - 1) + 1  # never 0, so that 0 stays 0
        if exponent % self._field.modulus == 0:  # the p-th power is the conjugate
            conjugate = self._call(node, "conjugate", base)
            return self._power(node, conjugate, exponent // self._field.modulus)
        if exponent.bit_count() == 1 and exponent <= 8:
            for _ in range(exponent.bit_length() - 1):
                base = self._call(node, "square", base)
            return base
        return self._call(node, "power", base, exponent=exponent)

    def _call(
        self, node: t.Apply, name: str, *arguments: Expression, exponent: int = 0
    ) -> Expression:
        """A call of the prelude's `_quadratic_<name>`, specialised for this field and exponent."""
        field = self._field
        constants = ("linear", FIELD, field.linear), ("constant", FIELD, field.constant)
        context = self._context.specialised(field.base, *constants, ("exponent", INTEGER, exponent))
        return context.call_of_prelude(f"_quadratic_{name}", node.span, *arguments)


def _coefficient(pair: Expression, index: int) -> Expression:
    return t.Apply(pair.span, FIELD, Operator.MEMBER, (pair, integer(pair.span, index)))


def _in_prime_field(element: Expression) -> Expression:
    """The pair that stands for an element of GF(p)."""
    zero = t.Constant(element.span, FIELD, 0)
    return t.Apply(element.span, PAIR, Operator.GATHER, (element, zero))
