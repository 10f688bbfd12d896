"""What holds for every run of an entry, found from its words alone: its cycles, and what it writes.

The cycles come from `../surveying.py`. The paths here know the values that follow from constants,
such as a loop's counter, and treat all others as unknown.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from typing import NamedTuple

from ...graphs import reachable
from ...isa import Entry, Image, Location, SequentialTarget, Status
from ...isa.refusals import Fault
from ...isa.sequential.alu import Alu
from ...isa.sequential.instructions import Cell, Instruction, Slot
from ...isa.sequential.meaning import TAKEN
from ...isa.sequential.memory import initial_slots
from ...isa.sequential.target import slot_at
from ..fetching import Fetcher
from ..surveying import accepted_times
from .sequencer import Sequencer

_MOST_STEPS = 1_000_000


def clobbered(image: Image[SequentialTarget], entry: Entry) -> list[Location]:
    """The slots that a run may change."""
    target = image.target
    scratch = {Slot(bank, n) for bank in target.data.banks for n in target.areas.get("scratch", ())}
    return [target.location(slot) for slot in sorted(_written(Fetcher(image), entry) | scratch)]


def constant_cycles(image: Image[SequentialTarget], entry: Entry) -> int | None:
    """The cycles that every run takes unless it rejects, if that can be shown to be one number."""
    rom = Fetcher[Instruction](image)
    changing = _written(rom, entry) | {slot_at(p.location) for p in entry.inputs if p.location}
    known = {slot: value for slot, value in initial_slots(image).items() if slot not in changing}
    path = _Path(image, entry, rom, Alu(image.target, image.field, known.get))
    path.known.update(known)
    try:
        times = accepted_times(path)
    except Fault:
        return None
    return min(times) if times else None


def _written(rom: Fetcher[Instruction], entry: Entry) -> set[Slot]:
    """The slots that are written by any instruction which the entry can reach."""

    def successors(address: int) -> Iterator[int]:
        if instruction := rom.peek(address):
            destination = rom.target.destination(instruction, address)
            if destination is not None:
                yield destination
            if instruction.opcode.falls_through:
                yield address + 1

    written: set[Slot] = set()
    for address in reachable([entry.address], successors):
        if instruction := rom.peek(address):
            written.update(cell for cell in instruction.written if isinstance(cell, Slot))
    return written


class _Decoded(NamedTuple):
    """An instruction, with what the survey would otherwise work out at every visit."""

    address: int
    instruction: Instruction
    cycles: int
    reads: list[Cell | int]
    written: list[Cell]


class _Path(Sequencer):
    """An `ExecutionPath` of a sequential core. A cell that is missing from `known` is unknown."""

    def __init__(
        self, image: Image[SequentialTarget], entry: Entry, rom: Fetcher[Instruction], alu: Alu
    ) -> None:
        super().__init__(image, entry)
        self._target = image.target
        self._rom = rom
        self._alu = alu
        self._decoded: dict[int, _Decoded] = {}
        self.known: dict[Cell, int] = {}
        self.cycles = 0
        self.has_ended = False
        self._status = entry.status
        self._steps_left = iter(range(_MOST_STEPS))
        """The steps that may still be taken. Copies of the path share this one iterator."""

    @property
    def is_rejected(self) -> bool:
        if self._status is None:
            return False
        return self.known.get(slot_at(self._status)) == Status.REJECTED

    @property
    def place(self) -> Hashable:
        return self.pc, self.stack, self.timing

    @property
    def future(self) -> Hashable:
        return self.place, frozenset(self.known.items())

    def merge(self, other: _Path) -> None:
        self.known = dict(self.known.items() & other.known.items())

    def advance(self) -> list[_Path] | None:
        """Runs to the end of the basic block."""
        for _ in self._steps_left:
            decoded = self._decoded.get(self.pc) or self._decode(self.pc)
            opcode, cycles = decoded.instruction.opcode, decoded.cycles
            if self.has_units:
                _, cycles = self.issue(decoded.instruction, cycles)
            self.cycles += cycles
            unknown = [
                each for each in decoded.reads if not (each in self.known or isinstance(each, int))
            ]
            if unknown and opcode.meaning.is_conditional:
                return list(self._fork(decoded, unknown))
            is_computed = not unknown and not opcode.unit
            self._step(decoded, self._results(decoded) if is_computed else None)
            if opcode.control or self.stopped:
                return [self]
        return None

    def _decode(self, address: int) -> _Decoded:
        instruction = self._rom.fetch(address)
        reads = [instruction.operand(name) for name in instruction.opcode.exact.reads]
        cycles = self._alu.cycles(instruction)
        self._decoded[address] = _Decoded(address, instruction, cycles, reads, instruction.written)
        return self._decoded[address]

    def _results(self, decoded: _Decoded) -> dict[str, int]:
        """The results of an instruction whose operands are all known."""
        values = [each if isinstance(each, int) else self.known[each] for each in decoded.reads]
        meaning = decoded.instruction.opcode.exact
        results = meaning.function(self._alu.unit(decoded.instruction), *values)
        return dict(zip(meaning.results, results, strict=True))

    def _step(
        self, decoded: _Decoded, results: dict[str, int] | None, is_taken: int = True
    ) -> None:
        """Completes an instruction.

        Without `results`, all that it writes becomes unknown, and `is_taken` decides its branch.
        """
        address, instruction = decoded.address, decoded.instruction
        opcode = instruction.opcode
        for name, cell in zip(opcode.meaning.writes, decoded.written, strict=True):
            if results is None:
                self.known.pop(cell, None)
            else:
                self.known[cell] = results[name]
        if opcode.control and results:
            is_taken = results[TAKEN]
        if opcode.control and is_taken:
            self.cycles += opcode.taken_cycles
            self.let_pass(opcode.taken_cycles)
            self.proceed(address, opcode.control, self._target.destination(instruction, address))
        else:
            self.proceed(address, None, None)
        self.has_ended = self.stopped

    def _fork(self, decoded: _Decoded, unknown: Sequence[Cell | int]) -> Iterator[_Path]:
        """Yields the two paths after a branch on unknown operands.

        If the branch tests only a flag, each path learns the flag's value, since a later branch
        may test it again.
        """
        flag = self._lone_flag(unknown)
        for value in (0, 1):
            twin = copy(self)
            twin.known = dict(self.known)
            if flag:
                twin.known[flag] = value
                twin._step(decoded, twin._results(decoded))
            else:
                twin._step(decoded, None, is_taken=value)
            yield twin

    def _lone_flag(self, operands: Sequence[Cell | int]) -> str | None:
        """The name of the only operand, if that is a register of one bit."""
        first = operands[0]
        if len(operands) == 1 and isinstance(first, str) and self._target.registers.get(first) == 1:
            return first
        return None
