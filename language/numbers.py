"""Arithmetic on literals, before their type is known.

`2 + 3` is 5 as an exponent, and 1 as an element of GF(2^m), where a sum is an XOR. Which of these
two *readings* is meant shows only where the value is used, so a `Number` carries both until then.
"""

from collections.abc import Callable

from ..diagnostics import Span, UserError
from ..diagnostics.numbers import checked_power, within_limit
from ..fields import Field
from .tree import Number
from .types import NUMBER

Reading = int | UserError
"""A value, or the error to raise if it is ever needed."""


def literal(value: int, field: Field, span: Span) -> Number:
    return Number(span, NUMBER, value, _attempt(lambda: field.element(value)))


def combine(operator: str, left: Number, right: Number, field: Field, span: Span) -> Number:
    """An operation on two numbers, in both readings."""
    integer = _attempt(
        lambda: integer_arithmetic(operator, known(left.integer), known(right.integer), span)
    )
    element = _attempt(lambda: _element(operator, left, right, field, span))
    return Number(span, NUMBER, integer, element)


def known(reading: Reading) -> int:
    """The value of a reading. Raises its error if it has none."""
    if isinstance(reading, UserError):
        raise reading
    return reading


def integer_arithmetic(operator: str, a: int, b: int, span: Span) -> int:
    if operator in ("/", "//", "%") and b == 0:
        raise division_by_zero(span)
    match operator:
        case "+":
            return within_limit(a + b, span)
        case "-":
            return within_limit(a - b, span)
        case "*":
            return within_limit(a * b, span)
        case "%":
            return a % b
        case "^" if b < 0:
            raise UserError("this power is not an integer", span, "its exponent is negative")
        case "^":
            return checked_power(a, b, span)
        case "/" if a % b:
            raise UserError("this quotient is not an integer", span, "`//` rounds down")
        case _:
            return a // b


def division_by_zero(span: Span) -> UserError:
    return UserError("division by a constant zero", span, "the divisor is 0 on this curve")


def _element(operator: str, left: Number, right: Number, field: Field, span: Span) -> int:
    """The reading of an operation as a field element."""
    if operator in ("//", "%"):
        a, b = known(left.integer), known(right.integer)
        return field.element(integer_arithmetic(operator, a, b, span))
    a = known(left.element)
    if operator == "^":
        if a == 0 and known(right.integer) < 0:
            raise division_by_zero(span)
        return field.power(a, known(right.integer))
    b = known(right.element)
    if operator == "/":
        if b == 0:
            raise division_by_zero(span)
        return field.multiply(a, field.power(b, -1))
    return {"+": field.add, "-": field.subtract, "*": field.multiply}[operator](a, b)


def _attempt(compute: Callable[[], int]) -> Reading:
    try:
        return compute()
    except UserError as error:
        return error
