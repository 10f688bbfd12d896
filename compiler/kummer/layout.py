"""Lays the scheduled sections out as words.

The layout takes a graph and its timetables, and gives a READ and a WRITE for each operation, WAITs
for the idle cycles, the jumps and the END. The words still name cells, and not addresses.

The kernel of a software-pipelined loop holds the end of one round beside the start of the next. The
first round has no round before it to finish, so it starts in a prologue. The last round has no
round after it to start, so it ends in an epilogue:

                    code before the loop, and the start of the first round
                    JUMP first_round
    loop:           the kernel's words that the first round skips
    first_round:    the rest of the kernel
                    JUMP loop, unless_done
                    the end of the last round, and code after the loop
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...isa.kummer.instructions import KummerForm, KummerOpcode, Unit, UnitKind, UnitMode
from ...isa.kummer.target import KummerTarget
from .graph import Cell, DataflowGraph, GraphSection, Operation, Part
from .scheduling.listing import list_schedule
from .scheduling.problem import Resource, SchedulingProblem, Timetable, round_up
from .scheduling.search import smallest

_LOOP_LABEL, _ENTRY_LABEL = "loop", "first_round"
_SAMPLE_PASSES = 3
"""How many whole passes through the kernel a sample run makes."""


class PlacedWord(NamedTuple):
    """An instruction in its cycle."""

    cycle: int
    """The cycle in which the word starts. In the kernel, it counts from the loop's label."""
    cycles: int
    form: KummerForm
    operation: Operation | None = None
    immediate: int | str | None = None
    """A WAIT's cycles, or a JUMP's label."""
    round: Literal["own", "next", "none"] = "own"
    """The round that the word works for.

    In the kernel, a word that begins the following round has `next`. The last pass through the
    kernel runs such words too, although no round follows. A word of the epilogue that finishes one
    of those operations has `none`.
    """

    @property
    def cells(self) -> tuple[Cell, ...]:
        """The cells that the word reads or writes."""
        if not self.operation:
            return ()
        is_read = self.form.opcode is KummerOpcode.READ
        return self.operation.operands if is_read else self.operation.results


class _Transfers(NamedTuple):
    """The two words of an operation."""

    read: PlacedWord
    write: PlacedWord


@dataclass(frozen=True)
class KummerCode:
    """The code of one entry."""

    lines: Sequence[PlacedWord | str]
    """The words, and the labels as strings."""
    cycles: int
    sample_run: Sequence[PlacedWord]
    """The words in the order in which a short run executes them, for the liveness analysis.

    The run has enough rounds to show every way in which they overlap.
    """

    @property
    def words(self) -> int:
        return sum(1 for line in self.lines if isinstance(line, PlacedWord))


def lay_out(
    graph: DataflowGraph, timetables: Mapping[Part, Timetable], target: KummerTarget
) -> KummerCode:
    before, loop, after = (
        _section_transfers(graph.sections[part], timetables[part], target) for part in Part
    )
    if not graph.rounds:
        words = _with_end(_words_of(before), 0, target)
        return KummerCode(words, words[-1].cycle + 1, words)
    layout = _LoopLayout(loop, timetables[Part.LOOP], target)
    return layout.code(_words_of(before), graph.rounds, _words_of(after))


def with_last_operations(
    code: KummerCode, steps: Sequence[Sequence[Operation]], target: KummerTarget, for_size: bool
) -> KummerCode:
    """Appends operations to an entry's code, just before its END.

    Each step is a group of independent operations, which may overlap. The steps run one after
    another.
    """
    resources = [Resource.of(kind, target) for kind in UnitKind]
    unit_recovery = max(resource.reach - resource.duration for resource in resources)
    old_end = code.cycles - 1
    words: list[PlacedWord] = []
    for operations in steps:
        if not operations:
            continue
        problem = SchedulingProblem(target, [op.kind for op in operations], flow=(), artificial=())
        timetable = list_schedule(problem)
        if for_size:
            timetable = smallest(problem, timetable)
        start = problem.on_grid(max(old_end, _end(words)) + unit_recovery)
        for op, cycle, unit in zip(operations, timetable.starts, timetable.units, strict=True):
            words += _transfers(op, unit, op.modes, start + cycle, target)
    if not words:
        return code
    tail = _with_end(words, old_end, target)
    return KummerCode([*code.lines[:-1], *tail], tail[-1].cycle + 1, [*code.sample_run[:-1], *tail])


