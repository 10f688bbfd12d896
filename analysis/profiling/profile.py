"""The profile of one job: its cycles by address, and a close-up of one round of its main loop."""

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
"""The most instructions in a close-up."""


@dataclass(frozen=True)
class CloseUp:
    """One round of the main loop, or the run from its start if it has no such loop.

    The close-up covers the cycles from `start` up to `end`. `operations`, `others` and `lifetimes`
    have every item that overlaps those cycles, even in part.
    """

    start: int
    end: int
    rounds: int | None
    """The number of rounds of the loop, or None if there is no loop."""
    is_whole: bool
    """Whether the whole stretch is here. One that is too long is cut short."""
    units: list[str]
    operations: list[TimedOperation]
    others: list[BusySpan]
    lifetimes: list[Lifetime]
    critical_path: list[TimedOperation]
    is_recurrence: bool
    """Whether the critical path leads from an operation to the same one in the next round."""
    bottleneck: str
    bottleneck_cycles: int
    """The cycles of the close-up in which the resource named `bottleneck` is busy."""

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
    """The cycles that were followed: fewer than the result's, if the run was too long."""
    shares: Counter[int]
    """The cycles that each address accounts for."""
    visits: Counter[int]
    """How many times each address was run."""
    commands: dict[int, list[str]]
    """The texts of the operations that each address starts, if they differ from its instruction.

    An example is the datapath's command that an OUTPUT gives.
    """
    read: set[Storage]
    written: set[Storage]
    close_up: CloseUp


def profile(
    image: Image, entry: Entry, job: Job, result: Result, texts: Mapping[int, str]
) -> Profile:
    """Profiles a job.

    `result` is what the job's plain run gave, and `texts` has the instruction at each address.
    """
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
        entry=entry,
        result=result,
        cycles=end,
        shares=cycles_by_address(activity, end),
        visits=Counter(instruction.address for instruction in instructions),
        commands=commands,
        read={place for operation in operations for place in operation.reads},
        written={place for operation in operations for place in operation.writes},
        close_up=_close_up(activity, flow, end),
    )


def _close_up(activity: Activity, flow: Dataflow, run_end: int) -> CloseUp:
    start, end, rounds = main_round(activity, run_end) or (0, run_end, None)
    begun = [each for each in activity.instructions if start <= each.start < end]
    is_whole = len(begun) <= _MOST_SHOWN
    if not is_whole:
        end = begun[_MOST_SHOWN].start

    def starting(first: int, last: int) -> list[TimedOperation]:
        return [each for each in activity.operations if first <= each.task.start < last]

    def reaches_in(task: BusySpan | Lifetime) -> bool:
        return task.start < end and task.end > start

    this_round = starting(start, end)
    recurrence: list[TimedOperation] = []
    if activity.OVERLAPS_ROUNDS and rounds and is_whole:
        next_round = starting(end, end + (end - start))
        recurrence = longest_recurrence(this_round, next_round, flow.sources)
    finished = [each for each in this_round if each.task.end <= end]
    queued = filter(reaches_in, activity.queued)
    return CloseUp(
        start=start,
        end=end,
        rounds=rounds,
        is_whole=is_whole,
        units=activity.units,
        operations=[each for each in activity.operations if reaches_in(each.task)],
        others=list(filter(reaches_in, activity.others)),
        lifetimes=list(filter(reaches_in, flow.lifetimes)),
        critical_path=recurrence or longest_path(finished, flow.sources),
        is_recurrence=bool(recurrence),
        bottleneck=activity.bottleneck,
        bottleneck_cycles=sum(min(task.end, end) - max(task.start, start) for task in queued),
    )
