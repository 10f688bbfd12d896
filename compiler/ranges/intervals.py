"""Intervals of integers, and what each operation makes of its operands' intervals."""

from collections.abc import Sequence
from typing import NamedTuple

from ...diagnostics import limits
from ..ir import Kind, Op

ARITHMETIC = (Kind.ADD, Kind.SUB, Kind.MUL)
FROM_OPERANDS = (*ARITHMETIC, Kind.SLICE, Kind.REMAINDER)
"""The operations that `result_of` knows."""


class Interval(NamedTuple):
    """Both ends belong to it."""

    low: int
    high: int

    def within(self, limit: int) -> bool:
        return self.low >= 0 and self.high < limit


Bounds = Interval | None
"""None says nothing."""


def union(a: Bounds, b: Bounds) -> Bounds:
    return a and b and Interval(min(a.low, b.low), max(a.high, b.high))


def intersection(a: Bounds, b: Bounds) -> Bounds:
    """Its low end is above its high one if they have nothing in common."""
    if a is None or b is None:
        return a or b
    return Interval(max(a.low, b.low), min(a.high, b.high))


def result_of(op: Op, operands: Sequence[Bounds]) -> Bounds:
    if op.kind is Kind.SLICE:
        (whole, position), widest = operands, (1 << op.detail) - 1
        if whole is None or whole.low < 0:
            return Interval(0, widest)
        return Interval(0, min(whole.high >> (max(position.low, 0) if position else 0), widest))
    if op.kind is Kind.REMAINDER:
        (dividend,) = operands
        return dividend if dividend and dividend.within(op.detail) else Interval(0, op.detail - 1)
    return _arithmetic(op.kind, *operands)


def _arithmetic(kind: Kind, a: Bounds, b: Bounds) -> Bounds:
    if a is None or b is None:
        return None
    if kind is Kind.MUL:
        corners = [x * y for x in a for y in b]
    else:
        corners = [x + y if kind is Kind.ADD else x - y for x in a for y in b]
    too_wide = any(corner.bit_length() > limits.CONSTANT_BITS for corner in corners)
    return None if too_wide else Interval(min(corners), max(corners))
