"""The names by which a pass asks what its target can do, and the forms that a condition can take.

Most are also the names of rules in a target file. `legalise.py` expands the tests that a target
lacks.
"""

import re
from typing import NamedTuple

from .ir import Const, Kind, Op, Operand, Type, integer

BRANCH, CALL, SELECT, SWAP = "branch", "call", "select", "swap"
LOOP = "loop"
"""A counted loop. A machine may have one although it cannot branch."""
INTEGER_PRODUCT, WORD_XOR = "integer.mul", "integer.xor"
PADDING = "padding"
"""The two arms of a branch can be padded to take the same time."""
SQUARINGS = "squarings"
"""Runs of squarings can share one subroutine."""
FLAG_ARGUMENTS = "flag arguments"
"""A subroutine can take the outcome of a bit test in a flag, and branch on it."""
ELEMENT_PORTS = "element ports"
"""A routine takes and gives field elements in the form in which the machine holds them."""

EQUAL, GREATER, BIT = "equal", "greater", "bit"
NONZERO, UNREDUCED, BOOLEAN = "nonzero", "unreduced", "boolean"
"""Tests of one operand x: x is not 0; x >= p; and x is 1, where x is known to be 0 or 1."""
TESTS = (EQUAL, GREATER, BIT, NONZERO, UNREDUCED)
"""The forms of a condition that a target may give a rule for, besides `bit_N`."""


def fixed_bit(position: int) -> str:
    """The name of the form that tests the bit at one position."""
    return f"bit_{position}"


def position_of(form: str) -> int | None:
    """The position in a name that `fixed_bit` gives, or None for any other name."""
    match = re.fullmatch(r"bit_(0|[1-9]\d{0,3})", form)
    return int(match[1]) if match else None


_WRITTEN_FORMS = {Kind.EQUAL: EQUAL, Kind.GREATER: GREATER, Kind.BIT: BIT}


class TestForm(NamedTuple):
    """One of several equivalent ways to do a test, such as `nonzero(x)` for x > 0.

    If `truth` is false, the form gives the opposite of the test's result.
    """

    name: str
    operands: tuple[Operand, ...]
    truth: bool = True


def forms_of(
    kind: Kind, operands: list[Operand], field_size: int, slot_bits: int
) -> list[TestForm]:
    """The forms of a test, beginning with the one in which it is written."""
    a, b = operands[0], operands[-1]
    if kind is Kind.IS_SET:
        return [
            TestForm(GREATER, (a, integer(0))),
            TestForm(NONZERO, (a,)),
            TestForm(BOOLEAN, (a,)),
        ]
    forms = [TestForm(_WRITTEN_FORMS[kind], (a, b))]
    if kind is Kind.EQUAL and isinstance(a, Const):
        a, b = b, a
    if not isinstance(b, Const):
        return forms
    top = slot_bits - 1
    if kind is Kind.BIT:
        forms.append(TestForm(fixed_bit(b.value), (a,)))
        if b.value == top:
            forms.append(TestForm(GREATER, (a, integer((1 << top) - 1))))
    elif b.value == 0:
        forms.append(TestForm(NONZERO, (a,), truth=kind is Kind.GREATER))
    elif kind is Kind.GREATER and b.type is Type.INTEGER:
        if b.value == field_size - 1:
            forms.append(TestForm(UNREDUCED, (a,)))
        if b.value == (1 << top) - 1:
            forms.append(TestForm(fixed_bit(top), (a,)))
    return forms


class AffineMap(NamedTuple):
    """The function `scale * index + offset`."""

    scale: int
    offset: int


def linear_in(index: Operand, operand: Operand) -> AffineMap | None:
    """`operand` as a multiple of a loop's index plus a constant, if it is that."""
    if operand is index:
        return AffineMap(1, 0)
    if isinstance(operand, Const):
        return AffineMap(0, operand.value)
    op: Op | None = operand.op
    if op is None or op.kind not in (Kind.ADD, Kind.SUB, Kind.MUL):
        return None
    left, right = op.operands
    a = linear_in(index, left)
    if a is None:
        return None
    # Visiting both operands of each doubling in a chain would take exponential time.
    b = a if right is left else linear_in(index, right)
    if b is None:
        return None
    if op.kind is Kind.MUL:
        if a.scale and b.scale:
            return None
        return AffineMap(a.scale * b.offset + a.offset * b.scale, a.offset * b.offset)
    sign = 1 if op.kind is Kind.ADD else -1
    return AffineMap(a.scale + sign * b.scale, a.offset + sign * b.offset)
