"""Which operations of one block must come before which."""

from collections.abc import Iterable

from ..ir import Block, Op, Value


class DependenceGraph:
    def __init__(self, block: Block) -> None:
        self.position = {op: index for index, op in enumerate(block.ops)}
        self.reads = {op: op.reads() for op in block.ops}
        self.users: dict[Value, list[Op]] = {}
        self.before: dict[Op, list[Op]] = {op: [] for op in block.ops}
        self.after: dict[Op, list[Op]] = {op: [] for op in block.ops}
        self.makers = {result: op for op in block.ops for result in op.results}
        last_effect: Op | None = None
        for op in block.ops:
            for value in self.reads[op]:
                self.users.setdefault(value, []).append(op)
                if value in self.makers:
                    self.require(self.makers[value], op)
            if last_effect:  # what follows a `reject` may rely on it
                self.require(last_effect, op)
            last_effect = op if op.has_effect else last_effect

    def require(self, first: Op, second: Op) -> None:
        self.before[second].append(first)
        self.after[first].append(second)

    def ancestors(self, ops: Iterable[Op]) -> set[Op]:
        return _reached(ops, self.before)

    def descendants(self, ops: Iterable[Op]) -> set[Op]:
        return _reached(ops, self.after)


def _reached(start: Iterable[Op], edges: dict[Op, list[Op]]) -> set[Op]:
    """The operations at `start`, and all that the edges lead to."""
    reached = set(start)
    pending = list(reached)
    while pending:
        fresh = [op for op in edges[pending.pop()] if op not in reached]
        reached.update(fresh)
        pending += fresh
    return reached
