"""Register coalescing: takes the interference graph and the copies, and gives groups of registers.

The two ends of a copy merge wherever they are never live with different values. A group gets one
place, so the copies within it vanish.
"""

from collections.abc import Iterable, Mapping, Set
from typing import Any, Generic, Protocol, TypeVar


class _Pinnable(Protocol):
    @property
    def pin(self) -> Any: ...


Register = TypeVar("Register", bound=_Pinnable)


class Groups(Generic[Register]):
    """Groups of registers that will share a place. Each group is named by a member, its leader."""

    def __init__(self, conflicts: Mapping[Register, Set[Register]]) -> None:
        self.leader = {register: register for register in conflicts}
        self.conflicts = {register: set(others) for register, others in conflicts.items()}
        self.pins = {register: register.pin for register in conflicts if register.pin}
        """The place that each leader's group must have."""
        self._members = {register: [register] for register in conflicts}

    def merge_along(self, copies: Iterable[tuple[Register, Register]]) -> None:
        """Merges the source and the result of each copy, if it can. Earlier copies come first."""
        for source, result in copies:
            first, second = self.leader[source], self.leader[result]
            if first is not second and self._can_merge(first, second):
                self._merge(first, second)

    def _can_merge(self, first: Register, second: Register) -> bool:
        if second in self.conflicts[first]:
            return False
        one, other = self.pins.get(first), self.pins.get(second)
        if one is None and other is None:
            return True
        if one is not None and other is not None:
            return one == other
        # Only one of the two groups is pinned, and merging would pin the other to the same place.
        # Further groups may be pinned there too, such as ports of other entries, so the unpinned
        # group must not conflict with any of them.
        pin, free = (other, first) if one is None else (one, second)
        holders = (leader for leader, each in self.pins.items() if each == pin)
        return self.conflicts[free].isdisjoint(holders)

    def _merge(self, survivor: Register, absorbed: Register) -> None:
        for member in self._members.pop(absorbed):
            self.leader[member] = survivor
            self._members[survivor].append(member)
        if absorbed in self.pins:
            self.pins[survivor] = self.pins.pop(absorbed)
        for other in self.conflicts.pop(absorbed):
            self.conflicts[other].discard(absorbed)
            self.conflicts[other].add(survivor)
            self.conflicts[survivor].add(other)
