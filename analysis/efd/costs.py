"""Counts the field operations of a formula as the database writes it.

Nothing is simplified first: `/2` counts as a division, though a compiler would fold it.
"""

from ...language import syntax as s
from ..proving.costs import KINDS
from .reading import DatabaseFormula


def cost_of(formula: DatabaseFormula) -> dict[str, int]:
    """Counts the operations of each kind in the formula's steps."""
    cost = dict.fromkeys(KINDS, 0)
    constants = {*formula.system.shape.parameters, *formula.parameters}

    def count(node: s.Expression) -> bool:
        """Adds an expression's operations to the cost, and returns whether it is a constant."""
        match node:
            case s.Unary():
                cost["A"] += 1
                return count(node.operand)
            case s.Binary(operator="^", right=s.Number(value=exponent)):
                if exponent == 2:
                    cost["S"] += 1
                elif exponent > 2:
                    cost["P"] += 1
                return count(node.left)
            case s.Binary():
                is_left_constant, is_right_constant = count(node.left), count(node.right)
                for kind in _kinds_of(node, is_left_constant or is_right_constant):
                    cost[kind] += 1
                return is_left_constant and is_right_constant
            case s.Name():
                return node.text in constants
        return True

    for step in formula.steps:
        count(step.value)
        constants.discard(step.name.text)
    return cost


def _kinds_of(node: s.Binary, has_constant_operand: bool) -> list[str]:
    """The operations that a sum, a difference, a product or a quotient takes."""
    match node:
        case s.Binary(operator="/", left=s.Number(value=1)):
            return ["I"]
        case s.Binary(operator="/"):
            return ["I", "M"]
        case s.Binary(operator="*"):
            return ["C"] if has_constant_operand else ["M"]
    return ["A"]
