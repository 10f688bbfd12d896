"""Merges the two ends of a copy wherever they are never alive with different values."""

from collections.abc import Callable, Iterable

from .code import Copy, Register
from .liveness import Liveness


class Groups:
    """Registers that will share a slot. Each group is known by its leader."""

    def __init__(self, liveness: Liveness) -> None:
        self.leader = {register: register for register in liveness.conflicts}
        self.conflicts = {register: set(others) for register, others in liveness.conflicts.items()}
        self._members = {register: [register] for register in liveness.conflicts}

    def merge_along(
        self, copies: Iterable[Copy], suit: Callable[[Register, Register], bool] = lambda a, b: True
    ) -> None:
        """Earlier copies get the first chance."""
        for copy in copies:
            if isinstance(copy.source, Register) and suit(copy.source, copy.result):
                first, second = self.leader[copy.source], self.leader[copy.result]
                if first is not second and second not in self.conflicts[first]:
                    self._merge(first, second)

    def removes(self, copy: Copy) -> bool:
        source = copy.source
        return isinstance(source, Register) and self.leader[source] is self.leader[copy.result]

    def _merge(self, kept: Register, absorbed: Register) -> None:
        for member in self._members.pop(absorbed):
            self.leader[member] = kept
            self._members[kept].append(member)
        for other in self.conflicts.pop(absorbed):
            self.conflicts[other].discard(absorbed)
            self.conflicts[other].add(kept)
            self.conflicts[kept].add(other)
