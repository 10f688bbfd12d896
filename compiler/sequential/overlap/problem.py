"""A basic block as the scheduler sees it: operations, their dependences, and the room for words."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ....isa.sequential.instructions import Opcode


class Room(NamedTuple):
    """What a fixed controller demands of a routine. Code that steers itself has no such limits."""

    words: int | None = None
    is_padded: bool = False
    """Words that are left over are idle, and take their time."""
    idle_words: int = 0
    """So many words at the end must be idle."""
    ending_words: int = 0
    """In so many at the end, the host has the fields that `Moves.ending_mask` names."""


class Access(NamedTuple):
    """What one item of a block reads and writes. Any hashable names a place."""

    reads: Iterable[Hashable]
    writes: Iterable[Hashable]


class Predecessors(NamedTuple):
    """Of one operation, on earlier ones."""

    follows: frozenset[int]
    """They must start before it."""
    needs: frozenset[int]
    """These among them must also be stored."""


def dependences_of(accesses: Sequence[Access]) -> list[Predecessors]:
    """Operands are read at the start, so an operation may overwrite those of one that has begun."""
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
    """The operations are numbered so that each depends only on lower numbers."""

    opcodes: Sequence[Opcode]
    dependences: Sequence[Predecessors]
    room: Room = Room()  # noqa: RUF009
