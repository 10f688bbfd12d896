"""Places the debugger's names for values among operations that have been reordered."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..machine.code import RegisterNames
from .accumulator import AccumulatorOperation
from .code import Cell


class PendingName(NamedTuple):
    """A name that waits for the operations around it to be put in order."""

    position: int | None
    """How many of the block's operations precede the name in the source's order. None means that
    the name holds as soon as its value is made."""
    named: RegisterNames


def positions(
    pending: Sequence[PendingName],
    written: Sequence[AccumulatorOperation],
    order: Sequence[AccumulatorOperation],
) -> Mapping[int, list[RegisterNames]]:
    """The names, by how many operations precede them in the new order.

    `written` has the operations in the source's order, and `order` in the new one. A name comes
    just before the earliest of the operations that followed it in the source, but never before its
    value is made.
    """
    index = {operation: number for number, operation in enumerate(order)}
    made = {operation.result: number + 1 for operation, number in index.items()}
    # first_of_rest[n] is the earliest new position among written[n:].
    first_of_rest = [len(order)] * (len(written) + 1)
    for n in reversed(range(len(written))):
        first_of_rest[n] = min(index[written[n]], first_of_rest[n + 1])
    found = defaultdict[int, list[RegisterNames]](list)
    for old_position, named in pending:
        position = made.get(named.holder, 0) if isinstance(named.holder, Cell) else 0
        if old_position is not None:
            position = max(position, first_of_rest[old_position])
        found[position].append(named)
    return found
