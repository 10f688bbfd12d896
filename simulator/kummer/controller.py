"""Runs the words without their data, and checks each against the machine's timing rules.

No jump depends on data or on the key's value, so one such run stands for every job. It takes an
image and an entry's address, and gives the *transfers*, which are the READs and WRITEs, with their
cycles. Once a loop has reached a steady state, its remaining rounds are counted and not run.

The *key* is the key register, of which CSWAP sees one bit at a time, from the top. A swap with the
mode `advance` goes on to the next bit, and the key is *done* when all its bits have gone by.
"""

from collections import deque
from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from ...diagnostics import plural
from ...isa import Image
from ...isa.kummer.instructions import KummerInstruction, Unit, UnitKind, UnitMode, execute
from ...isa.kummer.target import KummerTarget
from ...isa.refusals import Fault
from ..fetching import Endless, Fetcher, still_running

KEY_PADDING = 2
"""The number of zero bits that are appended to the key.

CSWAP looks at the current bit and the one before. After the key is done, both come to be 0.
"""


def key_shift(target: KummerTarget, advances: int) -> int:
    """The position of the current bit in the padded key, after so many advances."""
    return target.key.bits - 1 + KEY_PADDING - advances


class Transfer(NamedTuple):
    """A READ or a WRITE in a run."""

    cycle: int
    address: int
    unit: Unit
    places: tuple[int, ...]
    """The addresses in data memory."""
    modes: tuple[UnitMode, ...] | None
    """The modes of a READ. A WRITE has None."""
    advances: int
    """How many bits of the key have gone by."""


class RunSection(NamedTuple):
    """A stretch of a run, which happens `rounds` times in a row, `period` cycles apart.

    `transfers` and `steps` are those of the first round.
    """

    transfers: list[Transfer]
    steps: list[tuple[int, int]]
    """The cycle in which each instruction began, and its address."""
    rounds: int = 1
    period: int = 0
    bits: int = 0
    """How far a round advances the key."""


@dataclass(frozen=True)
class RunTiming:
    """What the controller does in a run, and in which cycle and at which address that ends."""

    sections: list[RunSection]
    cycles: int
    address: int
    fault: Fault | None
    """The rule that the instruction at `address` broke, or None if the run reached an END."""

    @property
    def error(self) -> str | None:
        return str(self.fault) if self.fault else None

    @cached_property
    def transfers(self) -> list[Transfer]:
        """The transfers of the whole run, with every round expanded."""
        expanded: list[Transfer] = []
        for section in self.sections:
            for round in range(section.rounds):
                delay, used_bits = round * section.period, round * section.bits
                expanded += [
                    Transfer(cycle + delay, address, unit, places, modes, advances + used_bits)
                    for cycle, address, unit, places, modes, advances in section.transfers
                ]
        return expanded

    @cached_property
    def steps(self) -> dict[int, int]:
        """The address of each instruction that has run, by the cycle in which it began."""
        addresses: dict[int, int] = {}
        for section in self.sections:
            for round in range(section.rounds):
                delay = round * section.period
                for cycle, address in section.steps:
                    addresses[cycle + delay] = address
        return addresses

    @property
    def written_places(self) -> list[int]:
        """The addresses in data memory that the run writes."""
        places: set[int] = set()
        for section in self.sections:
            for transfer in section.transfers:
                if transfer.modes is None:
                    places.update(transfer.places)
        return sorted(places)


def timing_of(
    image: Image[KummerTarget],
    address: int,
    max_cycles: int | None = None,
    skipped: Set[int] = frozenset(),
) -> RunTiming:
    """The timing of a run from `address`.

    For fault injection, an instruction that begins in one of the cycles `skipped` neither jumps,
    stops nor advances the key.
    """
    controller, error = _Controller(image, address), None
    try:
        controller.run(max_cycles, skipped)
    except Fault as fault:
        error = fault.with_traceback(None)
    sections = [*controller.sections, RunSection(controller.transfers, controller.steps)]
    return RunTiming(sections, controller.cycle, controller.address, error)


class _RoundEnd(NamedTuple):
    """The controller just after a jump back."""

    state: object
    """The state that the timing rules remember, relative to `cycle`."""
    cycle: int
    advances: int
    transfer_count: int
    step_count: int


