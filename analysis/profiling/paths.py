"""Critical paths: the chains of operations that no number of units could shorten."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from .activity import TimedOperation

Sources = Mapping[TimedOperation, Sequence[TimedOperation]]
"""The operations whose results each operation reads."""


class _Link(NamedTuple):
    """The longest chain that ends in one operation."""

    cycles: int
    """The cycles from the start of the chain to the end of this operation."""
    previous: TimedOperation | None


def length_of(path: Iterable[TimedOperation]) -> int:
    return sum(operation.task.cycles for operation in path)


def longest_path(operations: Sequence[TimedOperation], sources: Sources) -> list[TimedOperation]:
    """The longest chain of dependences among operations, which are in the order of their starts."""
    links = _links(operations, sources, set(operations))
    return _path_to(max(links, key=lambda each: links[each].cycles, default=None), links)


def longest_recurrence(
    this_round: Sequence[TimedOperation], next_round: Sequence[TimedOperation], sources: Sources
) -> list[TimedOperation]:
    """The longest chain that leads from an operation to itself, a round later.

    The chain crosses into the next round. In the result, each operation of that round is replaced
    by its counterpart in `this_round`. The result is empty if the two rounds differ.
    """
    twins = dict(zip(next_round, this_round, strict=False))
    if len(next_round) != len(this_round) or any(
        later.task.address != earlier.task.address for later, earlier in twins.items()
    ):
        return []
    longest: list[TimedOperation] = []
    for index, (again, first) in enumerate(twins.items()):
        links = _links([*this_round[index:], *next_round[: index + 1]], sources, {first})
        if again in links:
            path = [twins.get(each, each) for each in _path_to(links[again].previous, links)]
            longest = max(longest, path, key=length_of)
    return longest


def _links(
    operations: Sequence[TimedOperation], sources: Sources, firsts: Collection[TimedOperation]
) -> dict[TimedOperation, _Link]:
    """The longest chain to each operation that can be reached from one of the `firsts`."""
    links: dict[TimedOperation, _Link] = {}
    for operation in operations:
        chains = [_Link(links[each].cycles, each) for each in sources[operation] if each in links]
        if chains or operation in firsts:
            cycles, previous = max(chains, key=lambda link: link.cycles, default=(0, None))
            links[operation] = _Link(cycles + operation.task.cycles, previous)
    return links


def _path_to(
    last: TimedOperation | None, links: Mapping[TimedOperation, _Link]
) -> list[TimedOperation]:
    path: list[TimedOperation] = []
    while last:
        path.append(last)
        last = links[last].previous
    return path[::-1]
