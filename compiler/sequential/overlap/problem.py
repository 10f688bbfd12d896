"""A basic block as the scheduler sees it: operations, their dependences, and the room for words."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ....isa.sequential.instructions import Opcode


class Room(NamedTuple):
    """What a fixed controller demands of a routine's words.

    The default, `Room()`, demands nothing, and serves cores that have jumps of their own.
    """

    words: int | None = None
    """The most words that the routine may have, or None if there is no limit."""
    is_padded: bool = False
    """Whether the words that are left over run too, as idle words."""
    idle_words: int = 0
    """How many words at the end must be idle."""
    ending_words: int = 0
    """How many words at the end must not use the bits of `Moves.ending_mask`, which have no effect
    in a command's last cycles."""


class Access(NamedTuple):
    """What one item of a block reads and writes. Any hashable names a place."""

    reads: Iterable[Hashable]
    writes: Iterable[Hashable]


class Predecessors(NamedTuple):
    """The earlier operations on which one operation depends, by their numbers."""

    follows: frozenset[int]
    """The operations that must have started before this one starts."""
    needs: frozenset[int]
    """The subset of `follows` whose results must have been stored as well."""


def dependences_of(accesses: Sequence[Access]) -> list[Predecessors]:
    """The predecessors of each item of a block.

    An item `needs` the last writer of each place that it reads or writes. The earlier readers of a
    place that it overwrites need only have started, since an operation reads its operands at its
    start, so they go into `follows` alone.
    """
    writer: dict[Hashable, int] = {}
    readers: dict[Hashable, list[int]] = {}
    found: list[Predecessors] = []
    for number, access in enumerate(accesses):
        reads, writes = list(access.reads), list(access.writes)
        needs = {writer[place] for place in (*reads, *writes) if place in writer}
        follows = needs.union(*(readers.get(place, ()) for place in writes))
        found.append(Predecessors(frozenset(follows), frozenset(needs)))
        for place in reads:
            readers.setdefault(place, []).append(number)
        for place in writes:
            writer[place], readers[place] = number, []
    return found


@dataclass(frozen=True)
class OverlapProblem:
    """A block to schedule. Each operation depends only on those with lower numbers."""

    opcodes: Sequence[Opcode]
    dependences: Sequence[Predecessors]
    room: Room = Room()  # noqa: RUF009
