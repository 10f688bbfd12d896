"""Expressions over unbounded integers, in which the meaning of instructions is held.

They are hash-consed: equal expressions are the same object. Each carries an interval, its least and
its greatest value, and `apply` uses the intervals to fold what it can: `x % 2^255` is just `x` if
`x` is known to be smaller.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from ...graphs import post_order


class WordOperator(Enum):
    CONSTANT = auto()
    VARIABLE = auto()
    ADD = auto()
    SUBTRACT = auto()
    MULTIPLY = auto()
    DIVIDE = auto()  # rounding down, by a positive number
    REMAINDER = auto()  # by a positive number
    POWER_OF_TWO = auto()
    BIT = auto()  # whole, position
    AND = auto()  # bit by bit, like OR and XOR
    OR = auto()
    XOR = auto()
    NOT = auto()  # of 0 or 1
    EQUAL = auto()
    GREATER = auto()
    SELECT = auto()  # bit, if set, if clear
    SUM = auto()  # a, b, the field's size or a modulus: the ALU's operation, like the next two
    DIFFERENCE = auto()
    PRODUCT = auto()

    __hash__ = object.__hash__  # Enum's own is slow


IN_FIELD = {
    WordOperator.SUM: "sum",
    WordOperator.DIFFERENCE: "difference",
    WordOperator.PRODUCT: "product",
}
"""The ALU's operations, each with its name in `does`, which is also that of the ALU's method."""
BITWISE = {WordOperator.AND, WordOperator.OR, WordOperator.XOR}
_COMMUTATIVE = {
    WordOperator.ADD,
    WordOperator.MULTIPLY,
    WordOperator.EQUAL,
    WordOperator.SUM,
    WordOperator.PRODUCT,
    *BITWISE,
}

ON_NUMBERS: dict[WordOperator, Callable[..., Any]] = {
    WordOperator.ADD: operator.add,
    WordOperator.SUBTRACT: operator.sub,
    WordOperator.MULTIPLY: operator.mul,
    WordOperator.DIVIDE: operator.floordiv,
    WordOperator.REMAINDER: operator.mod,
    WordOperator.POWER_OF_TWO: lambda exponent: 1 << exponent,
    WordOperator.BIT: lambda whole, position: whole >> position & 1,
    WordOperator.AND: operator.and_,
    WordOperator.OR: operator.or_,
    WordOperator.XOR: operator.xor,
    WordOperator.NOT: lambda bit: 1 - bit,
    WordOperator.EQUAL: operator.eq,
    WordOperator.GREATER: operator.gt,
    WordOperator.SELECT: lambda bit, if_set, if_clear: if_set if bit else if_clear,
}
"""What each operator computes, for all but the ALU's."""


class Tolerance(NamedTuple):
    """How an operation of the ALU copes with operands that are not below the modulus."""

    reduced_operands: int
    """How many of the two operands must be below the modulus for the result to be the field's."""
    highest: int
    """The greatest result that the operation can give if too few operands are below the modulus."""
    names_modulus: bool = False
    """Whether the `does` names a modulus, as in `sum(a, b, m)`, which need not be the field's."""


@dataclass(frozen=True, eq=False, slots=True, weakref_slot=True)
class Expression:
    """A node with bounds on its value, as made by `constant`, `variable` or `apply`."""

    operator: WordOperator
    operands: tuple[Expression, ...]
    detail: Any
    """A variable's name, or the `Tolerance` of an operation of the ALU."""
    low: int
    """The least value that the expression can have. `high` is the greatest."""
    high: int

    @property
    def value(self) -> int | None:
        """The expression's number, if it is a constant."""
        return self.low if self.operator is WordOperator.CONSTANT else None

    @property
    def is_bit(self) -> bool:
        return self.is_below(2)

    @property
    def magnitude_bits(self) -> int:
        """The most bits that the expression's absolute value can have."""
        return max(self.high, -self.low).bit_length()

    def is_below(self, limit: int) -> bool:
        """Whether every value of the expression lies in [0, limit)."""
        return self.low >= 0 and self.high < limit


