"""What holds for every run of an entry, found from its words alone."""

from __future__ import annotations

import heapq
from copy import copy

from ...isa import Entry, Image, Location, Status
from ...isa.microecc.alu import Alu
from ...isa.microecc.instructions import BANKS, Form, Instruction, Opcode, Slot, execute
from ...isa.microecc.memory import initial_slots
from ...isa.microecc.target import MicroeccTarget, slot_at
from ...isa.refusals import Fault
from ..fetching import Fetcher
from .sequencer import Sequencer

_MOST_STEPS = 1_000_000


def clobbered(image: Image[MicroeccTarget], entry: Entry) -> list[Location]:
    """The slots that a run may change."""
    target = image.target
    scratch = {Slot(bank, n) for bank in range(len(BANKS)) for n in target.areas["scratch"]}
    return [target.location(slot) for slot in sorted(_written(Fetcher(image), entry) | scratch)]


def constant_cycles(image: Image[MicroeccTarget], entry: Entry) -> int | None:
    """The cycles that every run takes unless it rejects, if that can be shown to be one number.

    The program runs on unknown inputs. A jump on an unknown flag goes both ways, and paths that
    reach one place in the same cycle are merged, so a balanced ladder stays a single path.
    """
    rom = Fetcher(image)
    changing = _written(rom, entry) | {slot_at(p.location) for p in entry.inputs if p.location}
    known = {slot: value for slot, value in initial_slots(image).items() if slot not in changing}
    try:
        return _explore(rom, _Path(Alu(image.target, known.get), rom, entry, dict(known)), entry)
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
        if instruction.written:
            written.add(instruction.written)
        if instruction.opcode.form is Form.JUMP:
            pending.append(instruction.target)
        if instruction.opcode not in (Opcode.JMP, Opcode.RET, Opcode.END):
            pending.append(address + 1)
    return written


class _Path(Sequencer):
    """The machine on values that may be unknown (None)."""

    def __init__(
        self, alu: Alu, rom: Fetcher[Instruction], entry: Entry, known: dict[Slot, int]
    ) -> None:
        super().__init__(rom.target.program.return_levels, entry)
        self.alu = alu
        self.known = known
        self.flag: int | None = None
        self.cycles = 0
        self.twin: _Path | None = None

    def load(self, slot: Slot) -> int | None:
        return self.known.get(slot)

    def store(self, slot: Slot, value: int | None) -> None:
        if value is None:
            self.known.pop(slot, None)
        else:
            self.known[slot] = value

    def compute(self, instruction: Instruction, a: int | None, b: int | None) -> int | None:
        return None if a is None or b is None else self.alu.operation(instruction)(a, b)

    def set_flag(self, value: int | None) -> None:
        self.flag = value

    def receive(self) -> None:
        return None

    def send(self, value: int | None) -> None:
        pass

    def branch(self, if_flag: bool, target: int) -> None:
        if self.flag is None:
            twin = copy(self)
            twin.known, twin.flag, twin.pc = dict(self.known), if_flag, target
            self.twin, self.flag = twin, not if_flag
        elif self.flag == if_flag:
            self.pc = target

    def merge(self, other: _Path) -> None:
        self.known = dict(self.known.items() & other.known.items())
        self.flag = self.flag if self.flag == other.flag else None


def _explore(rom: Fetcher[Instruction], first: _Path, entry: Entry) -> int | None:
    waiting = {(0, first.pc, first.stack): first}
    order = list(waiting)
    forked_at: dict[int, int] = {}
    totals: set[int] = set()
    steps = 0
    while order and steps < _MOST_STEPS and len(totals) < 2:
        path = waiting.pop(heapq.heappop(order))
        steps += _run_to_control(path, rom)
        if path.stopped:
            if not entry.status or path.load(slot_at(entry.status)) != Status.REJECTED:
                totals.add(path.cycles)
            continue
        twin, path.twin = path.twin, None
        if twin:
            state = hash((path.pc, path.stack, frozenset(path.known.items())))
            if forked_at.setdefault(state, path.cycles) != path.cycles:
                return None  # the same future, begun at two different times
        for successor in (path, twin) if twin else (path,):
            key = (successor.cycles, successor.pc, successor.stack)
            if key in waiting:
                waiting[key].merge(successor)
            else:
                waiting[key] = successor
                heapq.heappush(order, key)
    return totals.pop() if len(totals) == 1 and not order else None


def _run_to_control(path: _Path, rom: Fetcher[Instruction]) -> int:
    start = path.pc
    while True:
        address = path.pc
        instruction = rom.fetch(address)
        path.pc += 1
        path.cycles += path.alu.cycles(instruction)
        execute(instruction, path)
        if instruction.opcode.form.is_control:
            return address + 1 - start
