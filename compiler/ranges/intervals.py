"""Intervals of integers, and what each operation makes of its operands' intervals."""

from collections.abc import Sequence
from typing import NamedTuple

from ...diagnostics import limits
from ..ir import Kind, Op

ARITHMETIC = (Kind.ADD, Kind.SUB, Kind.MUL)
FROM_OPERANDS = (*ARITHMETIC, Kind.SLICE, Kind.REMAINDER)
"""The operations that `result_of` knows."""


class Interval(NamedTuple):
    """The integers from `low` to `high`, both included."""

    low: int
    high: int

    def within(self, limit: int) -> bool:
        """Whether 0 <= x < limit for every x of the interval."""
        return self.low >= 0 and self.high < limit

    def shifted(self, offset: int) -> "Interval":
        return Interval(self.low + offset, self.high + offset)

    @property
    def is_empty(self) -> bool:
        return self.low > self.high


Bounds = Interval | None
"""What is known of an integer. None means that it may be any."""


def is_within(bounds: Bounds, limit: int) -> bool:
    """Whether the bounds show that 0 <= x < limit."""
    return bounds is not None and bounds.within(limit)


def union(a: Bounds, b: Bounds) -> Bounds:
    """The narrowest bounds that cover both."""
    if a is None or b is None:
        return None
    return Interval(min(a.low, b.low), max(a.high, b.high))


def intersection(a: Bounds, b: Bounds) -> Bounds:
    """The bounds that both imply, which are empty if they have nothing in common."""
    if a is None or b is None:
        return a or b
    return Interval(max(a.low, b.low), min(a.high, b.high))


def result_of(op: Op, operands: Sequence[Bounds]) -> Bounds:
    """The bounds of the result of an operation in `FROM_OPERANDS`, given those of its operands."""
    if op.kind is Kind.SLICE:
        whole, position = operands
        widest = (1 << op.detail) - 1
        if whole is None or whole.low < 0:
            return Interval(0, widest)
        least_shift = max(position.low, 0) if position else 0
        return Interval(0, min(whole.high >> least_shift, widest))
    if op.kind is Kind.REMAINDER:
        (dividend,) = operands
        return dividend if is_within(dividend, op.detail) else Interval(0, op.detail - 1)
    return _arithmetic(op.kind, *operands)


def _arithmetic(kind: Kind, a: Bounds, b: Bounds) -> Bounds:
    if a is None or b is None:
        return None
    if kind is Kind.MUL:
        corners = [x * y for x in a for y in b]
    elif kind is Kind.ADD:
        corners = [x + y for x in a for y in b]
    else:
        corners = [x - y for x in a for y in b]
    too_wide = any(corner.bit_length() > limits.CONSTANT_BITS for corner in corners)
    return None if too_wide else Interval(min(corners), max(corners))
