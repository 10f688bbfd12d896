"""The open forks of a run: the branches that it has taken, and whose arms have not merged again."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..symbolic.terms import Condition


class Fork(NamedTuple):
    """One arm of the branch at an address."""

    address: int
    before: Condition
    """The path condition before the branch."""
    condition: Condition
    """The condition for taking this arm."""


class Forks:
    """An immutable list of forks, the earliest first.

    The list is linked backwards, so that runs share the forks that they took together. The arms of
    a `reject` never merge, so its fork stays in the list, and a long program may have thousands.
    """

    __slots__ = ("_earlier", "_latest", "_length")

    def __init__(self, earlier: Forks | None = None, latest: Fork | None = None) -> None:
        self._earlier = self if earlier is None else earlier
        self._latest = latest
        self._length = 0 if earlier is None else len(earlier) + 1

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Fork]:
        return iter(self.after(0))

    def first(self, count: int) -> Forks:
        """The list of the first `count` forks."""
        forks = self
        while forks._length > count:
            forks = forks._earlier
        return forks

    def after(self, count: int) -> list[Fork]:
        """The forks after the first `count`."""
        later: list[Fork] = []
        forks = self
        while forks._latest and forks._length > count:
            later.append(forks._latest)
            forks = forks._earlier
        return later[::-1]


NO_FORKS = Forks()


def shared_forks(lists: Iterable[Forks]) -> Forks:
    """The forks that all the runs took together."""
    shared, *others = lists
    for other in others:
        shared, other = shared.first(len(other)), other.first(len(shared))
        while shared is not other:
            shared, other = shared.first(len(shared) - 1), other.first(len(other) - 1)
    return shared
