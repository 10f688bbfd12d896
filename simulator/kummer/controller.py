"""Runs the words without their data, and holds each instruction to the machine's timing rules.

No jump depends on data or on the key's value, so one such run stands for every job.
"""

from collections import deque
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
"""The zeros that follow the key: once it is done, they are its previous and its current bit."""


def key_shift(target: KummerTarget, advances: int) -> int:
    """The place of the current bit in the padded key."""
    return target.key.bits - 1 + KEY_PADDING - advances


class Transfer(NamedTuple):
    """A READ, which has `modes`, or a WRITE."""

    cycle: int
    address: int
    unit: Unit
    places: tuple[int, ...]
    modes: tuple[UnitMode, ...] | None
    advances: int
    """How many bits of the key have gone by."""


class RunSection(NamedTuple):
    """A part of a run, which may be the first of several equal rounds of a loop."""

    transfers: list[Transfer]
    steps: list[tuple[int, int]]
    """The cycle in which each instruction began, and its address."""
    rounds: int = 1
    period: int = 0
    bits: int = 0
    """How far a round advances the key."""


@dataclass(frozen=True)
class RunTiming:
    sections: list[RunSection]
    cycles: int
    address: int
    fault: Fault | None
    """The rule that the instruction at `address` broke, if it was no END."""

    @property
    def error(self) -> str | None:
        return self.fault and str(self.fault)

    @cached_property
    def transfers(self) -> list[Transfer]:
        """The transfers of the whole run, with every round spelled out."""
        return [
            Transfer(cycle + n * period, address, unit, places, modes, advances + n * bits)
            for transfers, _, rounds, period, bits in self.sections
            for n in range(rounds)
            for cycle, address, unit, places, modes, advances in transfers
        ]

    @cached_property
    def steps(self) -> dict[int, int]:
        """The address of each instruction that has run, by the cycle in which it began."""
        return {
            cycle + n * section.period: address
            for section in self.sections
            for n in range(section.rounds)
            for cycle, address in section.steps
        }

    @property
    def written_places(self) -> list[int]:
        transfers = (transfer for section in self.sections for transfer in section.transfers)
        return sorted({place for t in transfers if t.modes is None for place in t.places})


def timing_of(
    image: Image[KummerTarget],
    address: int,
    max_cycles: int | None = None,
    skipped: int | None = None,
) -> RunTiming:
    """The instruction that begins in the cycle `skipped` neither jumps, stops nor advances."""
    controller, error = _Controller(image, address), None
    try:
        controller.run(max_cycles, skipped)
    except Fault as fault:
        error = fault.with_traceback(None)
    sections = [*controller.sections, RunSection(controller.transfers, controller.steps)]
    return RunTiming(sections, controller.cycle, controller.address, error)


class _Round(NamedTuple):
    """How one ended: all that the rules remember, and how far the run had come."""

    state: object
    cycle: int
    advances: int
    transfers: int
    steps: int


def _longest_rule(target: KummerTarget) -> int:
    """No rule looks back at a READ that is more cycles old."""
    cycles, latencies = target.cycles, map(target.latency, UnitKind)
    thread = target.units.threads * cycles.mult_slot * cycles.mult_passes
    rests = cycles.addsub_interval, cycles.cswap_interval, 2 * target.words_per_slot
    return max(thread, *rests, *latencies)


