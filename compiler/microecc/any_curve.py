"""Makes one program of its versions for several curves, if they differ only in their constants.

Each constant then stands for a value on every curve, packed into one integer, and two share a slot
only if they are equal on all. A constant that is the same everywhere is just itself.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ...diagnostics import Span
from .code import (
    Branch,
    Call,
    Code,
    Copy,
    Mark,
    Register,
    Reject,
    Repeat,
    Source,
    Squarings,
    Step,
    count_of,
    inner_blocks,
)


def first_difference(one: Code, other: Code) -> Span | None:
    for mine, theirs in zip_longest(_outline(one), _outline(other)):
        if not mine or not theirs or mine[0] != theirs[0]:
            return (mine or theirs)[1]
    return None


def unified(codes: Sequence[Code], bits: int) -> Code:
    """Changes the first, and gives it."""
    for first, *others in zip(*(code.constants() for code in codes), strict=True):
        own = first.value % (1 << bits)
        first.value = own + sum((c.value ^ own) << bits * n for n, c in enumerate(others, 1))
    return codes[0]


def value_on(curve: int, packed: int, bits: int) -> int:
    """`curve` is its index among the codes."""
    return (packed ^ (packed >> bits * curve if curve else 0)) % (1 << bits)


def _outline(code: Code) -> Iterator[tuple[object, Span]]:
    numbers: dict[Register, int] = {}

    def named(*sources: Source | None) -> list[int | None]:
        registers = (s if isinstance(s, Register) else None for s in sources)
        return [r and numbers.setdefault(r, len(numbers)) for r in registers]

    for routine in code.routines:
        yield (
            (named(*routine.params), named(*routine.results), count_of(routine.body)),
            routine.span,
        )
    for node, _ in code.weighted():
        details: object = None
        match node:
            case Mark():
                continue
            case Step():
                details = node.opcode, named(node.result, *node.sources)
            case Copy():
                details = named(node.result, node.source)
            case Squarings():
                details = node.count, named(node.result, node.source)
            case Branch():
                details = not node.test, *map(count_of, inner_blocks(node)), node.is_balanced
            case Reject():
                details = not node.test, node.if_flag
            case Repeat():
                details = count_of(node.body), node.if_flag
            case Call():
                details = code.routines.index(node.routine)
        yield (type(node), details), node.span
