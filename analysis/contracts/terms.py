"""Arithmetic that is only written down, to be carried out or solved later in any domain."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .domains import Unsupported

UNSOLVABLE = 1 << 20
"""The degree of an unknown under a square root."""


class Degree(NamedTuple):
    """Upper bounds on the degree of an unknown in a rational function."""

    numerator: int
    denominator: int


_ABSENT = Degree(0, 0)


@dataclass(eq=False)
class ContractTerm:
    """An operation with its operands. `Terms` makes each only once, so identity is equality."""

    operation: str
    """The name of a method of `Domain`, or `unknown`."""
    operands: tuple[Any, ...]
    degrees: dict[ContractTerm, Degree] = field(default_factory=dict, repr=False)
    """The degree of each unknown that the term mentions."""


class Terms:
    """A domain in which two elements are equal only if they are written alike."""

    def __init__(self) -> None:
        self.unknowns: list[ContractTerm] = []
        self._made: dict[tuple[Any, ...], ContractTerm] = {}
        self._zero = self.constant(0)

    def free(self, name: str) -> ContractTerm:
        unknown = ContractTerm("unknown", (name,))
        unknown.degrees[unknown] = Degree(1, 0)
        self.unknowns.append(unknown)
        return unknown

    def element(self, integer: int) -> ContractTerm:
        return self._term("element", integer)

    def constant(self, value: Any) -> ContractTerm:
        return self._term("constant", value)

    def is_zero(self, a: ContractTerm) -> bool:
        return a is self._zero

    def add(self, a: ContractTerm, b: ContractTerm) -> ContractTerm:
        return self._term("add", a, b)

    def subtract(self, a: ContractTerm, b: ContractTerm) -> ContractTerm:
        return self._zero if a is b else self._term("subtract", a, b)

    def multiply(self, a: ContractTerm, b: ContractTerm) -> ContractTerm:
        return self._term("multiply", a, b)

    def power(self, a: ContractTerm, exponent: int) -> ContractTerm:
        return self._term("power", a, exponent)

    def square_root(self, a: ContractTerm, name: str) -> ContractTerm:
        return self._term("square_root", a, name)

    def root(
        self, coefficients: Sequence[ContractTerm], name: str, extend: bool = False
    ) -> ContractTerm:
        raise Unsupported("an equation cannot be solved before its terms have values")

    def _term(self, operation: str, *operands: Any) -> ContractTerm:
        key = operation, *operands
        if key not in self._made:
            terms = [operand for operand in operands if isinstance(operand, ContractTerm)]
            unknowns = dict.fromkeys(unknown for term in terms for unknown in term.degrees)
            degrees = {unknown: _degree(unknown, operation, *operands) for unknown in unknowns}
            self._made[key] = ContractTerm(operation, operands, degrees)
        return self._made[key]


def _degree(unknown: ContractTerm, operation: str, a: ContractTerm, b: Any = None) -> Degree:
    """The degree of an unknown in the result of an operation on `a` and `b`."""
    if operation == "square_root":
        return Degree(UNSOLVABLE, 0)
    top, bottom = a.degrees.get(unknown, _ABSENT)
    if operation == "power":
        return Degree(top * b, bottom * b) if b >= 0 else Degree(bottom * -b, top * -b)
    other_top, other_bottom = b.degrees.get(unknown, _ABSENT)
    if operation == "multiply":
        return Degree(top + other_top, bottom + other_bottom)
    return Degree(max(top + other_bottom, other_top + bottom), bottom + other_bottom)