class _LoopLayout:
    """The prologue, the kernel and the epilogue of a loop.

    Cycles are those of the loop's timetable, and so count from the start of the first round. Only
    "the program's cycles" count from the entry's first word. The kernel is one period long: it runs
    from the cycle `_top` to the cycle `_bottom`.
    """

    def __init__(
        self, transfers: Sequence[_Transfers], timetable: Timetable, target: KummerTarget
    ) -> None:
        assert timetable.jump is not None
        self._target = target
        self._transfers = transfers
        self._period = timetable.length
        self._jump_cycles = target.cycles.jump
        self._bottom = timetable.jump + self._jump_cycles
        """The cycle in which the round's jump ends."""
        self._top = self._bottom - self._period
        """The cycle in which the round would pass the loop's label."""
        self._one_round = _words_of(transfers)
        self._two_rounds = [*self._one_round, *_later(self._one_round, self._period)]

    def code(
        self, before: Sequence[PlacedWord], rounds: int, after: Sequence[PlacedWord]
    ) -> KummerCode:
        """The whole entry: so many rounds of the loop, between the words before and after it."""
        entry = self._entry()
        prologue, first_round_start = self._prologue(before, entry)
        skipped, entered = self._kernel(split=(entry - self._top) % self._period)
        epilogue = self._epilogue(after, first_round_start + (rounds - 1) * self._period)

        lines: list[PlacedWord | str] = [*prologue, _LOOP_LABEL]
        sample_run = list(prologue)
        if skipped:
            lines += [*skipped, _ENTRY_LABEL]
            sample_run += entered
        lines += [*entered, *epilogue]
        sample_run += [*skipped, *entered] * _SAMPLE_PASSES + epilogue
        return KummerCode(lines, epilogue[-1].cycle + 1, sample_run)

    def _entry(self) -> int:
        """The cycle in which the first round joins the kernel.

        The kernel may begin with words that finish the previous round, and the first round must not
        run those. If there are none, the prologue falls through into the top of the kernel.
        Otherwise the prologue ends with a jump past those words, in the first gap on the bus that
        has room for one. If there is no such gap, the prologue does a whole pass itself, and then
        falls through.
        """
        previous_round_end = _end(self._one_round) - self._period
        if previous_round_end <= self._top:
            return self._top
        busy = {word.cycle + cycle for word in self._two_rounds for cycle in range(word.cycles)}
        for entry in range(previous_round_end, self._bottom - self._jump_cycles + 1):
            if busy.isdisjoint(range(entry - self._jump_cycles, entry)):
                return entry
        return self._bottom

    def _prologue(self, before: Sequence[PlacedWord], entry: int) -> tuple[list[PlacedWord], int]:
        """The words up to the loop's label, and the program's cycle in which the round starts."""
        head = [word for word in self._two_rounds if word.cycle < entry]
        if entry not in (self._top, self._bottom):
            head.append(self._jump_ending_at(entry, _ENTRY_LABEL))
        first_cycle = min([entry, *(word.cycle for word in head)])
        offset = self._on_grid(self._clear_of(before) - first_cycle)
        return _padded([*before, *_later(head, offset)], 0, entry + offset, self._target), offset

    def _kernel(self, split: int) -> tuple[list[PlacedWord], list[PlacedWord]]:
        """The kernel's words before its cycle `split`, and those from there on."""
        words: list[PlacedWord] = []
        for word in self._one_round:
            cycle = (word.cycle - self._top) % self._period
            round = "next" if word.cycle < self._top else "own"
            words.append(word._replace(cycle=cycle, round=round))
        words.append(self._jump_ending_at(self._period, _LOOP_LABEL, UnitMode.UNLESS_DONE))
        skipped = [word for word in words if word.cycle < split]
        entered = [word for word in words if word.cycle >= split]
        return (
            _padded(skipped, 0, split, self._target),
            _padded(entered, split, self._period, self._target),
        )

    def _epilogue(self, after: Sequence[PlacedWord], last_round_start: int) -> list[PlacedWord]:
        """The words after the kernel, in the program's cycles."""
        words = list(self._one_round)
        for transfers in self._transfers:
            # The last pass through the kernel has begun this operation for a round that never
            # comes. A WRITE must still take its result.
            if transfers.read.cycle < self._top:
                words += [word._replace(round="none") for word in _later(transfers, self._period)]
        words = _later(words, last_round_start)
        loop_exit = self._bottom + last_round_start
        tail = [word for word in words if word.cycle >= loop_exit]
        after_start = self._on_grid(max(loop_exit, self._clear_of(words)))
        return _with_end([*tail, *_later(after, after_start)], loop_exit, self._target)

    def _jump_ending_at(self, cycle: int, label: str, *modes: UnitMode) -> PlacedWord:
        form = KummerForm(KummerOpcode.JUMP, modes=modes)
        return PlacedWord(cycle - self._jump_cycles, self._jump_cycles, form, immediate=label)

    def _clear_of(self, words: Iterable[PlacedWord]) -> int:
        """The cycle by which the words' operations have all left the bus and the units."""
        ends = (
            word.cycle + Resource.of(word.operation.kind, self._target).reach
            for word in words
            if word.operation and word.form.opcode is KummerOpcode.READ
        )
        return max(ends, default=0)

    def _on_grid(self, cycle: int) -> int:
        return round_up(cycle, self._target.cycles.mult_slot)


