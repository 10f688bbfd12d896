"""Lays out two charts on one time axis: the units' work, and the values in the slots.

Both show a *close-up* (`CloseUp`): one round of the main loop, or the run from its start if there
is no such loop.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, count, pairwise

from ..analysis.profiling.activity import BusySpan
from ..analysis.profiling.dataflow import Lifetime
from ..analysis.profiling.profile import CloseUp
from ..isa import Entry
from .memory import Slots

_MOST_TICKS = 12


@dataclass
class Bar:
    """A span of cycles in a chart.

    `start` and `end` count from the start of the close-up, and may lie outside the close-up.
    """

    start: int
    end: int
    label: str
    about: str
    """The text of its tooltip."""
    address: int | None
    is_critical: bool = False
    row: int = 0


@dataclass
class Lane:
    """The rows of a chart that belong to one unit or one slot."""

    name: str
    first_row: int
    rows: int
    busy_cycles: int


@dataclass
class Chart:
    """Lanes of bars over `cycles`. `links` join the bars that follow on the critical path."""

    cycles: int
    lanes: list[Lane] = field(default_factory=list[Lane])
    bars: list[Bar] = field(default_factory=list[Bar])
    links: list[tuple[Bar, Bar]] = field(default_factory=list[tuple[Bar, Bar]])

    @property
    def rows(self) -> int:
        return sum(lane.rows for lane in self.lanes)

    @property
    def ticks(self) -> range:
        """The cycles to mark on the axis, at steps of 1, 2 or 5 times a power of ten."""
        steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        step = next(step for step in steps if step * _MOST_TICKS >= self.cycles)
        return range(0, self.cycles - step // 2, step)  # the last one's number needs room

    @property
    def most_at_once(self) -> int:
        """The most bars that overlap in any cycle."""
        changes = [(bar.start, 1) for bar in self.bars] + [(bar.end, -1) for bar in self.bars]
        return max(accumulate(change for _, change in sorted(changes)), default=0)

    def percent(self, cycle: int) -> float:
        """A cycle's position on the axis, from 0 to 100."""
        return round(100 * min(max(cycle, 0), self.cycles) / self.cycles, 3)

    def add_lane(self, name: str, bars: Iterable[Bar]) -> None:
        """Add a lane, unless it has no bars. Each bar takes the first row that is free."""
        first_row, busy_cycles = self.rows, 0
        row_ends: list[int] = []
        for bar in sorted(bars, key=lambda bar: bar.start):
            counted_until = max(bar.start, 0, *row_ends)
            busy_cycles += max(0, min(bar.end, self.cycles) - counted_until)
            row = next((n for n, end in enumerate(row_ends) if end <= bar.start), len(row_ends))
            if row == len(row_ends):
                row_ends.append(bar.end)
            else:
                row_ends[row] = bar.end
            bar.row = first_row + row
            self.bars.append(bar)
        if row_ends:
            self.lanes.append(Lane(name, first_row, len(row_ends), busy_cycles))


def gantt_chart(view: CloseUp, slots: Slots) -> Chart:
    """The chart of the schedule, with a lane for each unit."""

    def bar(task: BusySpan, names: Sequence[str] = ()) -> Bar:
        start, text = task.start - view.start, " ".join(task.text.split())
        about = _about(names, text, start, start + task.cycles)
        return Bar(start, start + task.cycles, ", ".join(names) or text, about, task.address)

    bars = {each: bar(each.task, slots.names_made_by(each)) for each in view.operations}
    for operation in view.critical_path:
        bars[operation].is_critical = True
    chart = Chart(view.cycles)
    for unit in view.units:
        own = [bars[each] for each in view.operations if each.task.unit == unit]
        chart.add_lane(unit, [*own, *(bar(task) for task in view.others if task.unit == unit)])
    path = [bars[operation] for operation in view.critical_path]
    if view.is_recurrence:
        path += path[:1]
    chart.links = [(one, other) for one, other in pairwise(path) if one.end <= other.start]
    return chart


def lifetime_chart(view: CloseUp, entry: Entry, slots: Slots) -> Chart:
    """The chart of the values' live ranges, with a lane for each slot. Constants are left out."""

    def bar(value: Lifetime) -> Bar:
        start, end, maker = value.start - view.start, value.end - view.start, value.maker
        if maker:
            names = slots.names_made_by(maker, value.place)
            text, address = " ".join(maker.task.text.split()), maker.task.address
        else:
            names = slots.names_at_start(entry, value.place)
            text, address = "there from the start", None
        return Bar(start, end, ", ".join(names), _about(names, text, start, end), address)

    chart = Chart(view.cycles)
    values = [v for v in view.lifetimes if v.maker or not slots.is_constant(v.place)]
    for place in slots.in_order({value.place for value in values}):
        chart.add_lane(slots.name_of(place), (bar(v) for v in values if v.place == place))
    return chart


def _about(names: Sequence[str], text: str, start: int, end: int) -> str:
    return "\n".join(filter(None, [", ".join(names), text, f"cycles {start:,} to {end:,}"]))
