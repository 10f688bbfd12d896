"""Merges a program's versions for several curves, if they differ only in their constants.

It takes the selected code of each version, and gives one code to allocate and lay out. A constant
that varies becomes a tuple, with a number for each curve. So two constants share a slot only if
they are equal on every curve, and the curves' ROMs differ only in their data.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ...diagnostics import Span
from ..machine.code import MachineCall, MachineCode, Mark, Register, inner_blocks
from .code import Constant, Copy, Source, Squarings, Step, code_length, constants_in


def first_difference(one: MachineCode, other: MachineCode) -> Span | None:
    """The first place at which two codes differ in more than a constant, if any."""
    for mine, theirs in zip_longest(_outline(one), _outline(other)):
        if mine is None:
            return theirs.span
        if theirs is None or mine.shape != theirs.shape:
            return mine.span
    return None


def unified(codes: Sequence[MachineCode], bits: int) -> MachineCode:
    """Gives the first code, changed so that each constant has its number for every curve.

    A constant that is the same on all curves stays one number. `bits` is the width of a slot.
    """
    for reads in zip(*map(constants_in, codes), strict=True):
        numbers = [value_on(curve, read.value) % (1 << bits) for curve, read in enumerate(reads)]
        reads[0].value = tuple(numbers) if len(set(numbers)) > 1 else numbers[0]
    return codes[0]


def value_on(curve: int, constant: Constant) -> int:
    """The number that a constant is on one curve, which is given by its index among the codes."""
    return constant[curve] if isinstance(constant, tuple) else int(constant)


class _Item(NamedTuple):
    """A routine or a node, as far as all versions must agree on it."""

    shape: object
    """What must be equal in all versions: the kind of node, its opcode, its registers and so on."""
    span: Span


def _outline(code: MachineCode) -> Iterator[_Item]:
    """The code without its constants, and with its registers numbered as they first appear."""
    numbers: dict[Register, int] = {}

    def numbered(*sources: Source | int) -> list[int | None]:
        return [
            numbers.setdefault(source, len(numbers)) if isinstance(source, Register) else None
            for source in sources
        ]

    for routine in code.routines:
        shape = numbered(*routine.params), numbered(*routine.results), code_length(routine.body)
        yield _Item(shape, routine.span)
    for node, _ in code.weighted():
        details: object
        match node:
            case Mark():
                continue
            case Step():
                immediates = [each for each in node.operands if isinstance(each, int)]
                details = node.opcode, numbered(*node.operands), immediates
            case Copy():
                details = numbered(node.result, node.source)
            case Squarings():
                details = node.count, numbered(node.result, node.source)
            case MachineCall():
                details = code.routines.index(node.routine)
            case _:
                lengths = [code_length(block) for block in inner_blocks(node)]
                details = lengths, getattr(node, "is_balanced", None)
        yield _Item((type(node), details), node.span)
