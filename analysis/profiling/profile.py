"""The profile of one job: its cycles by address, and a close look at the stretch that matters."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from ...isa import Entry, Image
from ...simulator import Result, probe_for
from ...simulator.probing import Storage
from ..subjects import Job
from .activity import Activity, BusySpan, TimedOperation
from .dataflow import Dataflow, Lifetime
from .paths import length_of, longest_path, longest_recurrence
from .recording import MOST_INSTRUCTIONS, record
from .rounds import main_round
from .shares import cycles_by_address

_MOST_SHOWN = 2_500
"""Instructions in a close-up."""


@dataclass(frozen=True)
class CloseUp:
    """One round of the main loop, or without one the run from its start."""

    start: int
    end: int
    rounds: int | None
    is_whole: bool
    """It is not cut short for its length."""
    units: list[str]
    operations: list[TimedOperation]
    others: list[BusySpan]
    lifetimes: list[Lifetime]
    """These three hold all that reaches into it."""
    critical_path: list[TimedOperation]
    is_recurrence: bool
    bottleneck: str
    bottleneck_cycles: int

    @property
    def cycles(self) -> int:
        return self.end - self.start

    @property
    def path_cycles(self) -> int:
        return length_of(self.critical_path)


@dataclass(frozen=True)
class Profile:
    entry: Entry
    result: Result
    cycles: int
    """Fewer than the result's if the run was too long to follow."""
    shares: Counter[int]
    visits: Counter[int]
    """These two are by address."""
    commands: dict[int, list[str]]
    """What instructions had another unit do."""
    read: set[Storage]
    written: set[Storage]
    close_up: CloseUp


def profile(
    image: Image, entry: Entry, job: Job, result: Result, texts: Mapping[int, str]
) -> Profile:
    """`result` is what the job gives, and `texts` spell the instructions."""
    activity = record(image, entry, job, result.cycles, texts)
    instructions, operations = activity.instructions, activity.operations
    end = result.cycles
    if len(instructions) == MOST_INSTRUCTIONS or result.error:
        end = min(end, instructions[-1].end) if instructions else 0
    probe = probe_for(image)
    outputs = [*(port.location for port in entry.outputs), entry.status]
    flow = Dataflow(operations, {probe.place_at(place) for place in outputs if place}, end)
    commands: dict[int, list[str]] = {}
    for address, text in dict.fromkeys((each.task.address, each.task.text) for each in operations):
        if text != texts.get(address, ""):
            commands.setdefault(address, []).append(text)
    return Profile(
        entry,
        result,
        end,
        cycles_by_address(activity, end),
        Counter(instruction.address for instruction in instructions),
        commands,
        {place for operation in operations for place in operation.reads},
        {place for operation in operations for place in operation.writes},
        _close_up(activity, flow, end),
    )


def _close_up(activity: Activity, flow: Dataflow, run_end: int) -> CloseUp:
    start, end, rounds = main_round(activity, run_end) or (0, run_end, None)
    begun = [each for each in activity.instructions if start <= each.start < end]
    if not (is_whole := len(begun) <= _MOST_SHOWN):
        end = begun[_MOST_SHOWN].start

    def starting(first: int, last: int) -> list[TimedOperation]:
        return [each for each in activity.operations if first <= each.task.start < last]

    def reaches_in(task: BusySpan | Lifetime) -> bool:
        return task.start < end and task.end > start

    own = starting(start, end)
    path: list[TimedOperation] = []
    if activity.OVERLAPS_ROUNDS and rounds and is_whole:
        path = longest_recurrence(own, starting(end, 2 * end - start), flow.sources)
    queued = filter(reaches_in, activity.queued)
    return CloseUp(
        start,
        end,
        rounds,
        is_whole,
        activity.units,
        [each for each in activity.operations if reaches_in(each.task)],
        list(filter(reaches_in, activity.others)),
        list(filter(reaches_in, flow.lifetimes)),
        path or longest_path([each for each in own if each.task.end <= end], flow.sources),
        bool(path),
        activity.bottleneck,
        sum(min(task.end, end) - max(task.start, start) for task in queued),
    )
