"""Integers as linear forms, such as 2*u - v + 1.

In this form, a comparison such as `u >= v` can be used to bound a difference such as `u - v`.
"""

from __future__ import annotations

from collections.abc import Container, Mapping
from dataclasses import dataclass

from ..ir import Const, Kind, Operand, Value

_DEEPEST = 5
"""How many operations to look through. A value beyond them is a term of its own."""


@dataclass(frozen=True)
class LinearForm:
    """A constant plus a sum of multiples of values."""

    terms: Mapping[Value, int]
    """Each value's coefficient, which is not 0."""
    constant: int = 0

    def plus(self, other: LinearForm, times: int = 1) -> LinearForm:
        terms = dict(self.terms)
        for value, coefficient in other.terms.items():
            terms[value] = terms.get(value, 0) + times * coefficient
        remaining = {value: coefficient for value, coefficient in terms.items() if coefficient}
        return LinearForm(remaining, self.constant + times * other.constant)

    def times(self, factor: int) -> LinearForm:
        return LinearForm({}).plus(self, factor)

    def minus(self, constant: int) -> LinearForm:
        return LinearForm(self.terms, self.constant - constant)

    def substituted(self, forms: Mapping[Value, LinearForm]) -> LinearForm:
        """The form with these values replaced by their forms."""
        total = LinearForm({}, self.constant)
        for value, coefficient in self.terms.items():
            total = total.plus(forms.get(value) or LinearForm({value: 1}), coefficient)
        return total


def linear(operand: Operand, terms: Container[Operand] = (), depth: int = _DEEPEST) -> LinearForm:
    """An operand as a linear form. The values in `terms` stay whole, however they are defined."""
    if isinstance(operand, Const):
        return LinearForm({}, operand.value)
    op = operand.op
    if op and depth and operand not in terms and op.kind in (Kind.ADD, Kind.SUB, Kind.MUL):
        first, second = op.operands
        if op.kind is not Kind.MUL:
            sign = 1 if op.kind is Kind.ADD else -1
            return linear(first, terms, depth - 1).plus(linear(second, terms, depth - 1), sign)
        if isinstance(first, Const):
            return linear(second, terms, depth - 1).times(first.value)
        if isinstance(second, Const):
            return linear(first, terms, depth - 1).times(second.value)
    return LinearForm({operand: 1})


def difference(a: Operand, b: Operand, terms: Container[Operand] = ()) -> LinearForm:
    """The linear form of a - b."""
    return linear(a, terms).plus(linear(b, terms), -1)