def _section_transfers(
    section: GraphSection, timetable: Timetable, target: KummerTarget
) -> list[_Transfers]:
    """The words of a section's operations. The last swap of an epoch also advances the key."""
    starts = timetable.starts
    advancing = {max(swaps, key=starts.__getitem__) for swaps in section.epochs[: section.advances]}
    transfers: list[_Transfers] = []
    for index, op in enumerate(section.operations):
        modes = (*op.modes, UnitMode.ADVANCE) if index in advancing else op.modes
        transfers.append(_transfers(op, timetable.units[index], modes, starts[index], target))
    return transfers


def _transfers(
    op: Operation, unit_number: int, modes: tuple[UnitMode, ...], cycle: int, target: KummerTarget
) -> _Transfers:
    unit, resource = Unit(op.kind, unit_number), Resource.of(op.kind, target)
    read, write = KummerForm(KummerOpcode.READ, unit, modes), KummerForm(KummerOpcode.WRITE, unit)
    return _Transfers(
        PlacedWord(cycle, resource.read, read, op),
        PlacedWord(cycle + resource.latency, resource.write, write, op),
    )


def _with_end(words: Sequence[PlacedWord], start: int, target: KummerTarget) -> list[PlacedWord]:
    """The words, padded from the cycle `start` on, and then an END."""
    end = max(start, _end(words))
    return [*_padded(words, start, end, target), PlacedWord(end, 1, KummerForm(KummerOpcode.END))]


def _padded(
    words: Sequence[PlacedWord], start: int, end: int, target: KummerTarget
) -> list[PlacedWord]:
    """The words in the order of time, with all idle cycles from `start` to `end` filled."""
    padded: list[PlacedWord] = []
    cycle = start
    for word in sorted(words, key=lambda word: word.cycle):
        padded += _idling(cycle, word.cycle, target)
        padded.append(word)
        cycle = word.cycle + word.cycles
    return padded + _idling(cycle, end, target)


def _idling(start: int, end: int, target: KummerTarget) -> list[PlacedWord]:
    """The WAITs that fill the cycles from `start` to `end`. A single cycle takes a NOP."""
    words: list[PlacedWord] = []
    for cycle in range(start, end, target.longest_wait):
        cycles = min(end - cycle, target.longest_wait)
        if cycles == 1:
            words.append(PlacedWord(cycle, 1, KummerForm(KummerOpcode.NOP)))
        else:
            words.append(PlacedWord(cycle, cycles, KummerForm(KummerOpcode.WAIT), immediate=cycles))
    return words


def _words_of(transfers: Iterable[_Transfers]) -> list[PlacedWord]:
    return [word for pair in transfers for word in pair]


def _later(words: Iterable[PlacedWord], cycles: int) -> list[PlacedWord]:
    return [word._replace(cycle=word.cycle + cycles) for word in words]


def _end(words: Iterable[PlacedWord]) -> int:
    return max((word.cycle + word.cycles for word in words), default=0)
