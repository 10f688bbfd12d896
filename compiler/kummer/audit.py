"""Checks a schedule against its graph and the target, sharing no logic with the schedulers.

The audit takes the timetables of a graph, and gives the first rule that they break. Timetables come
from heuristics, from a solver, and from files that users may edit, so none is trusted. The audit
writes out a few rounds of the loop, and checks the bus, the units, the data and the key on those.
"""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from ...isa.kummer.instructions import UnitKind
from ...isa.kummer.target import KummerTarget
from .graph import Cell, DataflowGraph, Operation, Part
from .scheduling.problem import Timetable

_ROUNDS = 5
"""How many rounds are written out.

A round lasts at most two periods, so this many show every way in which rounds can overlap.
"""


class _Run(NamedTuple):
    """An operation in one round, with the cycles of its READ and its WRITE."""

    round: int
    number: int
    operation: Operation
    unit: int
    read: range
    write: range

    def __str__(self) -> str:
        span = self.operation.span
        return f"operation {self.number} ({span.source.name}:{span.line})"


class _Access(NamedTuple):
    """The READ or the WRITE of a run."""

    run: _Run
    is_write: bool

    @property
    def start(self) -> int:
        return self.run.write.start if self.is_write else self.run.read.start


def violation(
    graph: DataflowGraph, timetables: Mapping[Part, Timetable], target: KummerTarget
) -> str | None:
    """The first rule that the timetables break, in words for the user, or None."""
    for part in Part:
        for reason in _Audit(graph, part, timetables[part], target).violations():
            return f"in `{part.name.lower()}`, {reason}"
    return None


