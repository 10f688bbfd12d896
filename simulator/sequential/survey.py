"""What holds for every run of an entry, found from its words alone."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from copy import copy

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
        return min(accepted_times(path) or (), default=None)
    except Fault:
        return None


def _written(rom: Fetcher[Instruction], entry: Entry) -> set[Slot]:
    written: set[Slot] = set()
    seen: set[int] = set()
    pending = [entry.address]
    while pending:
        address = pending.pop()
        if address in seen or not (instruction := rom.peek(address)):
            continue
        seen.add(address)
        written.update(cell for cell in instruction.written if isinstance(cell, Slot))
        if (destination := rom.target.destination(instruction, address)) is not None:
            pending.append(destination)
        if instruction.opcode.falls_through:
            pending.append(address + 1)
    return written


class _Path(Sequencer):
    """The machine on values that may be unknown. Those are missing from `known`."""

    def __init__(
        self, image: Image[SequentialTarget], entry: Entry, rom: Fetcher[Instruction], alu: Alu
    ) -> None:
        super().__init__(image, entry)
        self._target = image.target
        self._rom = rom
        self._alu = alu
        self._prepared: dict[int, tuple[Instruction, int, list[Cell | int], list[Cell]]] = {}
        self.known: dict[Cell, int] = {}
        self.cycles = 0
        self.has_ended = False
        self._status = entry.status
        self._steps_left = iter(range(_MOST_STEPS))
        """The steps that this path and all its copies may still take."""

    @property
    def is_rejected(self) -> bool:
        status = self._status and self.known.get(slot_at(self._status))
        return status == Status.REJECTED

    @property
    def place(self) -> Hashable:
        return self.pc, self.stack, self.timing

    @property
    def future(self) -> Hashable:
        return self.place, frozenset(self.known.items())

    def merge(self, other: _Path) -> None:
        self.known = dict(self.known.items() & other.known.items())

    def advance(self) -> list[_Path] | None:
        """To where the next control instruction leads."""
        for _ in self._steps_left:
            address = self.pc
            instruction, cycles, reads, _ = self._prepare(address)
            if self.has_units:
                _, cycles = self.issue(instruction, cycles)
            self.cycles += cycles
            unknown = [each for each in reads if not (each in self.known or isinstance(each, int))]
            if unknown and instruction.opcode.meaning.is_conditional:
                return list(self._fork(address, unknown))
            is_followed = not unknown and not instruction.opcode.unit
            self._step(address, self._results(address) if is_followed else None)
            if instruction.opcode.control or self.stopped:
                return [self]
        return None

    def _prepare(self, address: int) -> tuple[Instruction, int, list[Cell | int], list[Cell]]:
        if address not in self._prepared:
            instruction = self._rom.fetch(address)
            reads = [instruction.operand(name) for name in instruction.opcode.exact.reads]
            cycles = self._alu.cycles(instruction)
            self._prepared[address] = instruction, cycles, reads, instruction.written
        return self._prepared[address]

    def _results(self, address: int) -> dict[str, int]:
        instruction, _, reads, _ = self._prepare(address)
        values = [each if isinstance(each, int) else self.known[each] for each in reads]
        meaning = instruction.opcode.exact
        results = meaning.function(self._alu.unit(instruction), *values)
        return dict(zip(meaning.results, results, strict=True))

    def _step(self, address: int, results: dict[str, int] | None, is_taken: int = True) -> None:
        """Without `results`, all that the instruction writes becomes unknown."""
        instruction, _, _, written = self._prepare(address)
        opcode = instruction.opcode
        for name, cell in zip(opcode.meaning.writes, written, strict=True):
            if results is None:
                self.known.pop(cell, None)
            else:
                self.known[cell] = results[name]
        if opcode.control and (results[TAKEN] if results else is_taken):
            self.cycles += opcode.taken_cycles
            self.let_pass(opcode.taken_cycles)
            self.proceed(address, opcode.control, self._target.destination(instruction, address))
        else:
            self.proceed(address, None, None)
        self.has_ended = self.stopped

    def _fork(self, address: int, unknown: Sequence[Cell | int]) -> Iterator[_Path]:
        """A branch on one flag shows what that holds, which a later branch may test again."""
        flag = unknown[0]
        is_flag = (
            len(unknown) == 1 and isinstance(flag, str) and self._target.registers.get(flag) == 1
        )
        for value in (0, 1):
            twin = copy(self)
            twin.known = dict(self.known)
            if is_flag and isinstance(flag, str):
                twin.known[flag] = value
                twin._step(address, twin._results(address))
            else:
                twin._step(address, None, is_taken=value)
            yield twin
