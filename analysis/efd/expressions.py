"""Small operations on the database's expressions."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from ...fields import Field, square_root
from ...language import syntax as s
from .parsing import Equation


def names_in(*nodes: s.Expression | Equation) -> Iterator[s.Name]:
    for node in nodes:
        match node:
            case s.Name():
                yield node
            case s.Unary():
                yield from names_in(node.operand)
            case s.Binary() | Equation():
                yield from names_in(node.left, node.right)
            case s.Call():
                yield from names_in(*node.arguments)


def mentioned(*nodes: s.Expression | Equation) -> set[str]:
    return {name.text for name in names_in(*nodes)}


def substituted(node: s.Expression, values: Mapping[str, s.Expression]) -> s.Expression:
    match node:
        case s.Name():
            return values.get(node.text, node)
        case s.Unary():
            return replace(node, operand=substituted(node.operand, values))
        case s.Binary():
            left, right = substituted(node.left, values), substituted(node.right, values)
            return replace(node, left=left, right=right)
    return node


def evaluate(node: s.Expression | Equation, values: Mapping[str, int], field: Field) -> int:
    """The value of an expression, or the difference of an equation's sides.

    Raises `ArithmeticError` for a division by zero, or a square root that does not exist.
    """

    def value(node: s.Expression | Equation) -> int:
        match node:
            case s.Name():
                return values[node.text]
            case s.Number():
                return node.value % field.characteristic
            case s.Unary():
                return field.subtract(0, value(node.operand))
            case s.Binary(operator="^", right=s.Number(value=exponent)):
                return field.power(value(node.left), exponent)
            case s.Binary(operator="+"):
                return field.add(value(node.left), value(node.right))
            case s.Binary(operator="-") | Equation():
                return field.subtract(value(node.left), value(node.right))
            case s.Binary(operator="*"):
                return field.multiply(value(node.left), value(node.right))
            case s.Binary(operator="/") if divisor := value(node.right):
                return field.multiply(value(node.left), field.power(divisor, -1))
            case s.Call() if (root := square_root(field, value(node.arguments[0]))) is not None:
                return root
        raise ArithmeticError

    return value(node)


def solved(equation: Equation, unknown: str) -> s.Expression | None:
    """Solves an equation for a name that occurs once, or returns None.

    The operations around the name are undone one by one, and nothing is simplified, so the result
    keeps the author's terms: `4*a24 = a + 2` gives `(a + 2)/4` for `a24`.
    """
    if sum(name.text == unknown for name in names_in(equation)) != 1:
        return None
    side, value = equation.left, equation.right
    if unknown in mentioned(value):
        side, value = value, side
    while not isinstance(side, s.Name):
        if not (undone := _undo(side, value, unknown)):
            return None
        side, value = undone
    return value


def _undo(
    side: s.Expression, value: s.Expression, unknown: str
) -> tuple[s.Expression, s.Expression] | None:
    """Moves the outermost operation of `side = value` to the right, and returns the new sides."""
    span = side.span
    if isinstance(side, s.Unary):
        return side.operand, s.Unary(span, "-", value)
    assert isinstance(side, s.Binary)
    is_first = unknown in mentioned(side.left)
    inner, other = (side.left, side.right) if is_first else (side.right, side.left)
    match side.operator, other, value:
        # An exponent of 2^k is undone by k square roots.
        case "^", s.Number(value=exponent), _ if exponent.bit_count() == 1:
            for _ in range(exponent.bit_length() - 1):
                value = s.Call(span, s.Name(span, "sqrt"), [value])
            return inner, value
        case "^", _, _:
            return None
        case "-" | "/", _, _ if not is_first:
            return inner, s.Binary(span, side.operator, other, value)
        case "*", _, s.Binary(operator="/", left=dividend, right=divisor):
            return inner, s.Binary(span, "/", dividend, s.Binary(span, "*", other, divisor))
    opposite = {"+": "-", "-": "+", "*": "/", "/": "*"}[side.operator]
    return inner, s.Binary(span, opposite, value, other)
