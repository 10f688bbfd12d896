"""The interpreter over any domain, on a curve whose parameters may be left open.

It knows field elements, bits and scalars. `evaluator.py` adds the points.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...diagnostics import limits
from ...fields import QuadraticField
from ...language import tree as t
from ...language.geometry import Geometry
from ...language.interpreter import Interpreter, Variables
from ...language.tree import Operator
from ...language.types import FIELD, Compound, Point, Type
from .domains import Domain, Unsupported
from .kummer import Coordinates, Sum

_SPECIAL = {Operator.POWER, Operator.EQUAL, Operator.PARAMETER, Operator.ROOT, Operator.CONVERT}
"""The operators that this module evaluates differently from the plain interpreter."""


class Stored(NamedTuple):
    """A point as a program holds it: its coordinates in the system that `type` names.

    For `lift(x)`, the type is None and x is the only member.
    """

    type: Point | None
    members: Coordinates


class Refused(Exception):
    """A `reject` or a `check` stopped the run, so there are no outputs to judge."""


@dataclass
class Instance:
    """Inputs, and all that a contract needs to know about them."""

    parameters: Coordinates = ()
    """The values of a generic curve's parameters."""
    variables: Variables = field(default_factory=Variables)
    elements: dict[Stored, Any] = field(default_factory=dict[Stored, Any])
    """The group element that each input point stands for.

    The stored coordinates may not determine the element: x alone leaves the sign of y open.
    """
    sums: dict[Sum, Coordinates] = field(default_factory=dict[Sum, Coordinates])
    """The coordinates of the formal sums that are known, on a Kummer surface."""


class FieldEvaluator(Interpreter):
    """An interpreter that decides equality by asking its domain, and counts divisions by zero."""

    def __init__(
        self,
        geometry: Geometry,
        domain: Domain,
        instance: Instance,
        max_iterations: int = limits.OPERATIONS,
    ) -> None:
        super().__init__(domain, max_iterations)
        self.geometry = geometry
        self.domain = domain
        self.instance = instance
        self.poles = 0
        """How many times zero was inverted, or infinity was asked for its coordinates."""
        self._named: dict[int, Any] = {}
        """The values of named constants, by the identity of their expressions."""

    def evaluate(self, expression: t.Expression, variables: Variables) -> Any:
        if type(expression) is t.Variable:
            return variables[expression.name]
        if type(expression) is t.Constant:
            return self._converted(expression.type, expression.value)
        if type(expression) is not t.Apply:
            return super().evaluate(expression, variables)
        if (element := _round_trip(expression)) is not None:
            return self.evaluate(element, variables)
        if expression.operator is not Operator.NAMED:
            operands = [self.evaluate(operand, variables) for operand in expression.operands]
            return self._apply(expression, *operands)
        [value] = expression.operands
        if id(value) not in self._named:
            self._named[id(value)] = self.evaluate(value, {})
        return self._named[id(value)]

    def outcome(self, routine: t.Routine) -> Variables:
        """Runs the body, and returns the variables that `ensures` sees."""
        arguments = [self.instance.variables[each.name] for each in routine.inputs]
        return self.on_exit(routine, self.call(routine, arguments))

    def on_exit(self, routine: t.Routine, results: Sequence[Any]) -> Variables:
        """The variables that `ensures` sees, if the routine gave these results."""
        entry = self.instance.variables
        outputs = {each.name: value for each, value in zip(routine.outputs, results, strict=True)}
        return entry | {t.old(name): value for name, value in entry.items()} | outputs

    def _apply(self, node: t.Apply, a: Any = None, b: Any = None, *rest: Any) -> Any:
        if node.operator not in _SPECIAL:
            return super()._apply(node, a, b, *rest)
        match node.operator:
            case Operator.POWER if node.type is not FIELD:
                power = super()._apply(node, a, b)
                if b < 0 and power == 0:
                    self.poles += 1
                return power
            case Operator.POWER if b < 0 and self.domain.is_zero(a):
                self.poles += 1
                return self.domain.constant(0)
            case Operator.EQUAL:
                pairs = list(_leaf_pairs(node.operands[0].type, a, b))
                if any(u != v for type, u, v in pairs if type is not FIELD):
                    return 0
                return self._all_equal((u, v) for type, u, v in pairs if type is FIELD)
            case Operator.PARAMETER:
                return self.instance.parameters[a]
            case Operator.ROOT:
                return self.domain.square_root(a, node.span.one_line)
            case Operator.CONVERT if node.operands[0].type is FIELD and type(a) is not int:
                raise Unsupported("it reads a field element as a scalar")
        return super()._apply(node, a, b, *rest)

    def _coefficient(self, element: Any, index: int) -> Any:
        field = self.geometry.field
        if type(element) is not int or not isinstance(field, QuadraticField):
            raise Unsupported("it reads a coefficient of a field element")
        return field.coefficients(element)[index]

    def _reject(self, condition: Any) -> None:
        if condition:
            raise Refused

    def _check(self, condition: Any) -> None:
        if not condition:
            raise Refused

    def _all_equal(self, pairs: Iterable[tuple[Any, Any]]) -> Any:
        """The bit that says whether each pair is equal. A subclass may return a symbolic bit."""
        return int(self._coincide(pairs))

    def _all(self, claims: Iterable[Any]) -> Any:
        """The conjunction of bits. A subclass may return a symbolic bit."""
        return int(all(claims))

    def _coincide(self, pairs: Iterable[tuple[Any, Any]]) -> bool:
        """Whether each pair is equal, as far as the domain can tell."""
        return all(self.domain.is_zero(self.domain.subtract(a, b)) for a, b in pairs)

    def _converted(self, type: Type, value: Any) -> Any:
        if isinstance(type, Compound):
            return tuple(map(self._converted, type.members, value))
        return self.domain.constant(value) if type is FIELD else value


def _round_trip(node: t.Apply) -> t.Expression | None:
    """The u of `field(scalar(u))`, which is u in any domain."""
    if node.operator is Operator.CONVERT and node.type is FIELD:
        inner = node.operands[0]
        if type(inner) is t.Apply and inner.operator is Operator.CONVERT:
            return inner.operands[0] if inner.operands[0].type is FIELD else None
    return None


def _leaf_pairs(type: Type, a: Any, b: Any) -> Iterator[tuple[Type, Any, Any]]:
    """The corresponding simple parts of two values, each pair with its type."""
    if not isinstance(type, Compound):
        yield type, a, b
        return
    for member in zip(type.members, a, b, strict=True):
        yield from _leaf_pairs(*member)