class _Audit:
    """The checks of one section's timetable."""

    def __init__(
        self, graph: DataflowGraph, part: Part, timetable: Timetable, target: KummerTarget
    ) -> None:
        self._operations = graph.sections[part].operations
        self._carried = graph.carried
        self._timetable = timetable
        self._target = target
        self._is_loop = part is Part.LOOP and graph.rounds > 0

    def violations(self) -> Iterator[str]:
        """Yields the broken rules. Take only the first: each check relies on those before it."""
        starts, units, length, jump = self._timetable
        count = len(self._operations)
        if not len(starts) == len(units) == count:
            yield f"there must be {count} starts and as many units"
        if (jump is not None) != self._is_loop:
            yield "the loop must have a jump, and nothing else may"
        if self._is_loop and not length:
            yield "the length must not be 0"
        rounds = _ROUNDS if self._is_loop else 1
        runs = [self._run(round, number) for round in range(rounds) for number in range(count)]
        yield from self._check_bus(runs)
        yield from self._check_units(runs)
        yield from self._check_data(runs)
        yield from self._check_order(runs)
        if jump is not None:
            yield from self._check_jump(jump, first_round=runs[:count])
        else:
            end = max((run.write.stop for run in runs), default=0)
            if end != length:
                yield f"the length must be {end}"

    def _run(self, round: int, number: int) -> _Run:
        operation, size = self._operations[number], self._target.words_per_slot
        start = self._timetable.starts[number] + round * self._timetable.length
        due = start + self._target.latency(operation.kind)
        read = range(start, start + size)
        write = range(due, due + size * len(operation.results))
        return _Run(round, number, operation, self._timetable.units[number], read, write)

    def _check_bus(self, runs: list[_Run]) -> Iterator[str]:
        uses = [(transfer, str(run)) for run in runs for transfer in (run.read, run.write)]
        if self._timetable.jump is not None:
            for round in range(_ROUNDS):
                start = self._timetable.jump + round * self._timetable.length
                uses.append((range(start, start + self._target.cycles.jump), "the jump"))
        uses.sort(key=lambda use: use[0].start)
        for (first, one), (second, other) in pairwise(uses):
            if second.start < first.stop:
                yield f"{one} and {other} both need the bus in cycle {second.start}"

    def _check_units(self, runs: list[_Run]) -> Iterator[str]:
        mult_slot = self._target.cycles.mult_slot
        turn_of_all_threads = self._target.units.threads * mult_slot
        last_user: dict[tuple[UnitKind, int, int], _Run] = {}
        for run in sorted(runs, key=lambda run: run.read.start):
            kind, start = run.operation.kind, run.read.start
            if start < 0 or not 0 <= run.unit < self._target.count(kind):
                yield f"{run} has a start or a unit that does not exist"
            if kind is UnitKind.MULT and start % mult_slot:
                yield f"{run} is off the grid in cycle {start}"
            thread = start % turn_of_all_threads if kind is UnitKind.MULT else 0
            other = last_user.get((kind, run.unit, thread))
            if other and start - other.read.start < self._hold(run):
                yield f"{run} finds its unit busy with {other}"
            last_user[kind, run.unit, thread] = run

    def _hold(self, run: _Run) -> int:
        """How long a run holds its unit, or a multiplier's thread."""
        cycles, kind = self._target.cycles, run.operation.kind
        if kind is UnitKind.MULT:
            return self._target.units.threads * cycles.mult_slot * cycles.mult_passes
        return cycles.cswap_interval if kind is UnitKind.CSWAP else cycles.addsub_interval

    def _check_data(self, runs: list[_Run]) -> Iterator[str]:
        """Checks that each READ gets the same values as if operations ran one at a time."""
        sequential = [_Access(run, is_write) for run in runs for is_write in (False, True)]
        scheduled = sorted(sequential, key=lambda access: access.start)
        wanted, found = _reaching_writers(sequential), _reaching_writers(scheduled)
        for run in runs:
            if wanted[run] != found[run]:
                yield f"{run} reads an operand too early or too late"

    def _check_order(self, runs: list[_Run]) -> Iterator[str]:
        """Checks that swaps keep the order of their epochs, and `ordered` operations their own."""
        swaps = [run for run in runs if run.operation.kind is UnitKind.CSWAP]
        for first, second in pairwise(sorted(swaps, key=lambda run: run.read.start)):
            if (first.round, first.operation.epoch) > (second.round, second.operation.epoch):
                yield f"{second} comes after its bit of the key has gone"
        for first, second in pairwise(run for run in runs if run.operation.is_ordered):
            if first.read.start > second.read.start:
                yield f"{first} and {second} are `ordered`, but change places"

    def _check_jump(self, jump: int, first_round: list[_Run]) -> Iterator[str]:
        """Checks that the jump sees the right key, and that the layout can pipeline the round."""
        period = self._timetable.length
        # The top of the loop's kernel: the cycle in which the previous round's jump ends.
        top = jump + self._target.cycles.jump - period
        swaps = [run for run in first_round if run.operation.kind is UnitKind.CSWAP]
        if max(run.read.start for run in swaps) > jump:
            yield "the jump tests the key before the round has advanced it"
        if max(run.read.start for run in swaps if run.operation.epoch == 0) < top:
            yield "the key advances before the previous round's jump"
        ends = (max(run.write.stop, run.read.start + self._hold(run)) for run in first_round)
        if max(ends) > min(run.read.start for run in first_round) + 2 * period:
            yield "a round lasts more than two periods"
        for run in first_round:
            if run.read.start < top - period or run.write.stop > jump + period:
                yield f"{run} is more than a round away from the jump"
            writes_carried = not self._carried.isdisjoint(run.operation.results)
            if (run.operation.is_ordered or writes_carried) and run.read.start < top:
                yield f"{run} would run once more after the last round"


def _reaching_writers(accesses: list[_Access]) -> dict[_Run, list[_Run | None]]:
    """The last writer of each operand of each run, or None for an operand that has had none."""
    writers: dict[Cell, _Run] = {}
    reaching: dict[_Run, list[_Run | None]] = {}
    for run, is_write in accesses:
        if is_write:
            writers |= dict.fromkeys(run.operation.results, run)
        else:
            reaching[run] = [writers.get(cell) for cell in run.operation.operands]
    return reaching
