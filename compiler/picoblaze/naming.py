"""Places the source's names among the commands."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate

from ..machine.code import RegisterNames
from .accumulator import AccumulatorOperation
from .code import Cell

Waiting = tuple[int | None, RegisterNames]
"""With the number of operations before it; or None, if it comes with its register's value."""


def positions(
    waiting: Sequence[Waiting],
    written: Sequence[AccumulatorOperation],
    order: Sequence[AccumulatorOperation],
) -> Mapping[int, list[RegisterNames]]:
    """By the number of operations before them in the new order: ahead of all that they preceded."""
    index = {operation: number for number, operation in enumerate(order)}
    made = {operation.result: number + 1 for operation, number in index.items()}
    firsts = list(accumulate((index[op] for op in reversed(written)), min, initial=len(order)))
    found = defaultdict[int, list[RegisterNames]](list)
    for before, named in waiting:
        earliest = made.get(named.holder, 0) if isinstance(named.holder, Cell) else 0
        found[earliest if before is None else max(earliest, firsts[-1 - before])].append(named)
    return found