class _Controller:
    def __init__(self, image: Image[KummerTarget], address: int) -> None:
        self.sections: list[RunSection] = []
        self.transfers: list[Transfer] = []
        """These and the steps belong to the section that has not ended yet."""
        self.steps: list[tuple[int, int]] = []
        self.cycle = 0
        self.address = self._pc = address
        self._target = target = image.target
        self._rom = Fetcher[KummerInstruction](image)
        self._advances = 0
        self._stopped = False
        self._jumps_taken: set[tuple[int, int]] = set()
        self._reads: dict[Unit, dict[int, int]] = {unit: {} for unit in target.all_units}
        """The address of each READ to a unit, by its cycle."""
        self._in_flight: dict[Unit, deque[int]] = {unit: deque() for unit in target.all_units}
        self._due: dict[int, list[Unit]] = {}
        self._last_round: _Round | None = None

    def run(self, max_cycles: int | None, skipped: int | None) -> None:
        while not self._stopped:
            if self._rom.is_code(self._pc):  # otherwise blame the instruction that led here
                self.address = self._pc
            instruction = self._rom.fetch(address := self._pc)
            self._pc += 1
            if self.cycle == skipped:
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
            if self._pc <= address and skipped is None:
                self._repeat_round(max_cycles)

    def start(self, unit: Unit, modes: tuple[UnitMode, ...], addresses: tuple[int, ...]) -> None:
        if unit.kind is UnitKind.MULT:
            self._require_free_thread(unit)
        else:
            self._require_rested(unit)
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
            raise Fault(f"early write: it comes {early} before {self._result(unit, due)}")
        self._due[due].remove(unit)
        if not self._due[due]:
            del self._due[due]
        self._record(unit, addresses, None)

    def advance_key(self) -> None:
        self._advances = min(self._advances + 1, self._target.key.bits + 1)

    def key_is_done(self) -> bool:
        return self._advances >= self._target.key.bits

    def jump(self, target: int) -> None:
        if (state := (self.address, self._advances)) in self._jumps_taken:
            reason = "nothing leaves it" if self.key_is_done() else "it never advances the key"
            raise Endless(f"endless loop: {reason}")
        self._jumps_taken.add(state)
        self._pc = target

    def stop(self) -> None:
        self._stopped = True

    def _repeat_round(self, max_cycles: int | None) -> None:
        """After a jump back. A round that ends as it began will do so until the key is done."""
        now, last, memory = self.cycle, self._last_round, _longest_rule(self._target)
        recent = {
            unit: [*takewhile(lambda read: read[0] >= now - memory, reversed(reads.items()))][::-1]
            for unit, reads in self._reads.items()
        }
        ages = [[(now - cycle, at) for cycle, at in reads] for reads in recent.values()]
        waits = [[due - now for due in dues] for dues in self._in_flight.values()]
        state = self._pc, now % self._target.cycles.mult_slot, ages, waits
        self._last_round = _Round(state, now, self._advances, len(self.transfers), len(self.steps))
        if not last or last.state != state or not (bits := self._advances - last.advances):
            return
        period, rounds = now - last.cycle, (self._target.key.bits - 1 - self._advances) // bits
        rounds = max(0, min(rounds, (max_cycles - now) // period if max_cycles else rounds))
        transfers, steps = self.transfers, self.steps
        self.sections += [
            RunSection(transfers[: last.transfers], steps[: last.steps]),
            RunSection(transfers[last.transfers :], steps[last.steps :], 1 + rounds, period, bits),
        ]
        self.transfers, self.steps = [], []
        shift, self._last_round = rounds * period, None
        self.cycle, self._advances = now + shift, self._advances + rounds * bits
        self._due = {due + shift: units for due, units in self._due.items()}
        for unit, reads in recent.items():
            self._reads[unit] = {cycle + shift: address for cycle, address in reads}
            self._in_flight[unit] = deque(due + shift for due in self._in_flight[unit])

    def _skip(self, instruction: KummerInstruction) -> None:
        """Its unit keeps to its times."""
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
        ring = self._target.units.threads * cycles.mult_slot
        for age in range(ring, ring * cycles.mult_passes, ring):
            if (address := self._reads[unit].get(now - age)) is not None:
                raise Fault(
                    f"busy thread: in cycle {now:,}, the thread of {unit} whose turn it is still "
                    f"works on the READ at address {address}, {plural(age, 'cycle')} earlier"
                )

    def _require_rested(self, unit: Unit) -> None:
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
        result = self._result(self._due[due][0], due)
        return Fault(
            f"lost result: no WRITE takes {result}; this {instruction.form.opcode.name} {doing}"
        )

    def _result(self, unit: Unit, due: int) -> str:
        address = self._reads[unit][due - self._target.latency(unit.kind)]
        return f"{unit}'s result in cycle {due:,}, from the READ at address {address}"
