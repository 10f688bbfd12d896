"""Finds the places that an entry must clear, so that no secret outlasts its run."""

from collections.abc import Hashable, Iterable
from typing import Any

from .audit import Places
from .code import MachineEntry, Register, reached, registers_in, written_by


def by_place(holders: Iterable[object], places: Places) -> dict[Any, Register]:
    """One register for each place that the registers among the holders have."""
    return {places[register]: register for register in registers_in(holders) if register in places}


def filled_by(entries: Iterable[MachineEntry], places: Places) -> dict[Any, Register]:
    """One register for each place that the entries are given or may write, secret or not."""
    holders: list[object] = []
    for entry in entries:
        holders += entry.params
        for node in reached(entry.body):
            holders += written_by(node)
    return by_place(holders, places)


def all_but(whole: dict[Any, Register], spared: Iterable[Hashable]) -> list[Register]:
    """The registers whose places are not spared, in the order of those places."""
    return [whole[place] for place in sorted(whole.keys() - set(spared))]