_made: WeakValueDictionary[Hashable, Expression] = WeakValueDictionary()
"""All expressions that are alive, by their fields, so that none is made twice."""


def _interned(*parts: Any) -> Expression:
    if (expression := _made.get(parts)) is None:
        expression = _made[parts] = Expression(*parts)
    return expression


def constant(value: int) -> Expression:
    return _interned(WordOperator.CONSTANT, (), None, int(value), int(value))


def variable(name: str, high: int, low: int = 0) -> Expression:
    return _interned(WordOperator.VARIABLE, (), name, low, high)


def apply(operator: WordOperator, *operands: Expression, detail: Any = None) -> Expression:
    """The expression for an operator on operands, folded and simplified where that is possible."""
    if operator not in IN_FIELD and all(each.value is not None for each in operands):
        return constant(ON_NUMBERS[operator](*(each.low for each in operands)))
    if simpler := _simpler(operator, operands):
        return simpler
    low, high = _bounds(operator, operands, detail)
    return constant(low) if low == high else _interned(operator, operands, detail, low, high)


def negation(bit: Expression) -> Expression:
    return apply(WordOperator.NOT, bit)


def nonzero(whole: Expression) -> Expression:
    """The bit that says whether a number is other than 0."""
    return negation(apply(WordOperator.EQUAL, whole, constant(0)))


def truncated(whole: Expression, bits: int) -> Expression:
    """The lowest `bits` bits of a number."""
    return apply(WordOperator.REMAINDER, whole, constant(1 << bits))


def is_product(expression: Expression) -> bool:
    """Whether an expression is the ALU's product, or multiplies two unknowns."""
    if expression.operator is WordOperator.MULTIPLY:
        return all(factor.value is None for factor in expression.operands)
    return expression.operator is WordOperator.PRODUCT


def _simpler(operator: WordOperator, operands: tuple[Expression, ...]) -> Expression | None:
    """The expression that an algebraic identity gives for this operation, if one applies."""
    if operator in _COMMUTATIVE and operands[0].value is not None:
        operands = operands[1], operands[0], *operands[2:]
    match operator, operands:
        case (
            WordOperator.ADD | WordOperator.SUBTRACT | WordOperator.OR | WordOperator.XOR,
            (a, b),
        ) if b.value == 0:
            return a
        case (WordOperator.MULTIPLY | WordOperator.DIVIDE, (a, b)) if b.value == 1:
            return a
        case (WordOperator.SUBTRACT | WordOperator.XOR | WordOperator.GREATER, (a, b)) if a is b:
            return constant(0)
        case WordOperator.DIFFERENCE, (a, b, _) if a is b:
            return constant(0)
        case (WordOperator.AND | WordOperator.OR, (a, b)) if a is b:
            return a
        case WordOperator.EQUAL, (a, b) if a is b:
            return constant(1)
        case WordOperator.EQUAL, (a, b) if a.is_bit and b.value in (0, 1):
            return a if b.value else negation(a)
        case WordOperator.GREATER, (a, b) if b.value == 0 and a.low >= 0:
            return nonzero(a)
        case WordOperator.REMAINDER, (a, b) if a.is_below(b.low):
            return a
        case WordOperator.BIT, (a, b) if a.is_bit and b.value == 0:
            return a
        case WordOperator.NOT, (a,) if a.operator is WordOperator.NOT:
            return a.operands[0]
        case WordOperator.SELECT, (bit, a, b) if bit.value is not None or a is b:
            return b if bit.value == 0 else a
        case WordOperator.SELECT, (bit, a, b) if {a.value, b.value} == {0, 1}:
            return bit if a.value else negation(bit)
    return None


