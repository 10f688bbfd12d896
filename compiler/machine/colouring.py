"""Gives each group of registers a place that no conflicting group has."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from .coalescing import Groups
from .code import Register

Place = TypeVar("Place")


def colour(
    groups: Groups[Register], places_for: Callable[[Register], Iterable[Place]]
) -> dict[Register, Place] | None:
    """First fit, in the order of the code: the best order for straight-line lifetimes.

    A pinned place serves its own group alone, unless it is lent. None means that the places have
    run out.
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
