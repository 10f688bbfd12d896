"""Checks a schedule against its graph and the target, sharing nothing with the schedulers."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

from ...isa.kummer.instructions import UnitKind
from ...isa.kummer.target import KummerTarget
from .graph import Cell, DataflowGraph, Operation, Part
from .scheduling.problem import Timetable

_ROUNDS = 5
"""A round lasts two periods at most, so these meet in every way that any can."""


class _Run(NamedTuple):
    """An operation in one round."""

    round: int
    number: int
    operation: Operation
    unit: int
    read: range
    write: range

    def __str__(self) -> str:
        span = self.operation.span
        return f"operation {self.number} ({span.source.name}:{span.line})"


def violation(
    graph: DataflowGraph, timetables: Mapping[Part, Timetable], target: KummerTarget
) -> str | None:
    for part in Part:
        for fault in _Audit(graph, part, timetables[part], target).faults():
            return f"in `{part.name.lower()}`, {fault}"
    return None


class _Audit:
    def __init__(
        self, graph: DataflowGraph, part: Part, timetable: Timetable, target: KummerTarget
    ) -> None:
        self._operations = graph.sections[part].operations
        self._carried = graph.carried
        self._timetable = timetable
        self._target = target
        self._is_loop = part is Part.LOOP and graph.rounds > 0

    def faults(self) -> Iterator[str]:
        """Only the first is sure to make sense."""
        starts, units, _, jump = self._timetable
        if not len(starts) == len(units) == len(self._operations):
            yield f"there must be {len(self._operations)} starts and as many units"
        if (jump is not None) != self._is_loop:
            yield "the loop must have a jump, and nothing else may"
        if self._is_loop and not self._timetable.length:
            yield "the length must not be 0"
        runs = [
            self._run(r, n)
            for r in range(_ROUNDS if self._is_loop else 1)
            for n in range(len(starts))
        ]
        yield from self._bus(runs)
        yield from self._units(runs)
        yield from self._data(runs)
        yield from self._order(runs)
        if jump is not None:
            yield from self._jump(jump, runs[: len(starts)])
        elif (end := max((run.write.stop for run in runs), default=0)) != self._timetable.length:
            yield f"the length must be {end}"

    def _run(self, round: int, number: int) -> _Run:
        operation, size = self._operations[number], self._target.words_per_slot
        start = self._timetable.starts[number] + round * self._timetable.length
        due = start + self._target.latency(operation.kind)
        transfers = range(start, start + size), range(due, due + size * len(operation.results))
        return _Run(round, number, operation, self._timetable.units[number], *transfers)

    def _bus(self, runs: list[_Run]) -> Iterator[str]:
        uses = [(transfer, str(run)) for run in runs for transfer in (run.read, run.write)]
        if (jump := self._timetable.jump) is not None:
            jumps = (jump + round * self._timetable.length for round in range(_ROUNDS))
            uses += [
                (range(start, start + self._target.cycles.jump), "the jump") for start in jumps
            ]
        for (first, one), (second, other) in pairwise(sorted(uses, key=lambda use: use[0].start)):
            if second.start < first.stop:
                yield f"{one} and {other} both need the bus in cycle {second.start}"

    def _units(self, runs: list[_Run]) -> Iterator[str]:
        cycles, last = self._target.cycles, dict[object, _Run]()
        ring = self._target.units.threads * cycles.mult_slot
        for run in sorted(runs, key=lambda run: run.read.start):
            kind, start = run.operation.kind, run.read.start
            if start < 0 or not 0 <= run.unit < self._target.count(kind):
                yield f"{run} has a start or a unit that does not exist"
            if kind is UnitKind.MULT and start % cycles.mult_slot:
                yield f"{run} is off the grid in cycle {start}"
            thread = start % ring if kind is UnitKind.MULT else 0
            other = last.get((kind, run.unit, thread))
            if other and start - other.read.start < self._rest(run):
                yield f"{run} finds its unit busy with {other}"
            last[kind, run.unit, thread] = run

    def _rest(self, run: _Run) -> int:
        """How long it keeps its unit, or its thread."""
        cycles, kind = self._target.cycles, run.operation.kind
        if kind is UnitKind.MULT:
            return self._target.units.threads * cycles.mult_slot * cycles.mult_passes
        return cycles.cswap_interval if kind is UnitKind.CSWAP else cycles.addsub_interval

    def _data(self, runs: list[_Run]) -> Iterator[str]:
        """Each read must meet the value that it would if the operations ran one after another."""
        in_turn = [(run, is_write) for run in runs for is_write in (False, True)]
        in_time = sorted(
            in_turn, key=lambda step: (step[0].write if step[1] else step[0].read).start
        )
        wanted, found = _sources(in_turn), _sources(in_time)
        for run in runs:
            if wanted[run] != found[run]:
                yield f"{run} reads an operand too early or too late"

    def _order(self, runs: list[_Run]) -> Iterator[str]:
        swaps = [run for run in runs if run.operation.kind is UnitKind.CSWAP]
        for first, second in pairwise(sorted(swaps, key=lambda run: run.read.start)):
            if (first.round, first.operation.epoch) > (second.round, second.operation.epoch):
                yield f"{second} comes after its bit of the key has gone"
        for first, second in pairwise(run for run in runs if run.operation.is_ordered):
            if first.read.start > second.read.start:
                yield f"{first} and {second} are `ordered`, but change places"

    def _jump(self, jump: int, runs: list[_Run]) -> Iterator[str]:
        period = self._timetable.length
        top = jump + self._target.cycles.jump - period
        swaps = [run for run in runs if run.operation.kind is UnitKind.CSWAP]
        if max(run.read.start for run in swaps) > jump:
            yield "the jump tests the key before the round has advanced it"
        if max(run.read.start for run in swaps if run.operation.epoch == 0) < top:
            yield "the key advances before the previous round's jump"
        ends = (max(run.write.stop, run.read.start + self._rest(run)) for run in runs)
        if max(ends) > min(run.read.start for run in runs) + 2 * period:
            yield "a round lasts more than two periods"
        for run in runs:
            if run.read.start < top - period or run.write.stop > jump + period:
                yield f"{run} is more than a round away from the jump"
            lasts = run.operation.is_ordered or not self._carried.isdisjoint(run.operation.results)
            if lasts and run.read.start < top:
                yield f"{run} would run once more after the last round"


def _sources(steps: list[tuple[_Run, bool]]) -> dict[_Run, list[_Run | None]]:
    """For each run, those whose results it reads."""
    writers: dict[Cell, _Run] = {}
    sources: dict[_Run, list[_Run | None]] = {}
    for run, is_write in steps:
        if is_write:
            writers |= dict.fromkeys(run.operation.results, run)
        else:
            sources[run] = [writers.get(cell) for cell in run.operation.operands]
    return sources
