"""The dependence graph of one block of the IR."""

from collections.abc import Iterable

from ...graphs import reachable
from ..ir import Block, Op, Value


class DependenceGraph:
    """The constraints on the order of a block's operations.

    An operation follows the producers of what it reads, and the last earlier operation that has an
    effect.
    """

    def __init__(self, block: Block) -> None:
        self.position = {op: index for index, op in enumerate(block.ops)}
        self.reads = {op: op.reads() for op in block.ops}
        self.users: dict[Value, list[Op]] = {}
        self.before: dict[Op, list[Op]] = {op: [] for op in block.ops}
        """The direct predecessors of each operation. `after` has its direct successors."""
        self.after: dict[Op, list[Op]] = {op: [] for op in block.ops}
        self.producers = {result: op for op in block.ops for result in op.results}
        last_effect: Op | None = None
        for op in block.ops:
            for value in self.reads[op]:
                self.users.setdefault(value, []).append(op)
                if value in self.producers:
                    self.require(self.producers[value], op)
            if last_effect:  # what follows a `reject` may rely on it
                self.require(last_effect, op)
            if op.has_effect:
                last_effect = op

    def require(self, first: Op, second: Op) -> None:
        """Adds the edge that keeps `first` before `second`."""
        self.before[second].append(first)
        self.after[first].append(second)

    def ancestors(self, ops: Iterable[Op]) -> set[Op]:
        """The given operations, and all that must come before any of them."""
        return set(reachable(ops, self.before.__getitem__))

    def descendants(self, ops: Iterable[Op]) -> set[Op]:
        """The given operations, and all that must come after any of them."""
        return set(reachable(ops, self.after.__getitem__))
