"""The machine on numbers, and the host that loads a job and collects its results."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ...diagnostics import plural
from ...isa import Entry, Image, Location, Status
from ...isa.microecc.alu import Alu
from ...isa.microecc.instructions import BANKS, Instruction, Opcode, Slot
from ...isa.microecc.memory import initial_slots
from ...isa.microecc.target import MicroeccTarget, slot_at
from ...isa.refusals import Fault
from ..fetching import Fetcher, still_running
from ..result import Result, status_name
from ..tracing import STEP, Event, Listener
from . import survey
from .blocks import Banks, bind, compile_block
from .sequencer import Sequencer

_HOT = 8
"""Visits after which generating code for an address is likely to pay."""
_JOBS_BEFORE_GMP = 16
"""GMP's integers save a third of a job's time, and importing them costs as much as several jobs."""


class _Stride(NamedTuple):
    """One instruction, perhaps with a block of generated code that leads up to it."""

    block: Callable[..., int | None] | None
    cycles: int
    address: int
    action: Callable[[], None]


class MicroeccCore(Sequencer):
    """Its slots may hold GMP's integers, but whatever it gives out is an `int`."""

    def __init__(self, image: Image[MicroeccTarget]) -> None:
        target = image.target
        super().__init__(target.program.return_levels, image.entries[0])
        self._image = image
        self._rom = Fetcher[Instruction](image)
        self._general = set(target.general_slots)
        self.banks: Banks = [[None] * target.data.slots for _ in BANKS]
        for slot, value in initial_slots(image).items():
            self.banks[slot.bank][slot.number] = value
        self._flag: int | None = None
        self._cycles = self._address = 0
        self._incoming: deque[int] = deque()
        self._outgoing: deque[int] = deque()
        self._surveyed: dict[Entry, int | None] = {}
        self._jobs = 0
        self._number: Callable[[int], int] = int
        self._reconfigure()

    def run(
        self,
        entry: Entry,
        inputs: Mapping[str, int],
        max_cycles: int,
        listener: Listener | None = None,
    ) -> Result:
        self._jobs += 1
        if self._jobs == _JOBS_BEFORE_GMP:
            self._switch_to_gmp()
        self._load(entry, inputs)
        try:
            if listener:
                self._trace(max_cycles, listener)
            self._execute(max_cycles)
            return self._collect(entry)
        except Fault as fault:
            origin = self._image.origins.get(self._address)
            return Result("error", {}, self._cycles, str(fault), self._address, origin)

    @property
    def cycle(self) -> int:
        """That in which the next instruction begins."""
        return self._cycles

    def peek(self, location: Location) -> int | None:
        return self._held(slot_at(location))

    def constant_cycles(self, entry: Entry) -> int | None:
        if entry not in self._surveyed:
            self._surveyed[entry] = survey.constant_cycles(self._image, entry)
        return self._surveyed[entry]

    def certain_error(self, entry: Entry) -> None:
        return None

    def clobbered(self, entry: Entry) -> list[Location]:
        return survey.clobbered(self._image, entry)

    def _held(self, slot: Slot) -> int | None:
        value = self.banks[slot.bank][slot.number]
        return None if value is None else int(value)

    def _switch_to_gmp(self) -> None:
        from gmpy2 import mpz  # pyright: ignore[reportAttributeAccessIssue]

        self._number = mpz
        self._reconfigure()

    def _load(self, entry: Entry, inputs: Mapping[str, int]) -> None:
        self.begin(entry)
        self._address, self._flag, self._cycles = entry.address, None, 0
        self._incoming.clear()
        self._outgoing.clear()
        for port in entry.inputs:
            value = self._image.encoded(port, inputs[port.name])
            if port.location:
                self.store(slot_at(port.location), value)
            else:
                self._incoming.append(value)

    def _execute(self, max_cycles: int) -> None:
        bank_a, bank_b = self.banks
        while not self.stopped:
            block, cycles, address, action = self._hot.get(self.pc) or self._visit(self.pc)
            if block and self._cycles + cycles > max_cycles:
                _, cycles, address, action = self._single(self.pc)
            elif block:
                try:
                    self._flag = block(bank_a, bank_b, self._flag)
                except (TypeError, Fault):
                    self._hot[self.pc] = self._single(self.pc)
                    continue
            self._address, self.pc = address, address + 1
            self._cycles += cycles
            if self._cycles > max_cycles:
                raise still_running(max_cycles)
            action()

    def _trace(self, max_cycles: int, listener: Listener) -> None:
        while not self.stopped:
            (_, cycles, address, action), began = self._single(self.pc), self._cycles
            self._address, self.pc, self._cycles = address, address + 1, began + cycles
            if self._cycles > max_cycles:
                raise still_running(max_cycles)
            action()
            listener(Event(STEP, began, address, self._effect(self._rom.fetch(address))))

    def _effect(self, instruction: Instruction) -> dict[str, int | None]:
        if slot := instruction.written:
            return {str(slot): self._held(slot)}
        if instruction.opcode is Opcode.OUT:
            return {"sent": self._outgoing[-1]}
        return {} if instruction.opcode.form.is_control else {"flag": self._flag}

    def _visit(self, address: int) -> _Stride:
        self._visits[address] += 1
        if self._visits[address] < _HOT:
            return self._single(address)
        block = compile_block(self._rom, address, self._alu)
        if block:
            last = self._single(block.end)
            self._hot[address] = last._replace(block=block.run, cycles=block.cycles + last.cycles)
        return self._hot.setdefault(address, self._single(address))

    def _single(self, address: int) -> _Stride:
        if address not in self._singles:
            if self._rom.is_code(address):  # otherwise blame the instruction that led here
                self._address = address
            instruction = self._rom.fetch(address)
            cycles = self._alu.cycles(instruction)
            self._singles[address] = _Stride(None, cycles, address, bind(instruction, self))
        return self._singles[address]

    def _reconfigure(self) -> None:
        self._alu = Alu(self._image.target, self._held, self._number)
        self._hot: dict[int, _Stride] = {}
        self._singles: dict[int, _Stride] = {}
        self._visits: Counter[int] = Counter()

    def _collect(self, entry: Entry) -> Result:
        code = self._result("the status", slot_at(entry.status)) if entry.status else Status.OK
        if (status := status_name(code)) != "ok":
            return Result(status, {}, self._cycles)
        declared = sum(port.location is None for port in entry.outputs)
        if len(self._outgoing) != declared:
            sent = plural(len(self._outgoing), "element")
            raise Fault(f"OUT sent {sent}, but the entry declares {declared} in its stream")
        outputs: dict[str, int] = {}
        for port in entry.outputs:
            if port.location:
                value = self._result(f"the output `{port.name}`", slot_at(port.location))
            else:
                value = self._outgoing.popleft()
            outputs[port.name] = self._image.encoded(port, value, -1)
        return Result("ok", outputs, self._cycles)

    def _result(self, what: str, slot: Slot) -> int:
        value = self._held(slot)
        if value is None:
            raise Fault(f"{what} in slot {slot} was never written")
        return value

    def load(self, slot: Slot) -> int:
        value = self.banks[slot.bank][slot.number]
        if value is None:
            raise Fault(f"read of slot {slot}, which was never written")
        return value

    def store(self, slot: Slot, value: int) -> None:
        self.banks[slot.bank][slot.number] = value
        if slot.number not in self._general:
            self._reconfigure()

    def compute(self, instruction: Instruction, a: int, b: int) -> int:
        return self._alu.operation(instruction)(a, b)

    def set_flag(self, value: int) -> None:
        self._flag = int(value)

    def branch(self, if_flag: bool, target: int) -> None:
        if self._flag is None:
            raise Fault("the jump tests the flag, which no CGT, CEQ or BIT has set")
        if self._flag == if_flag:
            self.pc = target

    def receive(self) -> int:
        if not self._incoming:
            raise Fault("IN finds the input stream empty: declare more with `.input NAME, stream`")
        return self._incoming.popleft()

    def send(self, value: int) -> None:
        self._outgoing.append(int(value))
