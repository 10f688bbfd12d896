"""The timing of functional units: when a start takes effect, and which result a store gets.

A *start* is an instruction that starts a unit, and a *store* is one that saves a unit's result.
This module is a finite automaton, which takes a state and the opcodes of a word, and gives the next
state. The automaton never sees data. The simulator, the validator and the scheduler all use it.

A pipelined unit may have several results under way. They are modelled as a shift register of
*cells*, into which each start puts its result at once. For a unit `m0`, the cell `m0` holds the
result of the latest start, `m0[1]` that of the start before, and so on; the index is the *depth*. A
store reads the cell whose result the hardware would deliver in that cycle.

A unit's results are either *held*, and stay until the next is ready, or *exact*, and can be stored
only in the cycle in which they become ready.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...diagnostics import plural
from ..refusals import Fault
from .instructions import Cell, Instruction, Opcode
from .sections import UnitTiming

Ages = tuple[int, ...]
"""The age in cycles of each start of a unit, the latest first. `Pipeline._aged` drops old ones."""


class PipelineState(NamedTuple):
    """The state of all units before a word is issued."""

    ages: tuple[Ages, ...]
    """The ages of the starts of each unit, in the order of the target's `units`."""
    started: frozenset[str] = frozenset()
    """The units for which the previous word had a start. Empty unless `starts_on_edge` is set."""


class Issue(NamedTuple):
    """What comes of issuing one word."""

    wait: int
    """The cycles for which an interlock holds the word back."""
    depths: tuple[int | None, ...]
    """A depth for each instruction of the word.

    For a store, this is the depth of the cell that it reads. For a start, it is the number of
    earlier results that shift one cell deeper, or None if the start has no effect. Otherwise it is
    0.
    """
    timing: PipelineState
    """The state before the next word."""


@dataclass(frozen=True)
class Action(Instruction):
    """An instruction of an issued word, with its depth from `Issue.depths`."""

    depth: int = 0

    def operand(self, name: str) -> Cell | int:
        if name == self.opcode.stores:
            return cell_of(name, self.depth)
        return super().operand(name)

    @property
    def shifts(self) -> list[tuple[str, str]]:
        """The copies between cells that make room for a start's result, as (destination, source).

        They must be done in this order, and before the start.
        """
        unit = self.opcode.starts
        if not unit:
            return []
        return [(cell_of(unit, n), cell_of(unit, n - 1)) for n in range(self.depth, 0, -1)]


def cell_of(unit: str, depth: int) -> str:
    return f"{unit}[{depth}]" if depth else unit


def actions_of(instructions: Sequence[Instruction], issue: Issue) -> list[Action]:
    """The instructions of an issued word that take effect."""
    pairs = zip(instructions, issue.depths, strict=True)
    return [Action(each.opcode, each.operands, depth) for each, depth in pairs if depth is not None]


def _under_way(unit: UnitTiming, ages: Ages) -> int:
    """How many of a unit's results are not yet ready."""
    return len([age for age in ages if age < unit.latency])


