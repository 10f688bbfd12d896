"""Merges the two ends of a copy wherever they are never alive with different values."""

from collections.abc import Iterable, Mapping, Set
from typing import Generic, Protocol, TypeVar


class _Pinnable(Protocol):
    @property
    def pin(self) -> object: ...


Register = TypeVar("Register", bound=_Pinnable)


class Groups(Generic[Register]):
    """Registers that will share a place. A group is known by its leader; no two pins merge."""

    def __init__(self, conflicts: Mapping[Register, Set[Register]]) -> None:
        self.leader = {register: register for register in conflicts}
        self.conflicts = {register: set(others) for register, others in conflicts.items()}
        pinned = {register for register in self.conflicts if register.pin}
        for register in pinned:
            self.conflicts[register] |= pinned - {register}
        self._members = {register: [register] for register in conflicts}

    def merge_along(self, copies: Iterable[tuple[Register, Register]]) -> None:
        """Each is a source and a result. Earlier copies get the first chance."""
        for source, result in copies:
            first, second = self.leader[source], self.leader[result]
            if first is not second and second not in self.conflicts[first]:
                self._merge(first, second)

    def _merge(self, kept: Register, absorbed: Register) -> None:
        for member in self._members.pop(absorbed):
            self.leader[member] = kept
            self._members[kept].append(member)
        for other in self.conflicts.pop(absorbed):
            self.conflicts[other].discard(absorbed)
            self.conflicts[other].add(kept)
            self.conflicts[kept].add(other)
