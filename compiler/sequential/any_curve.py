"""Makes one program of its versions for several curves, if they differ only in their constants.

Each constant then stands for a value on every curve, packed into one integer, and two share a slot
only if they are equal on all. A constant that is the same everywhere is just itself.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from ...diagnostics import Span
from ..machine.code import MachineCall, MachineCode, Mark, Register, inner_blocks
from .code import Copy, Source, Squarings, Step, constants_in, count_of


def first_difference(one: MachineCode, other: MachineCode) -> Span | None:
    for mine, theirs in zip_longest(_outline(one), _outline(other)):
        if not mine or not theirs or mine[0] != theirs[0]:
            return (mine or theirs)[1]
    return None


def unified(codes: Sequence[MachineCode], bits: int) -> MachineCode:
    """Changes the first, and gives it."""
    for first, *others in zip(*(constants_in(code) for code in codes), strict=True):
        own = first.value % (1 << bits)
        first.value = own + sum((c.value ^ own) << bits * n for n, c in enumerate(others, 1))
    return codes[0]


def value_on(curve: int, packed: int, bits: int) -> int:
    """`curve` is its index among the codes."""
    return (packed ^ (packed >> bits * curve if curve else 0)) % (1 << bits)


def _outline(code: MachineCode) -> Iterator[tuple[object, Span]]:
    numbers: dict[Register, int] = {}

    def named(*sources: Source | int) -> list[int | None]:
        registers = (s if isinstance(s, Register) else None for s in sources)
        return [r and numbers.setdefault(r, len(numbers)) for r in registers]

    for routine in code.routines:
        yield (
            (named(*routine.params), named(*routine.results), count_of(routine.body)),
            routine.span,
        )
    for node, _ in code.weighted():
        details: object = [*map(count_of, inner_blocks(node))], getattr(node, "is_balanced", None)
        match node:
            case Mark():
                continue
            case Step():
                immediates = [each for each in node.operands if isinstance(each, int)]
                details = node.opcode, named(*node.operands), immediates
            case Copy():
                details = named(node.result, node.source)
            case Squarings():
                details = node.count, named(node.result, node.source)
            case MachineCall():
                details = code.routines.index(node.routine)
        yield (type(node), details), node.span