class Pipeline:
    """The automaton for a core's units.

    With `starts_on_edge`, a start does nothing if the previous word had a start for the same unit.
    With `is_cautious`, starts must be a unit's `spacing` apart, where the hardware needs only its
    `interval`. The compiler schedules with that stricter rule.
    """

    def __init__(
        self,
        units: Mapping[str, UnitTiming],
        starts_on_edge: bool = False,
        is_cautious: bool = False,
    ) -> None:
        self.units = dict(units)
        self.settled = PipelineState(((),) * len(units))
        """The state in which nothing is under way, and every unit is free."""
        self.intervals: dict[str, int] = {}
        """The initiation interval of each unit: the least cycles from one start to the next."""
        for name, unit in units.items():
            self.intervals[name] = unit.interval or unit.latency
            if is_cautious and unit.spacing:
                self.intervals[name] = max(self.intervals[name], unit.spacing)
        self._numbers = {name: number for number, name in enumerate(units)}
        self._starts_on_edge = starts_on_edge

    @property
    def cells(self) -> list[str]:
        """The names of the cells of all units: enough for every result that can be pending."""
        cells: list[str] = []
        for name, unit in self.units.items():
            # At most latency // interval + 1 results are under way, and one more may be held.
            count = 1 if unit.interlocked else unit.latency // self.intervals[name] + 2
            cells += [cell_of(name, depth) for depth in range(count)]
        return cells

    def issue(self, timing: PipelineState, opcodes: Sequence[Opcode], cycles: int) -> Issue:
        """Issues a word that takes `cycles` cycles, and acts in the first of them.

        In `opcodes`, the starts must come before the stores.
        """
        wait = max((self._wait_for(timing, opcode) for opcode in opcodes), default=0)
        timing = self.later(timing, wait)
        ages = list(timing.ages)
        depths: list[int | None] = []
        for opcode in opcodes:
            if opcode.starts in timing.started:
                depths.append(None)
            elif opcode.starts:
                number = self._numbers[opcode.starts]
                ages[number], depth = self._started(opcode.starts, ages[number])
                depths.append(depth)
            elif opcode.stores:
                depths.append(self._delivered(opcode, ages[self._numbers[opcode.stores]]))
            else:
                depths.append(0)
        started = frozenset(each.starts for each in opcodes if each.starts and self._starts_on_edge)
        return Issue(wait, tuple(depths), PipelineState(self._aged(ages, cycles), started))

    def later(self, timing: PipelineState, cycles: int) -> PipelineState:
        """The state after so many cycles in which no word is issued."""
        return PipelineState(self._aged(timing.ages, cycles)) if cycles else timing

    def is_free(self, timing: PipelineState, name: str) -> bool:
        """Whether a start would take effect, and spoil no earlier result."""
        ages = timing.ages[self._numbers[name]]
        is_busy = bool(ages) and ages[0] < self.intervals[name]
        return name not in timing.started and (self.units[name].interlocked or not is_busy)

    def is_working(self, timing: PipelineState) -> bool:
        """Whether any result is not yet ready."""
        pairs = zip(self.units.values(), timing.ages, strict=True)
        return any(age < unit.latency for unit, ages in pairs for age in ages)

    def can_deliver(self, timing: PipelineState, name: str, depth: int) -> bool:
        """Whether a store can still get the result in that cell, now or later."""
        unit, ages = self.units[name], timing.ages[self._numbers[name]]
        if unit.result == "exact":
            return depth < len(ages) and ages[depth] <= unit.latency
        if unit.interlocked:
            return depth == 0
        return depth <= _under_way(unit, ages)

    def _wait_for(self, timing: PipelineState, opcode: Opcode) -> int:
        """The cycles for which an interlock holds an instruction back."""
        if not opcode.unit or not self.units[opcode.unit].interlocked:
            return 0
        ages = timing.ages[self._numbers[opcode.unit]]
        needed = self.intervals[opcode.starts] if opcode.starts else self.units[opcode.unit].latency
        return max(0, needed - ages[0]) if ages else 0

    def _started(self, name: str, ages: Ages) -> tuple[Ages, int]:
        """The unit's ages after a start, and how many earlier results shift one cell deeper."""
        unit = self.units[name]
        if unit.interlocked:
            return (0,), 0
        # A start that comes too soon replaces the previous start, whose result is lost.
        if ages and ages[0] < min(self.intervals[name], unit.latency):
            return (0, *ages[1:]), 0
        if unit.result == "exact":
            ages = tuple(age for age in ages if age <= unit.latency)
            return (0, *ages), len(ages)
        under_way = tuple(age for age in ages if age < unit.latency)
        # The latest finished result shifts too, since a store can still read it.
        return (0, *under_way), len(under_way) + 1

    def _delivered(self, store: Opcode, ages: Ages) -> int:
        """The depth that a store reads. Raises `Fault` if an exact result is not due now."""
        unit = self.units[store.stores]
        if unit.result == "held":
            return _under_way(unit, ages)
        if unit.latency in ages:
            return ages.index(unit.latency)
        rule = f"it is due exactly {plural(unit.latency, 'cycle')} after its start"
        what = f"{store.name} stores the result of `{store.stores}`"
        if early := [age for age in ages if age < unit.latency]:
            distance = plural(unit.latency - early[-1], "cycle")
            raise Fault(f"{what} {distance} too early: {rule}")
        raise Fault(f"{what} too late, or without a start: {rule}")

    def _aged(self, all_ages: Sequence[Ages], cycles: int) -> tuple[Ages, ...]:
        """The ages after so many cycles, without those that have ceased to matter.

        A start ceases to matter once its result is ready or past, and its unit is free again.
        """
        aged: list[Ages] = []
        for (name, unit), ages in zip(self.units.items(), all_ages, strict=True):
            over = unit.latency + 1 if unit.result == "exact" else unit.latency
            ages = [age + cycles for age in ages]
            relevant = [age for age in ages if age < over]
            if ages and not relevant and ages[0] < self.intervals[name]:
                relevant = ages[:1]
            aged.append(tuple(relevant))
        return tuple(aged)
