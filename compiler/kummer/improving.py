"""How `-O 2` improves on a quick schedule: it takes a stored one, or searches for a better."""

from collections.abc import Sequence
from dataclasses import replace

from ...isa import Port
from .audit import violation
from .candidates import KummerCandidate, round_by_round
from .dependences import problem_of
from .graph import DataflowGraph, Part
from .schedule import Schedule, ScheduleKey, Scheduling, Wanted
from .scheduling.bounds import lower_bound
from .scheduling.search import ScheduleSearch
from .stored_graph import restored

_EFFORT_WITHOUT_LOOP = 0.25
"""The share of the user's effort that a program without a loop gets."""
_EFFORT_AROUND_LOOP = 0.1
"""The most effort that the code before or after a loop gets."""


def recalled(
    candidates: Sequence[KummerCandidate],
    ports: Sequence[Port],
    source: str,
    scheduling: Scheduling,
) -> KummerCandidate | None:
    """A stored schedule for one of the candidates' graphs or for the same source, or None.

    The best candidate comes first. A schedule that matches only the source brings its own graph.
    """
    graphs, target = [candidate.graph for candidate in candidates], candidates[0].target
    keys = [ScheduleKey.of(graph, target, source) for graph in graphs]
    name, span = graphs[0].name, graphs[0].span

    def graph_of(schedule: Schedule) -> DataflowGraph:
        for graph, key in zip(graphs, keys, strict=True):
            if schedule.has_graph(key):
                return graph
        assert schedule.operations
        return restored(schedule.operations.graph, name, span, ports)

    def candidate_of(schedule: Schedule) -> KummerCandidate:
        graph, places = graph_of(schedule), schedule.standard_places
        return KummerCandidate(graph, target, schedule.timetables, has_standard_places=places)

    def why_unusable(schedule: Schedule) -> str | None:
        if schedule.operations and not schedule.operations.is_intact:
            return "its operations have been edited"
        return _why_unusable(candidate_of(schedule))

    def is_outdone(schedule: Schedule) -> bool:
        if schedule.has_graph(keys[0]):
            return False
        return candidates[0].code.cycles < candidate_of(schedule).code.cycles

    schedule = scheduling.recall(Wanted(name, keys, why_unusable, is_outdone))
    return candidate_of(schedule) if schedule else None


def _why_unusable(stored: KummerCandidate) -> str | None:
    """Why the target cannot run a stored schedule, or None if it can."""
    if reason := violation(stored.graph, stored.timetables, stored.target):
        return reason
    for port in stored.graph.in_key.values():
        if not port.location or not stored.target.holds(port.location):
            return "it needs a longer key register"
    if stored.fit_error:
        return stored.fit_error.diagnostics[0].message
    return None


def searched(
    start: KummerCandidate, bound: int, scheduling: Scheduling
) -> tuple[KummerCandidate, bool]:
    """The best candidate that a search from `start` finds, and whether Ctrl-C ended the search.

    `bound` is the lower bound of the graph's main part.
    """
    searches, was_interrupted = _search_sections(start, bound, scheduling)
    best, loop_overflows = start, False
    for part, search in searches.items():
        candidate = replace(best, timetables={**best.timetables, part: search.best})
        if candidate.fits and candidate.code.cycles < best.code.cycles:
            best = candidate
        if part is Part.LOOP and not candidate.fits:
            loop_overflows = True
    if loop_overflows and start.overlaps and not was_interrupted:
        # Without software pipelining there is no prologue or epilogue, so a good loop may fit.
        unpipelined = round_by_round(start.graph, start.target)
        if unpipelined.fits:
            other, was_interrupted = searched(unpipelined, bound, scheduling)
            if other.code.cycles < best.code.cycles:
                best = other
    return best, was_interrupted


def _search_sections(
    start: KummerCandidate, bound: int, scheduling: Scheduling
) -> tuple[dict[Part, ScheduleSearch], bool]:
    """Searches each section, the main part first. Returns the searches, and whether Ctrl-C came."""
    graph, effort = start.graph, scheduling.effort
    searches: dict[Part, ScheduleSearch] = {}

    def report(done: float, best: int) -> None:
        scheduling.progress(done, best, bound)

    def search(part: Part) -> None:
        problem = problem_of(graph, part, start.target, start.overlaps)
        first = start.timetables[part]
        if part is graph.main_part:
            searches[part] = ScheduleSearch(problem, first, bound, report)
            searches[part].run(effort if graph.rounds else effort * _EFFORT_WITHOUT_LOOP)
        else:
            searches[part] = ScheduleSearch(problem, first, lower_bound(problem), lambda *_: None)
            searches[part].run(_EFFORT_AROUND_LOOP * min(effort, 1), uses_solver=False)

    other_parts = [part for part in Part if part is not graph.main_part]
    try:
        for part in (graph.main_part, *other_parts):
            if graph.sections[part].operations:
                search(part)
    except KeyboardInterrupt:
        return searches, True
    return searches, False
