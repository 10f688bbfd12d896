"""Lays the scheduled sections out as words.

A pipelined loop's words hold the end of one round beside the start of the next. So the first round
starts in a copy without the former and jumps into the loop, and the last ends in a copy without
the latter.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...isa.kummer.instructions import KummerForm, KummerOpcode, Unit, UnitKind, UnitMode
from ...isa.kummer.target import KummerTarget
from .graph import Cell, DataflowGraph, GraphSection, Operation, Part
from .scheduling.listing import list_schedule
from .scheduling.problem import Resource, SchedulingProblem, Timetable
from .scheduling.search import smallest

LOOP, ENTRY = "loop", "first_round"


class PlacedWord(NamedTuple):
    cycle: int
    """Within the loop, it counts from the loop's label."""
    cycles: int
    form: KummerForm
    operation: Operation | None = None
    immediate: int | str | None = None
    round: Literal["own", "next", "none"] = "own"
    """In the loop, it may begin the next round; after it, finish one that never comes."""

    @property
    def cells(self) -> tuple[Cell, ...]:
        if not self.operation:
            return ()
        is_read = self.form.opcode is KummerOpcode.READ
        return self.operation.operands if is_read else self.operation.results

    def later(self, cycles: int) -> "PlacedWord":
        return self._replace(cycle=self.cycle + cycles)


@dataclass(frozen=True)
class KummerCode:
    lines: Sequence[PlacedWord | str]
    """A text is a label."""
    cycles: int
    sample_run: Sequence[PlacedWord]
    """The words in the order of a run with enough rounds to show every overlap."""

    @property
    def words(self) -> int:
        return sum(isinstance(line, PlacedWord) for line in self.lines)


def lay_out(
    graph: DataflowGraph, timetables: Mapping[Part, Timetable], target: KummerTarget
) -> KummerCode:
    return _Layout(graph, timetables, target).code()


def with_last_operations(
    code: KummerCode, steps: Sequence[Sequence[Operation]], target: KummerTarget, for_size: bool
) -> KummerCode:
    """Puts the steps before the END, one after another. The operations of a step may overlap."""
    resources = [Resource.of(kind, target) for kind in UnitKind]
    rest = max(0, *(resource.reach - resource.latency - resource.write for resource in resources))
    start, words = code.cycles - 1, list[PlacedWord]()
    for operations in filter(None, steps):
        kinds = [op.kind for op in operations]
        problem = SchedulingProblem(target, kinds, flow=(), shape=())
        timetable = list_schedule(problem)
        if for_size:
            timetable = smallest(problem, timetable)
        first = max(start, _end(words)) + rest
        if UnitKind.MULT in kinds:
            first += -first % target.cycles.mult_slot
        for op, cycle, unit in zip(operations, timetable.starts, timetable.units, strict=True):
            resource = Resource.of(op.kind, target)
            words += _read_and_write(op, Unit(op.kind, unit), op.modes, first + cycle, resource)
    if not words:
        return code
    end = _end(words)
    tail = _padded([*words, PlacedWord(end, 1, KummerForm(KummerOpcode.END))], start, end, target)
    return KummerCode([*code.lines[:-1], *tail], end + 1, [*code.sample_run[:-1], *tail])


def _read_and_write(
    op: Operation, unit: Unit, modes: tuple[UnitMode, ...], cycle: int, resource: Resource
) -> tuple[PlacedWord, PlacedWord]:
    read = PlacedWord(cycle, resource.read, KummerForm(KummerOpcode.READ, unit, modes), op)
    return read, PlacedWord(
        cycle + resource.latency, resource.write, KummerForm(KummerOpcode.WRITE, unit), op
    )


