"""A formula's cost, counted on its own lines: `/2` is a division, though a compiler folds it."""

from ...language import syntax as s
from ..proving.costs import KINDS
from .reading import DatabaseFormula


def cost_of(formula: DatabaseFormula) -> dict[str, int]:
    cost = dict.fromkeys(KINDS, 0)
    constants = {*formula.system.shape.parameters, *formula.parameters}

    def count(node: s.Expression) -> bool:
        """Gives whether it is a constant."""
        match node:
            case s.Unary():
                cost["A"] += 1
                return count(node.operand)
            case s.Binary(operator="^", right=s.Number(value=exponent)):
                cost["S"] += exponent == 2
                cost["P"] += exponent > 2
                return count(node.left)
            case s.Binary():
                left, right = count(node.left), count(node.right)
                if node.operator == "/":
                    cost["I"] += 1
                    cost["M"] += not (isinstance(node.left, s.Number) and node.left.value == 1)
                else:
                    cost["A" if node.operator != "*" else "C" if left or right else "M"] += 1
                return left and right
        return not isinstance(node, s.Name) or node.text in constants

    for step in formula.steps:
        count(step.value)
        constants.discard(step.name.text)
    return cost
