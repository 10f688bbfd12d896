"""Counts field operations as the source has them, the way the Explicit-Formulas Database does."""

from random import Random
from typing import Any

from ...language import tree as t
from ...language.geometry import Geometry
from ...language.interpreter import Variables
from ...language.tree import Operator
from ...language.types import FIELD
from ..contracts.evaluator import Evaluator
from ..contracts.field_evaluator import Instance
from ..contracts.numbers import Numbers

KINDS = "MSAICP"
"""The letters for products, squares, sums (with differences and negations), inversions, products
with a constant, and higher powers.
"""


def cost_of(routine: t.Routine, geometry: Geometry, instance: Instance) -> dict[str, int]:
    """How many operations of each kind a run on these inputs makes. A `const` is free."""
    counter = _Counter(geometry, Numbers(geometry.field, Random(0)), instance)
    counter.cost = dict.fromkeys(KINDS, 0)
    counter.outcome(routine)
    return counter.cost


def cost_text(cost: dict[str, int]) -> str:
    """A cost in the usual notation, such as `4M + 4S + 8A`."""
    return " + ".join(f"{count}{kind}" for kind, count in cost.items() if count)


class _Counter(Evaluator):
    """An evaluator that counts field operations in `cost`, but for those in named constants."""

    cost: dict[str, int]

    def evaluate(self, expression: t.Expression, variables: Variables) -> Any:
        if not isinstance(expression, t.Apply) or expression.operator is not Operator.NAMED:
            return super().evaluate(expression, variables)
        before = dict(self.cost)
        value = super().evaluate(expression, variables)
        self.cost = before
        return value

    def _apply(self, node: t.Apply, a: Any = None, b: Any = None, *rest: Any) -> Any:
        match node.operator if node.type is FIELD else None:
            case Operator.ADD | Operator.SUBTRACT:
                self.cost["A"] += 1
            case Operator.MULTIPLY if not _is_reciprocal(node):
                self.cost["C" if any(map(_is_constant, node.operands)) else "M"] += 1
            case Operator.POWER:
                if b < 0:
                    self.cost["I"] += 1
                if abs(b) == 2:
                    self.cost["S"] += 1
                elif abs(b) > 2:
                    self.cost["P"] += 1
        return super()._apply(node, a, b, *rest)


def _is_reciprocal(node: t.Apply) -> bool:
    """Whether a product is `1 * x^-1`, which is an inversion alone."""
    match node.operands:
        case t.Constant(value=1), t.Apply(
            operator=Operator.POWER, operands=(_, t.Constant(value=-1))
        ):
            return True
    return False


def _is_constant(expression: t.Expression) -> bool:
    match expression:
        case t.Apply(operator=Operator.NAMED):
            return True
        case t.Apply():
            return all(map(_is_constant, reversed(expression.operands)))
    return isinstance(expression, t.Constant)
