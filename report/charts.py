"""Lays a close-up out as two charts on one time axis: the units' work, and the slots' values."""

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
    start: int
    end: int
    """These count from the start of the close-up, and may lie beyond it."""
    label: str
    about: str
    address: int | None
    is_critical: bool = False
    row: int = 0


@dataclass
class Lane:
    name: str
    first_row: int
    rows: int
    busy_cycles: int


@dataclass
class Chart:
    cycles: int
    lanes: list[Lane] = field(default_factory=list[Lane])
    bars: list[Bar] = field(default_factory=list[Bar])
    links: list[tuple[Bar, Bar]] = field(default_factory=list[tuple[Bar, Bar]])

    @property
    def rows(self) -> int:
        return sum(lane.rows for lane in self.lanes)

    @property
    def ticks(self) -> range:
        steps = (digit * 10**power for power in count() for digit in (1, 2, 5))
        step = next(step for step in steps if step * _MOST_TICKS >= self.cycles)
        return range(0, self.cycles - step // 2, step)  # the last one's number needs room

    @property
    def most_at_once(self) -> int:
        changes = [(bar.start, 1) for bar in self.bars] + [(bar.end, -1) for bar in self.bars]
        return max(accumulate(change for _, change in sorted(changes)), default=0)

    def percent(self, cycle: int) -> float:
        return round(100 * min(max(cycle, 0), self.cycles) / self.cycles, 3)

    def add_lane(self, name: str, bars: Iterable[Bar]) -> None:
        """Bars that overlap get rows of their own. A lane without any is left out."""
        first_row, free_from, busy = self.rows, list[int](), 0
        for bar in sorted(bars, key=lambda bar: bar.start):
            busy += max(0, min(bar.end, self.cycles) - max(bar.start, 0, *free_from))
            row = next((n for n, free in enumerate(free_from) if free <= bar.start), len(free_from))
            free_from[row : row + 1] = [bar.end]
            bar.row = first_row + row
            self.bars.append(bar)
        if free_from:
            self.lanes.append(Lane(name, first_row, len(free_from), busy))


def gantt_chart(view: CloseUp, slots: Slots) -> Chart:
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
    steps = pairwise(path + path[:1] * view.is_recurrence)
    chart.links = [(one, other) for one, other in steps if one.end <= other.start]
    return chart


def lifetime_chart(view: CloseUp, entry: Entry, slots: Slots) -> Chart:
    def bar(value: Lifetime) -> Bar:
        start, end, maker = value.start - view.start, value.end - view.start, value.maker
        names = (
            slots.names_made_by(maker, value.place)
            if maker
            else slots.names_at_start(entry, value.place)
        )
        made = " ".join(maker.task.text.split()) if maker else "there from the start"
        about = _about(names, made, start, end)
        return Bar(start, end, ", ".join(names), about, maker and maker.task.address)

    chart = Chart(view.cycles)
    values = [v for v in view.lifetimes if v.maker or not slots.is_constant(v.place)]
    for place in slots.in_order({value.place for value in values}):
        chart.add_lane(slots.name_of(place), (bar(v) for v in values if v.place == place))
    return chart


def _about(names: Sequence[str], text: str, start: int, end: int) -> str:
    return "\n".join(filter(None, [", ".join(names), text, f"cycles {start:,} to {end:,}"]))
