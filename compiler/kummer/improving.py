"""`-O 2`: takes a stored schedule, or searches for a better one than the list scheduler's."""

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
_EFFORT_AROUND_LOOP = 0.1


def recalled(
    drafts: Sequence[KummerCandidate], ports: Sequence[Port], source: str, scheduling: Scheduling
) -> KummerCandidate | None:
    """A stored schedule for a draft's graph. One for other operations brings its own."""
    graphs, target = [each.graph for each in drafts], drafts[0].target
    keys = [ScheduleKey.of(graph, target, source) for graph in graphs]
    name, span = graphs[0].name, graphs[0].span

    def graph_of(schedule: Schedule) -> DataflowGraph:
        for graph, key in zip(graphs, keys, strict=True):
            if schedule.has_graph(key):
                return graph
        assert schedule.operations
        return restored(schedule.operations.graph, name, span, ports)

    def draft(schedule: Schedule) -> KummerCandidate:
        graph, places = graph_of(schedule), schedule.standard_places
        return KummerCandidate(graph, target, schedule.timetables, has_standard_places=places)

    def why_not(schedule: Schedule) -> str | None:
        if schedule.operations and not schedule.operations.is_intact:
            return "its operations have been edited"
        candidate = draft(schedule)
        if reason := violation(candidate.graph, candidate.timetables, target):
            return reason
        if not all(
            p.location and target.holds(p.location) for p in candidate.graph.in_key.values()
        ):
            return "it needs a longer key register"
        return candidate.why_not and candidate.why_not.diagnostics[0].message

    def is_outdone(schedule: Schedule) -> bool:
        is_best_graph = schedule.has_graph(keys[0])
        return not is_best_graph and drafts[0].code.cycles < draft(schedule).code.cycles

    schedule = scheduling.recall(Wanted(name, keys, why_not, is_outdone))
    return schedule and draft(schedule)


def searched(
    start: KummerCandidate, bound: int, scheduling: Scheduling
) -> tuple[KummerCandidate, bool]:
    """The best draft, and whether Ctrl-C ended the search. `bound` is the main part's."""
    graph, effort, searches = start.graph, scheduling.effort, dict[Part, ScheduleSearch]()

    def report(done: float, best: int) -> None:
        scheduling.progress(done, best, bound)

    def search(part: Part) -> None:
        problem, first = (
            problem_of(graph, part, start.target, start.overlaps),
            start.timetables[part],
        )
        if part is graph.main_part:
            searches[part] = ScheduleSearch(problem, first, bound, report)
            searches[part].run(effort * (1 if graph.rounds else _EFFORT_WITHOUT_LOOP))
        else:
            searches[part] = ScheduleSearch(problem, first, lower_bound(problem), lambda *_: None)
            searches[part].run(_EFFORT_AROUND_LOOP * min(effort, 1), uses_solver=False)

    best, was_interrupted, is_too_long = start, False, False
    try:
        for part in sorted(Part, key=lambda part: part is not graph.main_part):
            if graph.sections[part].operations:
                search(part)
    except KeyboardInterrupt:
        was_interrupted = True
    for part, finished in searches.items():
        draft = replace(best, timetables={**best.timetables, part: finished.best})
        if not draft.why_not and draft.code.cycles < best.code.cycles:
            best = draft
        is_too_long |= part is Part.LOOP and bool(draft.why_not)
    if is_too_long and start.overlaps and not was_interrupted:
        plain = round_by_round(graph, start.target)
        other, was_interrupted = (
            (best, False) if plain.why_not else searched(plain, bound, scheduling)
        )
        best = min(best, other, key=lambda draft: draft.code.cycles)
    return best, was_interrupted
