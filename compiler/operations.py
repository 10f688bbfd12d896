"""The names by which a pass asks what its target can do, and the forms that a condition can take.

Most are also the names of rules in a target file. What a target lacks, `legalise.py` spells out.
"""

import re
from typing import NamedTuple

from .ir import Const, Kind, Op, Operand, Type, integer

BRANCH, CALL, SELECT, SWAP = "branch", "call", "select", "swap"
LOOP = "loop"
"""A counted one. A machine may have that, and no branch."""
INTEGER_PRODUCT, WORD_XOR = "integer.mul", "integer.xor"
PADDING = "padding"
"""The two arms of a branch can be made to take the same time, whatever is in them."""
SQUARINGS = "squarings"
"""Runs of squarings can share one subroutine."""
FLAG_ARGUMENTS = "flag arguments"
"""A subroutine can take the outcome of a bit test in a flag, and branch on it."""
ELEMENT_PORTS = "element ports"
"""A routine takes and gives field elements in the form in which the machine holds them."""

EQUAL, GREATER, BIT = "equal", "greater", "bit"
NONZERO, UNREDUCED, BOOLEAN = "nonzero", "unreduced", "boolean"
TESTS = (EQUAL, GREATER, BIT, NONZERO, UNREDUCED)
"""The forms of a condition that a target may give a rule for, besides `bit_N`."""


def fixed_bit(position: int) -> str:
    return f"bit_{position}"


def position_of(form: str) -> int | None:
    match = re.fullmatch(r"bit_(0|[1-9]\d{0,3})", form)
    return int(match[1]) if match else None


class TestForm(NamedTuple):
    """One way to ask a test's question. Without `truth`, it gives the opposite answer."""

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
    forms = [TestForm({Kind.EQUAL: EQUAL, Kind.GREATER: GREATER, Kind.BIT: BIT}[kind], (a, b))]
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
        forms.append(TestForm(NONZERO, (a,), kind is Kind.GREATER))
    elif kind is Kind.GREATER and b.type is Type.INTEGER:
        if b.value == field_size - 1:
            forms.append(TestForm(UNREDUCED, (a,)))
        if b.value == (1 << top) - 1:
            forms.append(TestForm(fixed_bit(top), (a,)))
    return forms


class AffineMap(NamedTuple):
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
    b = a if right is left or a is None else linear_in(index, right)
    if a is None or b is None or (op.kind is Kind.MUL and a.scale and b.scale):
        return None
    if op.kind is Kind.MUL:
        return AffineMap(a.scale * b.offset + a.offset * b.scale, a.offset * b.offset)
    sign = 1 if op.kind is Kind.ADD else -1
    return AffineMap(a.scale + sign * b.scale, a.offset + sign * b.offset)