def _bounds(
    operator: WordOperator, operands: tuple[Expression, ...], detail: Any
) -> tuple[int, int]:
    """The least and the greatest value of an operation, by interval arithmetic."""
    a, b = operands[0], operands[-1]
    match operator:
        case WordOperator.ADD | WordOperator.SUBTRACT | WordOperator.MULTIPLY | WordOperator.DIVIDE:
            function = ON_NUMBERS[operator]
            corners = [function(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
            return min(corners), max(corners)
        case WordOperator.REMAINDER:
            return 0, b.high - 1
        case WordOperator.POWER_OF_TWO:
            return 1 << a.low, 1 << a.high
        case WordOperator.AND:
            return 0, min(a.high, b.high)
        case WordOperator.OR | WordOperator.XOR:
            return 0, (1 << max(a.high, b.high).bit_length()) - 1
        case WordOperator.BIT:
            may_be_set = a.low < 0 or a.high.bit_length() > b.low
            return 0, int(may_be_set)
        case WordOperator.EQUAL:
            may_be_equal = a.low <= b.high and b.low <= a.high
            return 0, int(may_be_equal)
        case WordOperator.GREATER:
            must_be_greater, may_be_greater = a.low > b.high, a.high > b.low
            return int(must_be_greater), int(may_be_greater)
        case WordOperator.SELECT:
            _, if_set, if_clear = operands
            return min(if_set.low, if_clear.low), max(if_set.high, if_clear.high)
        case WordOperator.NOT:
            return 0, 1
        case _:  # an operation of the ALU
            size = operands[2]
            highest = size.high - 1 if is_in_field(operands, detail) else detail.highest
            return 0, highest


def is_in_field(operands: Sequence[Expression], tolerance: Tolerance) -> bool:
    """Whether the operands' bounds show that the ALU gives the field's result for them."""
    a, b, size = operands
    reduced = [operand for operand in (a, b) if operand.is_below(size.low)]
    return len(reduced) >= tolerance.reduced_operands


def evaluated(roots: Sequence[Expression], values: Mapping[str, int], unit: Any) -> list[int]:
    """The roots' values, given those of the variables, and a `ModularAlu` as the `unit`.

    A variable that `values` lacks takes its least value.
    """
    known: dict[Expression, int] = {}
    for part in parts_of(roots):
        operands = [known[each] for each in part.operands]
        if part.operator in IN_FIELD:
            worker = unit.modulo(operands[2]) if part.detail.names_modulus else unit
            known[part] = getattr(worker, IN_FIELD[part.operator])(*operands[:2])
        elif operands:
            known[part] = int(ON_NUMBERS[part.operator](*operands))
        else:
            known[part] = values.get(part.detail, part.low)
    return [known[root] for root in roots]


def parts_of(roots: Iterable[Expression]) -> list[Expression]:
    """The roots and all that they are made of, each once, and each after its operands."""
    done: dict[Expression, None] = {}

    def new_operands(part: Expression) -> list[Expression]:
        return [operand for operand in part.operands if operand not in done]

    for root in roots:
        for part in post_order(root, new_operands):
            done[part] = None
    return list(done)


def variables_in(roots: Iterable[Expression]) -> list[Expression]:
    return [part for part in parts_of(roots) if part.operator is WordOperator.VARIABLE]


def substituted(roots: Iterable[Expression], values: Mapping[str, Expression]) -> list[Expression]:
    """The roots with `values` in place of the variables of those names."""
    roots = list(roots)
    new: dict[Expression, Expression] = {}
    for part in parts_of(roots):
        if part.operands:
            operands = [new[operand] for operand in part.operands]
            new[part] = apply(part.operator, *operands, detail=part.detail)
        else:
            new[part] = values.get(part.detail, part)
    return [new[root] for root in roots]


def are_alike(one: Expression, other: Expression) -> bool:
    """Whether two expressions differ at most in the order of operands that commute.

    This is value numbering, with the commuting operands sorted by their numbers.
    """
    numbers: dict[Expression, int] = {}
    classes: dict[Hashable, int] = {}
    for part in parts_of([one, other]):
        operands = [numbers[each] for each in part.operands]
        if part.operator in _COMMUTATIVE:
            operands[:2] = sorted(operands[:2])
        key = (part.operator, *operands) if operands else part
        numbers[part] = classes.setdefault(key, len(classes))
    return numbers[one] == numbers[other]
