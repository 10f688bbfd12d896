"""A candidate is a graph with a schedule. Four quick schedulers each make one from a graph."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from ...diagnostics import UserError
from ...isa.kummer.target import KummerTarget
from . import refusals
from .dependences import problem_of
from .graph import Cell, DataflowGraph, Part
from .layout import KummerCode, lay_out
from .liveness import LiveRange, live_ranges, slots_needed
from .scheduling.listing import as_written, list_schedule
from .scheduling.problem import SchedulingProblem, Timetable
from .scheduling.search import smallest


@dataclass(frozen=True)
class KummerCandidate:
    """A graph with a timetable for each section, and the code that follows from them."""

    graph: DataflowGraph
    target: KummerTarget
    timetables: Mapping[Part, Timetable]
    overlaps: bool = True
    """Whether rounds were allowed to overlap. That costs words, for the prologue and epilogue."""
    has_standard_places: bool = True
    """Whether the ports get their standard places, or else the first free slots.

    Only a stored schedule turns this off: see `Schedule.standard_places`.
    """

    @cached_property
    def code(self) -> KummerCode:
        return lay_out(self.graph, self.timetables, self.target)

    @cached_property
    def live_ranges(self) -> dict[Cell, LiveRange]:
        return live_ranges(self.graph, self.code)

    @cached_property
    def fit_error(self) -> UserError | None:
        """The error that says which of the machine's memories is too small, or None."""
        target = self.target
        if self.code.words > target.program.depth:
            return refusals.too_many_words(self.code.words, self.graph, target)
        needed = slots_needed(self.live_ranges)
        room = target.data.depth // target.words_per_slot
        if needed > room:
            return refusals.too_many_slots(needed, room, self.graph, target)
        return None

    @property
    def fits(self) -> bool:
        return self.fit_error is None


Scheduler = Callable[[DataflowGraph, KummerTarget], KummerCandidate]


def in_source_order(graph: DataflowGraph, target: KummerTarget) -> KummerCandidate:
    """Starts the operations in the order of the graph, and does not overlap rounds."""
    return _candidate(graph, target, as_written, overlaps=False, keeps_order=True)


def list_scheduled(graph: DataflowGraph, target: KummerTarget) -> KummerCandidate:
    """Schedules by list scheduling, with software pipelining."""
    return _candidate(graph, target, list_schedule)


def round_by_round(graph: DataflowGraph, target: KummerTarget) -> KummerCandidate:
    """Schedules by list scheduling, without software pipelining."""
    return _candidate(graph, target, list_schedule, overlaps=False)


def in_fewest_words(graph: DataflowGraph, target: KummerTarget) -> KummerCandidate:
    """Schedules for size: without software pipelining, and annealed for few WAITs."""

    def schedule(problem: SchedulingProblem) -> Timetable:
        return smallest(problem, list_schedule(problem))

    return _candidate(graph, target, schedule, overlaps=False)


def _candidate(
    graph: DataflowGraph,
    target: KummerTarget,
    schedule: Callable[[SchedulingProblem], Timetable],
    overlaps: bool = True,
    keeps_order: bool = False,
) -> KummerCandidate:
    timetables = dict.fromkeys(Part, Timetable([], [], 0))
    for part, section in graph.sections.items():
        if section.operations:
            timetables[part] = schedule(problem_of(graph, part, target, overlaps, keeps_order))
    return KummerCandidate(graph, target, timetables, overlaps)
