"""The names by which hand-written assembly knows compiled routines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..isa import Entry, Location

INCLUDE = "program.inc"


class Naming(NamedTuple):
    """The rules for names in one assembly language."""

    separator: str
    """What joins the parts of a name, such as a routine and its port."""
    taken: str
    """A pattern for the names that mean something else."""


class RoutineNames:
    """Distinct names for routines, their ports and their inner labels."""

    def __init__(self, routines: Sequence[Entry], naming: Naming) -> None:
        self.places: dict[str, Location] = {}
        self._naming = naming
        self._given: set[str] = set()
        self._starts = {self._fresh(entry.name): entry.address for entry in routines}
        self._first = routines[0].name
        for entry in routines:
            ports = {port.name: port.location for port in (*entry.inputs, *entry.outputs)}
            for name, location in [("status", entry.status), *ports.items()]:
                if location:
                    self.places[self._fresh(f"{entry.name}.{name}")] = location

    def labels(self, inner: Mapping[int, Iterable[str]]) -> dict[str, int]:
        """The routines' labels, and the `inner` ones with the first routine's name before them."""
        labels = dict(self._starts)
        for address, (name, *_) in inner.items():
            if address not in self._starts.values():
                labels[self._fresh(f"{self._first}.{name}")] = address
        return labels

    def _fresh(self, name: str) -> str:
        """The name as this assembly language writes it, with underscores added until it is free."""
        name = re.sub(r"[.\[]", self._naming.separator, name.replace("]", ""))
        while name in self._given or re.fullmatch(self._naming.taken, name):
            name += "_"
        self._given.add(name)
        return name