def _longest_rule(target: KummerTarget) -> int:
    """The age, in cycles, of the oldest READ that any timing rule looks back at."""
    cycles, latencies = target.cycles, map(target.latency, UnitKind)
    thread = target.units.threads * cycles.mult_slot * cycles.mult_passes
    intervals = cycles.addsub_interval, cycles.cswap_interval, 2 * target.words_per_slot
    return max(thread, *intervals, *latencies)


class _Controller:
    """The `KummerActions` of a machine without data. A broken timing rule raises `Fault`."""

    def __init__(self, image: Image[KummerTarget], address: int) -> None:
        self.sections: list[RunSection] = []
        self.transfers: list[Transfer] = []
        """The transfers since the last of `sections` ended. `steps` covers the same stretch."""
        self.steps: list[tuple[int, int]] = []
        self.cycle = 0
        self.address = self._pc = address
        self._target = target = image.target
        self._rom = Fetcher[KummerInstruction](image)
        self._longest_rule = _longest_rule(target)
        self._advances = 0
        self._stopped = False
        self._jumps_taken: set[tuple[int, int]] = set()
        """Each jump taken so far, as its address and the key's advances at the time.

        If the same pair comes twice, the loop is endless.
        """
        self._reads: dict[Unit, dict[int, int]] = {unit: {} for unit in target.all_units}
        """The address of each READ to a unit, by its cycle."""
        self._in_flight: dict[Unit, deque[int]] = {unit: deque() for unit in target.all_units}
        """The cycles in which each unit's results are due, the earliest first."""
        self._due: dict[int, list[Unit]] = {}
        """The units that have a result due, by its cycle."""
        self._last_round: _RoundEnd | None = None

    def run(self, max_cycles: int | None, skipped: Set[int]) -> None:
        while not self._stopped:
            if self._rom.is_code(self._pc):  # otherwise blame the instruction that led here
                self.address = self._pc
            address = self._pc
            instruction = self._rom.fetch(address)
            self._pc += 1
            if self.cycle in skipped:
                self._skip(instruction)
            else:
                execute(instruction, self)
            end = self.cycle + self._target.duration(instruction)
            if self._due and (self._stopped or min(self._due) < end):
                raise self._lost_result(instruction)
            self.steps.append((self.cycle, self.address))
            self.cycle = end
            if max_cycles and end > max_cycles:
                raise still_running(max_cycles)
            if self._pc <= address and not skipped:
                self._end_round(max_cycles)

    def start(self, unit: Unit, modes: tuple[UnitMode, ...], addresses: tuple[int, ...]) -> None:
        if unit.kind is UnitKind.MULT:
            self._require_free_thread(unit)
        else:
            self._require_free_unit(unit)
        due = self.cycle + self._target.latency(unit.kind)
        self._reads[unit][self.cycle] = self.address
        self._in_flight[unit].append(due)
        self._due.setdefault(due, []).append(unit)
        self._record(unit, addresses, modes)

    def store(self, unit: Unit, addresses: tuple[int, ...]) -> None:
        if not self._in_flight[unit]:
            raise Fault(f"early write: in cycle {self.cycle:,}, no READ has started {unit}")
        if (due := self._in_flight[unit].popleft()) > self.cycle:
            early = plural(due - self.cycle, "cycle")
            raise Fault(f"early write: it comes {early} before {self._result_text(unit, due)}")
        self._due[due].remove(unit)
        if not self._due[due]:
            del self._due[due]
        self._record(unit, addresses, None)

    def advance_key(self) -> None:
        self._advances = min(self._advances + 1, self._target.key.bits + 1)

    def key_is_done(self) -> bool:
        return self._advances >= self._target.key.bits

    def jump(self, target: int) -> None:
        state = self.address, self._advances
        if state in self._jumps_taken:
            reason = "nothing leaves it" if self.key_is_done() else "it never advances the key"
            raise Endless(f"endless loop: {reason}")
        self._jumps_taken.add(state)
        self._pc = target

    def stop(self) -> None:
        self._stopped = True

    def _end_round(self, max_cycles: int | None) -> None:
        """Notes a jump back, and passes over the rounds that will only repeat this one.

        A round that ends in the state in which it began does so again until the key is done.
        """
        last, this = self._last_round, self._round_end()
        self._last_round = this
        if not last or last.state != this.state or last.advances == this.advances:
            return
        period, bits = this.cycle - last.cycle, this.advances - last.advances
        repeats = (self._target.key.bits - 1 - this.advances) // bits
        if max_cycles:
            repeats = min(repeats, (max_cycles - this.cycle) // period)
        repeats = max(0, repeats)

        transfers, steps = self.transfers, self.steps
        before = RunSection(transfers[: last.transfer_count], steps[: last.step_count])
        loop = RunSection(
            transfers[last.transfer_count :], steps[last.step_count :], 1 + repeats, period, bits
        )
        self.sections += [before, loop]
        self.transfers, self.steps, self._last_round = [], [], None
        self._advances += repeats * bits
        self._move_clock(repeats * period)

    def _round_end(self) -> _RoundEnd:
        now = self.cycle
        ages = [
            [(now - cycle, address) for cycle, address in self._recent_reads(unit)]
            for unit in self._reads
        ]
        waits = [[due - now for due in dues] for dues in self._in_flight.values()]
        state = self._pc, now % self._target.cycles.mult_slot, ages, waits
        return _RoundEnd(state, now, self._advances, len(self.transfers), len(self.steps))

    def _recent_reads(self, unit: Unit) -> list[tuple[int, int]]:
        """The cycle and the address of each READ to a unit that a rule may still look at."""
        oldest = self.cycle - self._longest_rule
        newest_first = reversed(self._reads[unit].items())
        return list(takewhile(lambda read: read[0] >= oldest, newest_first))[::-1]

    def _move_clock(self, cycles: int) -> None:
        """Moves the present, and all that the rules remember, so many cycles ahead."""
        for unit in self._target.all_units:
            recent = self._recent_reads(unit)
            self._reads[unit] = {cycle + cycles: address for cycle, address in recent}
            self._in_flight[unit] = deque(due + cycles for due in self._in_flight[unit])
        self._due = {due + cycles: units for due, units in self._due.items()}
        self.cycle += cycles

    def _skip(self, instruction: KummerInstruction) -> None:
        """Skips an instruction. A READ or a WRITE still counts for the timing rules."""
        advances = self._advances
        if instruction.form.unit:
            execute(instruction, self)
        self._advances = advances
        self._jumps_taken.clear()

    def _record(
        self, unit: Unit, places: tuple[int, ...], modes: tuple[UnitMode, ...] | None
    ) -> None:
        self.transfers.append(
            Transfer(self.cycle, self.address, unit, places, modes, self._advances)
        )

    def _require_free_thread(self, unit: Unit) -> None:
        cycles, now = self._target.cycles, self.cycle
        if now % cycles.mult_slot:
            raise Fault(
                f"read off the grid: {unit} starts only in multiples of {cycles.mult_slot}, "
                f"and this is cycle {now:,}"
            )
        one_pass = self._target.units.threads * cycles.mult_slot  # a turn for every thread
        for age in range(one_pass, one_pass * cycles.mult_passes, one_pass):
            if (address := self._reads[unit].get(now - age)) is not None:
                raise Fault(
                    f"busy thread: in cycle {now:,}, the thread of {unit} whose turn it is still "
                    f"works on the READ at address {address}, {plural(age, 'cycle')} earlier"
                )

    def _require_free_unit(self, unit: Unit) -> None:
        cycles, last = self._target.cycles, next(reversed(self._reads[unit]), None)
        interval = cycles.addsub_interval
        if unit.kind is UnitKind.CSWAP:
            interval = max(cycles.cswap_interval, 2 * self._target.words_per_slot)
        if last is not None and (age := self.cycle - last) < interval:
            raise Fault(
                f"busy unit: {unit} takes a READ every {interval} cycles at most, and the one at "
                f"address {self._reads[unit][last]} began {plural(age, 'cycle')} earlier"
            )

    def _lost_result(self, instruction: KummerInstruction) -> Fault:
        due = min(self._due)
        doing = "ends the run first" if self._stopped else "holds the bus then"
        result = self._result_text(self._due[due][0], due)
        return Fault(
            f"lost result: no WRITE takes {result}; this {instruction.form.opcode.name} {doing}"
        )

    def _result_text(self, unit: Unit, due: int) -> str:
        address = self._reads[unit][due - self._target.latency(unit.kind)]
        return f"{unit}'s result in cycle {due:,}, from the READ at address {address}"
