"""A schedule as it is stored, and the digests that say what it belongs to.

Users commit these records. So what goes into a digest is spelt out here, and never taken whole
from a class that may gain or rename a field.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from ...isa.kummer.target import KummerTarget
from .candidates import KummerCandidate
from .graph import Cell, DataflowGraph, Part
from .scheduling.problem import Timetable
from .stored_graph import StoredGraph, stored

Cycle = Annotated[int, Meta(ge=0, le=10_000_000)]


class ScheduleKey(NamedTuple):
    """A stored schedule fits if it has this `machine`, and this `graph` or this `source`."""

    graph: str
    machine: str
    source: str

    @staticmethod
    def of(graph: DataflowGraph, target: KummerTarget, source: str) -> "ScheduleKey":
        return ScheduleKey(_graph_digest(graph), _machine_digest(target), source)


class SectionRecord(Struct, forbid_unknown_fields=True, omit_defaults=True):
    starts: list[Cycle]
    units: list[Cycle]
    length: Cycle
    jump: Cycle | None = None


class Operations(Struct, forbid_unknown_fields=True):
    """What a schedule was made for."""

    source: str
    checksum: str
    """The digest of `graph`. A schedule may be edited, but its operations may not."""
    graph: StoredGraph

    @property
    def is_intact(self) -> bool:
        return digest(self.graph) == self.checksum


class Schedule(Struct, forbid_unknown_fields=True, omit_defaults=True):
    program: str
    target: str
    """`program` and `target` are for people; the digests are the key."""
    graph: str
    machine: str
    before: SectionRecord
    loop: SectionRecord
    after: SectionRecord
    operations: Operations | None = None
    """None in format 1."""
    standard_places: bool = False
    """Whether the ports have them. In format 1 they have not, and the ROM must stay the same."""

    @staticmethod
    def of(draft: KummerCandidate, source: str) -> "Schedule":
        graph, target = draft.graph, draft.target
        sections = (draft.timetables[part] for part in Part)
        before, loop, after = (
            SectionRecord([*t.starts], [*t.units], t.length, t.jump) for t in sections
        )
        key, record = ScheduleKey.of(graph, target, source), stored(graph)
        operations = Operations(source, digest(record), record)
        return Schedule(
            graph.name,
            target.name,
            key.graph,
            key.machine,
            before,
            loop,
            after,
            operations,
            draft.has_standard_places,
        )

    @property
    def key(self) -> ScheduleKey:
        source = self.operations.source if self.operations else ""
        return ScheduleKey(self.graph, self.machine, source)

    def has_graph(self, key: ScheduleKey) -> bool:
        return (self.graph, self.machine) == (key.graph, key.machine)

    def has_source(self, key: ScheduleKey) -> bool:
        return (self.key.source, self.machine) == (key.source, key.machine)

    @property
    def timetables(self) -> dict[Part, Timetable]:
        records = zip(Part, (self.before, self.loop, self.after), strict=True)
        return {part: Timetable(r.starts, r.units, r.length, r.jump) for part, r in records}


class Wanted(NamedTuple):
    """The schedule that a build asks for."""

    program: str
    keys: Sequence[ScheduleKey]
    """They differ only in their graphs. The earlier is preferred."""
    violation: Callable[[Schedule], str | None]
    """Says why a schedule cannot be used, if it cannot."""
    is_outdone: Callable[[Schedule], bool]
    """Says whether the build has a faster one already, for a cheaper formula."""


@dataclass(frozen=True)
class Scheduling:
    """How `-O 2` comes by its schedule."""

    recall: Callable[[Wanted], Schedule | None] = lambda wanted: None
    """Gives a stored schedule, or None to search."""
    source: str = ""
    """A digest of the sources, the curve and the parameters."""
    effort: float = 1
    progress: Callable[[float, int, int], object] = lambda done, best, bound: None
    """Is told the share of the budget that is spent, the best length, and its lower bound."""


def digest(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()[:32]


def _graph_digest(graph: DataflowGraph) -> str:
    """Names, constants' values and the number of rounds do not count."""
    numbers: dict[Cell, int] = {}

    def numbered(cells: tuple[Cell, ...]) -> list[int]:
        return [numbers.setdefault(cell, len(numbers)) for cell in cells]

    sections = [
        [
            (
                op.kind,
                op.modes,
                numbered(op.operands),
                numbered(op.results),
                op.epoch,
                op.is_ordered,
            )
            for op in graph.sections[part].operations
        ]
        for part in Part
    ]
    return digest(sections)


def _machine_digest(target: KummerTarget) -> str:
    """The units and their timing. The encoding and the memories' depths do not count."""
    units, cycles = target.units, target.cycles
    counts = {
        "addsub": units.addsub,
        "mult": units.mult,
        "threads": units.threads,
        "cswap": units.cswap,
    }
    timing = {
        "addsub": cycles.addsub,
        "addsub_interval": cycles.addsub_interval,
        "cswap": cycles.cswap,
        "cswap_interval": cycles.cswap_interval,
        "mult": cycles.mult,
        "mult_slot": cycles.mult_slot,
        "mult_passes": cycles.mult_passes,
        "jump": cycles.jump,
    }
    return digest([target.words_per_slot, counts, timing])
