"""Greedy graph colouring: gives each group of registers a place that no conflicting group has."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from .coalescing import Groups
from .code import Register

Place = TypeVar("Place")


def colour(
    groups: Groups[Register], places_for: Callable[[Register], Iterable[Place]]
) -> dict[Register, Place] | None:
    """The place of each register, or None if the places run out.

    Each group takes the first free place in `places_for(leader)`. The groups are coloured in the
    order of the code, which is the best order for live ranges in straight-line code. No unpinned
    group gets a pinned place, unless the registers pinned there have `lends_pin`.
    """
    places = dict(groups.pins)
    pinned = {register.pin for register in groups.leader if not register.lends_pin}
    for leader in groups.leader.values():
        if leader not in places:
            taken = pinned.union(places.get(other) for other in groups.conflicts[leader])
            free = next((place for place in places_for(leader) if place not in taken), None)
            if free is None:
                return None
            places[leader] = free
    return {register: places[leader] for register, leader in groups.leader.items()}
