"""A schedule as it is stored, and the key that says which graph and machine it belongs to."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Annotated, NamedTuple, Protocol

import msgspec
from msgspec import Meta, Struct

from ...isa.kummer.target import KummerTarget
from .graph import Cell, Graph, Part
from .scheduling.problem import Timetable

Cycle = Annotated[int, Meta(ge=0, le=10_000_000)]


class ScheduleKey(NamedTuple):
    graph: str
    machine: str

    @staticmethod
    def of(graph: Graph, target: KummerTarget) -> "ScheduleKey":
        """Names, constants' values, the number of rounds and the opcodes do not count."""
        numbers: dict[Cell, int] = {}

        def numbered(cells: tuple[Cell, ...]) -> list[int]:
            return [numbers.setdefault(cell, len(numbers)) for cell in cells]

        sections = [
            [
                (op.kind, op.modes, numbered(op.operands), numbered(op.results), op.epoch, op.kept)
                for op in section.operations
            ]
            for section in graph.sections.values()
        ]
        return ScheduleKey(
            _digest(sections), _digest([target.words_per_slot, target.units, target.cycles])
        )


class SectionRecord(Struct, forbid_unknown_fields=True, omit_defaults=True):
    starts: list[Cycle]
    units: list[Cycle]
    length: Cycle
    jump: Cycle | None = None


class Schedule(Struct, forbid_unknown_fields=True):
    program: str
    target: str
    """These two are for people; `graph` and `machine` are the key."""
    graph: str
    machine: str
    before: SectionRecord
    loop: SectionRecord
    after: SectionRecord

    @staticmethod
    def of(graph: Graph, target: KummerTarget, timetables: Mapping[Part, Timetable]) -> "Schedule":
        sections = (timetables[part] for part in Part)
        records = [SectionRecord([*t.starts], [*t.units], t.length, t.jump) for t in sections]
        return Schedule(graph.name, target.name, *ScheduleKey.of(graph, target), *records)

    @property
    def key(self) -> ScheduleKey:
        return ScheduleKey(self.graph, self.machine)

    @property
    def timetables(self) -> dict[Part, Timetable]:
        records = zip(Part, (self.before, self.loop, self.after), strict=True)
        return {part: Timetable(r.starts, r.units, r.length, r.jump) for part, r in records}


class Recall(Protocol):
    def __call__(
        self, program: str, key: ScheduleKey, objection: Callable[[Schedule], str | None]
    ) -> Schedule | None:
        """A stored schedule for `key` to which there is no `objection`, or None to search."""
        ...


@dataclass(frozen=True)
class Scheduling:
    """How `-O 2` comes by its schedule."""

    recall: Recall
    effort: float
    progress: Callable[[float, int, int], object]
    """Is told the share of the budget that is spent, the best length, and its lower bound."""


def _digest(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()[:32]
