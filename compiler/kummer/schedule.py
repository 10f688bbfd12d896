"""A schedule as it is stored, and the digests that say what it belongs to.

Users keep schedule files under version control, so a later release must compute the same digests.
The fields that go into a digest are therefore listed here one by one. A digest of a whole class
would change whenever that class gained or renamed a field.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct

from ...isa.kummer.target import KummerTarget
from .candidates import KummerCandidate
from .graph import Cell, DataflowGraph, Operation, Part
from .scheduling.problem import Timetable
from .stored_graph import StoredGraph, stored

Cycle = Annotated[int, Meta(ge=0, le=10_000_000)]


class ScheduleKey(NamedTuple):
    """The digests by which a schedule is found.

    A stored schedule fits if it has this `machine`, and this `graph` or this `source`.
    """

    graph: str
    machine: str
    source: str

    @staticmethod
    def of(graph: DataflowGraph, target: KummerTarget, source: str) -> "ScheduleKey":
        return ScheduleKey(_graph_digest(graph), _machine_digest(target), source)


class SectionRecord(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The stored form of one section's `Timetable`."""

    starts: list[Cycle]
    units: list[Cycle]
    length: Cycle
    jump: Cycle | None = None


class Operations(Struct, forbid_unknown_fields=True):
    """The graph that a schedule was made for, and the digest of that graph's source."""

    source: str
    checksum: str
    """The digest of `graph`. A schedule may be edited, but its operations may not."""
    graph: StoredGraph

    @property
    def is_intact(self) -> bool:
        return digest(self.graph) == self.checksum


class Schedule(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The schedule of one entry, as a schedule file has it."""

    program: str
    target: str
    """The target's name. A schedule is found by its digests, and not by this or by `program`."""
    graph: str
    machine: str
    before: SectionRecord
    loop: SectionRecord
    after: SectionRecord
    operations: Operations | None = None
    """The stored graph. A file in format 1 has none."""
    standard_places: bool = False
    """Whether the ports get the slots that `placement.standard_places` gives them.

    A file in format 1 lacks this field, and its ports get the first free slots.
    """

    @staticmethod
    def of(candidate: KummerCandidate, source: str) -> "Schedule":
        graph, target = candidate.graph, candidate.target
        timetables = (candidate.timetables[part] for part in Part)
        before, loop, after = (
            SectionRecord(list(t.starts), list(t.units), t.length, t.jump) for t in timetables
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
            candidate.has_standard_places,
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
    """The keys that would do, the preferred one first. They differ only in their graphs."""
    violation: Callable[[Schedule], str | None]
    """Says why a schedule cannot be used, if it cannot."""
    is_outdone: Callable[[Schedule], bool]
    """Says whether a stored schedule is slower than the build's own quick schedule.

    Only a schedule for another graph than the preferred one can be outdone.
    """


@dataclass(frozen=True)
class Scheduling:
    """The options and callbacks by which `-O 2` gets its schedule."""

    recall: Callable[[Wanted], Schedule | None] = lambda wanted: None
    """Gives a stored schedule, or None to search."""
    source: str = ""
    """A digest of the sources, the curve and the parameters."""
    effort: float = 1
    progress: Callable[[float, int, int], object] = lambda done, best, bound: None
    """Takes the share of the budget that is spent, the best length so far, and the lower bound."""


def digest(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()[:32]


def _graph_digest(graph: DataflowGraph) -> str:
    """A digest of the operations, without names, constants' values or the number of rounds."""
    numbers: dict[Cell, int] = {}

    def numbered(cells: tuple[Cell, ...]) -> list[int]:
        return [numbers.setdefault(cell, len(numbers)) for cell in cells]

    def described(op: Operation) -> tuple[object, ...]:
        operands = numbered(op.operands)
        results = numbered(op.results)
        return op.kind, op.modes, operands, results, op.epoch, op.is_ordered

    return digest([list(map(described, graph.sections[part].operations)) for part in Part])


def _machine_digest(target: KummerTarget) -> str:
    """A digest of the units and their timing. Encodings and memory depths do not count."""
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