class _Layout:
    def __init__(
        self, graph: DataflowGraph, timetables: Mapping[Part, Timetable], target: KummerTarget
    ) -> None:
        self._graph = graph
        self._timetables = timetables
        self._target = target
        self._transfers = {
            part: self._reads_and_writes(graph.sections[part], timetables[part]) for part in Part
        }

    def code(self) -> KummerCode:
        before, after = (_flat(self._transfers[part]) for part in (Part.BEFORE, Part.AFTER))
        if not self._graph.rounds:
            words = self._ended(before, 0)
            return KummerCode(words, words[-1].cycle + 1, words)
        timetable, jump = self._timetables[Part.LOOP], self._target.cycles.jump
        assert timetable.jump is not None
        period, bottom = timetable.length, timetable.jump + jump
        top, one_round = bottom - period, _flat(self._transfers[Part.LOOP])
        two_rounds = [*one_round, *(word.later(period) for word in one_round)]
        entry = self._entry(two_rounds, max(top, _end(one_round) - period), top, bottom)

        head = [word for word in two_rounds if word.cycle < entry]
        if entry not in (top, bottom):
            head.append(
                PlacedWord(entry - jump, jump, KummerForm(KummerOpcode.JUMP), immediate=ENTRY)
            )
        offset = self._on_grid(self._clear_of(before) - min([entry, *(w.cycle for w in head)]))
        prologue = self._padded([*before, *(w.later(offset) for w in head)], 0, entry + offset)

        body = [
            w._replace(cycle=(w.cycle - top) % period, round="next" if w.cycle < top else "own")
            for w in one_round
        ]
        again = KummerForm(KummerOpcode.JUMP, modes=(UnitMode.UNLESS_DONE,))
        body.append(PlacedWord(period - jump, jump, again, immediate=LOOP))
        split = (entry - top) % period
        skipped = self._padded([word for word in body if word.cycle < split], 0, split)
        entered = self._padded([word for word in body if word.cycle >= split], split, period)

        last = offset + (self._graph.rounds - 1) * period
        too_many = [  # begun for a round that never comes; their results must still be taken
            word._replace(cycle=word.cycle + period, round="none")
            for read, write in self._transfers[Part.LOOP]
            if read.cycle < top
            for word in (read, write)
        ]
        final = [word.later(last) for word in (*one_round, *too_many)]
        start = self._on_grid(max(bottom + last, self._clear_of(final)))
        tail = [word for word in final if word.cycle >= bottom + last]
        epilogue = self._ended([*tail, *(word.later(start) for word in after)], bottom + last)

        lines = [*prologue, LOOP, *skipped, *[ENTRY] * bool(split), *entered, *epilogue]
        sample_run = [*prologue, *entered * bool(split), *[*skipped, *entered] * 3, *epilogue]
        return KummerCode(lines, epilogue[-1].cycle + 1, sample_run)

    def _entry(self, words: Sequence[PlacedWord], earliest: int, top: int, bottom: int) -> int:
        """When the first round joins the loop: by falling in at its top, or else by a jump."""
        jump = self._target.cycles.jump
        busy = {word.cycle + cycle for word in words for cycle in range(word.cycles)}
        gaps = (
            t for t in range(earliest, bottom - jump + 1) if busy.isdisjoint(range(t - jump, t))
        )
        return top if earliest == top else next(gaps, bottom)

    def _reads_and_writes(
        self, section: GraphSection, timetable: Timetable
    ) -> list[tuple[PlacedWord, PlacedWord]]:
        starts, pairs = timetable.starts, list[tuple[PlacedWord, PlacedWord]]()
        advancing = {max(e, key=starts.__getitem__) for e in section.epochs[: section.advances]}
        for index, op in enumerate(section.operations):
            resource, unit = Resource.of(op.kind, self._target), timetable.units[index]
            modes = op.modes + (UnitMode.ADVANCE,) * (index in advancing)
            pairs.append(_read_and_write(op, Unit(op.kind, unit), modes, starts[index], resource))
        return pairs

    def _clear_of(self, words: Iterable[PlacedWord]) -> int:
        """When the bus and the units are free of all of them."""
        reads = [(w.cycle, w.operation) for w in words if w.form.opcode is KummerOpcode.READ]
        ends = (cycle + Resource.of(op.kind, self._target).reach for cycle, op in reads if op)
        return max(ends, default=0)

    def _on_grid(self, cycle: int) -> int:
        return cycle + -cycle % self._target.cycles.mult_slot

    def _ended(self, words: Sequence[PlacedWord], start: int) -> list[PlacedWord]:
        end = max(start, _end(words))
        return self._padded([*words, PlacedWord(end, 1, KummerForm(KummerOpcode.END))], start, end)

    def _padded(self, words: Sequence[PlacedWord], start: int, end: int) -> list[PlacedWord]:
        return _padded(words, start, end, self._target)


def _padded(
    words: Sequence[PlacedWord], start: int, end: int, target: KummerTarget
) -> list[PlacedWord]:
    """In order, with the idle cycles from `start` to `end` spelt out."""
    padded: list[PlacedWord] = []
    for word in [*sorted(words, key=lambda word: word.cycle), None]:
        while (idle := (word.cycle if word else end) - start) > 0:
            cycles = min(idle, target.longest_wait)
            wait = PlacedWord(start, cycles, KummerForm(KummerOpcode.WAIT), immediate=cycles)
            padded.append(
                wait if cycles > 1 else PlacedWord(start, 1, KummerForm(KummerOpcode.NOP))
            )
            start += cycles
        if word:
            padded.append(word)
            start = word.cycle + word.cycles
    return padded


def _flat(pairs: Iterable[tuple[PlacedWord, PlacedWord]]) -> list[PlacedWord]:
    return [word for pair in pairs for word in pair]


def _end(words: Iterable[PlacedWord]) -> int:
    return max((word.cycle + word.cycles for word in words), default=0)
