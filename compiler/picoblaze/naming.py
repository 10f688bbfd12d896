"""Places the source's names among the commands, and checks that their registers hold them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import accumulate

from .accumulator import Operation
from .audit import Follower, Holdings
from .code import Code, Mark, Named, Node, Register

Waiting = tuple[int | None, Named]
"""With the number of operations before it; or None, if it comes with its register's value."""


def positions(
    waiting: Sequence[Waiting], written: Sequence[Operation], order: Sequence[Operation]
) -> Mapping[int, list[Named]]:
    """By the number of operations before them in the new order: ahead of all that they preceded."""
    index = {operation: number for number, operation in enumerate(order)}
    made = {operation.result: number + 1 for operation, number in index.items()}
    firsts = list(accumulate((index[op] for op in reversed(written)), min, initial=len(order)))
    found = defaultdict[int, list[Named]](list)
    for before, named in waiting:
        earliest = made.get(named.holder, 0) if isinstance(named.holder, Register) else 0
        found[earliest if before is None else max(earliest, firsts[-1 - before])].append(named)
    return found


def check_marks(code: Code, numbers: Mapping[Register, int]) -> None:
    """In place, before the copies are spelt out."""
    checker = _Checker(numbers)
    for entry in code.entries:
        checker.block(entry.body, reduce(checker.write, entry.params, Holdings()))


class _Checker(Follower):
    def block(self, nodes: Sequence[Node], held: Holdings) -> Holdings:
        for node in nodes:
            if isinstance(node, Mark):
                node.named = [named for named in node.named if self._holds(named, held)]
            held = super().block([node], held)
        return held

    def _holds(self, named: Named, held: Holdings) -> bool:
        if not isinstance(register := named.holder, Register):
            return True
        return register in held or (register.is_resident and register in self._numbers)
