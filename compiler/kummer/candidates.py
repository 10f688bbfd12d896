"""A graph with a schedule, laid out; and the quick ways to get one."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from ...diagnostics import UserError
from ...isa.kummer.target import KummerTarget
from . import refusals
from .dependences import problem_of
from .graph import Cell, DataflowGraph, Part
from .layout import KummerCode, lay_out
from .liveness import lives_of, slots_needed
from .scheduling.listing import as_written, list_schedule
from .scheduling.problem import SchedulingProblem, Timetable
from .scheduling.search import smallest


@dataclass(frozen=True)
class KummerCandidate:
    graph: DataflowGraph
    target: KummerTarget
    timetables: Mapping[Part, Timetable]
    overlaps: bool = True
    """Whether its rounds were allowed to. That costs words, for the prologue and the epilogue."""
    has_standard_places: bool = True
    """Otherwise its ports take the first slots that are free, as its schedule file demands."""

    @cached_property
    def code(self) -> KummerCode:
        return lay_out(self.graph, self.timetables, self.target)

    @cached_property
    def lives(self) -> dict[Cell, int]:
        return lives_of(self.graph, self.code)

    @cached_property
    def why_not(self) -> UserError | None:
        """Why it does not fit the machine's memories, if it does not."""
        target = self.target
        if self.code.words > target.program.depth:
            return refusals.too_many_words(self.code.words, self.graph, target)
        needed = slots_needed(self.lives)
        if needed > (room := target.data.depth // target.words_per_slot):
            return refusals.too_many_slots(needed, room, self.graph, target)
        return None


def in_source_order(graph: DataflowGraph, target: KummerTarget) -> KummerCandidate:
    return _draft(graph, target, as_written, overlaps=False, as_written=True)


def list_scheduled(graph: DataflowGraph, target: KummerTarget) -> KummerCandidate:
    return _draft(graph, target, list_schedule)


def round_by_round(graph: DataflowGraph, target: KummerTarget) -> KummerCandidate:
    return _draft(graph, target, list_schedule, overlaps=False)


def in_fewest_words(graph: DataflowGraph, target: KummerTarget) -> KummerCandidate:
    return _draft(graph, target, lambda p: smallest(p, list_schedule(p)), overlaps=False)


def _draft(
    graph: DataflowGraph,
    target: KummerTarget,
    schedule: Callable[[SchedulingProblem], Timetable],
    overlaps: bool = True,
    as_written: bool = False,
) -> KummerCandidate:
    timetables = dict.fromkeys(Part, Timetable([], [], 0))
    for part, section in graph.sections.items():
        if section.operations:
            timetables[part] = schedule(problem_of(graph, part, target, overlaps, as_written))
    return KummerCandidate(graph, target, timetables, overlaps)
