"""The names by which hand-written assembly knows compiled routines."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..isa import Entry, Location

INCLUDE = "program.inc"


class Naming(NamedTuple):
    """Of one assembly language."""

    separator: str
    taken: str
    """A pattern for the names that mean something else."""


class RoutineNames:
    """A name that is taken gains underscores."""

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
        """The routines' own, and the `inner` ones made distinct from the includer's."""
        starts = set(self._starts.values())
        others = {a: next(iter(names)) for a, names in inner.items() if a not in starts}
        return self._starts | {self._fresh(f"{self._first}.{n}"): a for a, n in others.items()}

    def _fresh(self, name: str) -> str:
        name = re.sub(r"[.\[]", self._naming.separator, name.replace("]", ""))
        while name in self._given or re.fullmatch(self._naming.taken, name):
            name += "_"
        self._given.add(name)
        return name
