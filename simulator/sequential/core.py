"""The machine on numbers, and the host that loads a job and collects its results."""

from collections import Counter, deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from ...diagnostics import plural
from ...isa import Entry, Image, Location, SequentialTarget, Status
from ...isa.refusals import Fault
from ...isa.sequential.alu import Alu, Unit
from ...isa.sequential.instructions import Cell, Instruction, Slot
from ...isa.sequential.meaning import LEGAL, RECEIVED, SENT, TAKEN, Control
from ...isa.sequential.memory import initial_slots
from ...isa.sequential.target import slot_at
from ..fetching import Fetcher, still_running
from ..result import Result, status_name
from ..tracing import Executed, Listener
from . import survey
from .blocks import Cells, compile_block
from .sequencer import Sequencer

_HOT = 8
"""Visits after which generating code for an address is likely to pay."""
_JOBS_BEFORE_GMP = 16
"""GMP's integers save a third of a job's time, and importing them costs as much as several jobs."""


class _Stride(NamedTuple):
    """One instruction, or a basic block that ends with it."""

    run: Callable[[Cells], int] | None
    """Does the work, if there is any, and says whether the `control` takes effect."""
    cycles: int
    address: int
    control: Control | None
    destination: int | None
    taken_cycles: int


class SequentialCore(Sequencer):
    """A described core. Its cells may hold GMP's integers, but all it gives out is an `int`."""

    def __init__(self, image: Image[SequentialTarget]) -> None:
        super().__init__(image, image.entries[0])
        target = image.target
        self._image = image
        self._rom = Fetcher[Instruction](image)
        cells = dict.fromkeys([*target.memory_slots, *target.fixed_values, *target.registers])
        self._index: dict[Cell, int] = {cell: place for place, cell in enumerate(cells)}
        initial: Mapping[Cell, int] = {**initial_slots(image)}
        self._cells: Cells = [initial.get(cell) for cell in cells]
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
        """The cycle in which the next instruction begins."""
        return self._cycles

    def peek(self, location: Location) -> int | None:
        return self.held(slot_at(location))

    def constant_cycles(self, entry: Entry) -> int | None:
        if entry not in self._surveyed:
            self._surveyed[entry] = survey.constant_cycles(self._image, entry)
        return self._surveyed[entry]

    def certain_error(self, entry: Entry) -> None:
        return None

    def clobbered(self, entry: Entry) -> list[Location]:
        return survey.clobbered(self._image, entry)

    def held(self, cell: Cell) -> int | None:
        value = self._cells[self._index[cell]]
        return None if value is None else int(value)

    def store(self, cell: Cell, value: int | None) -> None:
        self._cells[self._index[cell]] = value
        if isinstance(cell, Slot) and cell.number in self._image.target.alu_numbers:
            self._reconfigure()

    def _switch_to_gmp(self) -> None:
        from gmpy2 import mpz  # pyright: ignore[reportAttributeAccessIssue]

        self._number = mpz
        self._reconfigure()

    def _load(self, entry: Entry, inputs: Mapping[str, int]) -> None:
        self.begin(entry)
        self._address, self._cycles = entry.address, 0
        for name in self._image.target.registers:
            self.store(name, None)
        self._incoming.clear()
        self._outgoing.clear()
        for port in entry.inputs:
            value = self._image.encoded(port, inputs[port.name])
            if port.location:
                self.store(slot_at(port.location), value)
            else:
                self._incoming.append(value)

    def _execute(self, max_cycles: int) -> None:
        self._run_blocks(max_cycles)
        while not self.stopped:
            self._take_step(max_cycles)

    def _run_blocks(self, limit: int) -> None:
        """Runs until the program stops, or until the next block might end after that cycle."""
        cells = self._cells
        while not self.stopped:
            stride = self._hot.get(self.pc) or self._visit(self.pc)
            if self._cycles + (stride or self._single(self.pc)).cycles >= limit:
                return
            if stride is None:
                self._take_step(None)
                continue
            run, cycles, address, control, destination, taken_cycles = stride
            try:
                is_taken = run(cells) if run else True
            except Fault:
                del self._hot[self.pc]
                self._visits[self.pc] = 0
                self._take_step(None)
                continue
            self._address = address
            self._cycles += cycles + taken_cycles if is_taken else cycles
            self.proceed(address, control if is_taken else None, destination)

    def _take_step(self, max_cycles: int | None) -> None:
        run, cycles, address, control, destination, taken_cycles = self._single(self.pc)
        self._address = address
        self._cycles += cycles
        if max_cycles is not None and self._cycles > max_cycles:
            raise still_running(max_cycles)
        is_taken = run(self._cells) if run else True
        if is_taken:
            self._cycles += taken_cycles
        self.proceed(address, control if is_taken else None, destination)

    def _trace(self, max_cycles: int, listener: Listener) -> None:
        while not self.stopped:
            began, address = self._cycles, self.pc
            self._take_step(max_cycles)
            instruction = self._rom.fetch(address)
            effect = {str(cell): self.held(cell) for cell in instruction.written}
            if SENT in instruction.opcode.meaning.results:
                effect["sent"] = self._outgoing[-1]
            listener(Executed(began, address, effect))

    def _visit(self, address: int) -> _Stride | None:
        """The block that begins there, once it is hot."""
        self._visits[address] += 1
        if self._visits[address] != _HOT:
            return None
        block = compile_block(self._rom, address, self._alu, self._index)
        if block is None:
            return None
        last = self._single(block.last)
        run = block.run if last.run or block.last > address else None
        self._hot[address] = last._replace(run=run, cycles=block.cycles)
        return self._hot[address]

    def _single(self, address: int) -> _Stride:
        if address not in self._singles:
            instruction = self._fetch(address)
            opcode = instruction.opcode
            run = partial(self._carry_out, instruction, self._alu.unit(instruction))
            only_steers = opcode.exact.results.keys() == {TAKEN} and not opcode.exact.is_conditional
            self._singles[address] = _Stride(
                None if only_steers else run,
                self._alu.cycles(instruction),
                address,
                opcode.control,
                self._image.target.destination(instruction, address),
                opcode.taken_cycles,
            )
        return self._singles[address]

    def _fetch(self, address: int) -> Instruction:
        if self._rom.is_code(address):  # otherwise blame the instruction that led here
            self._address = address
            illegal_cycles = self._image.target.cycles.get("illegal")
            if isinstance(illegal_cycles, int) and not self._rom.peek(address):
                self._cycles += illegal_cycles
        return self._rom.fetch(address)

    def _carry_out(self, instruction: Instruction, unit: Unit, _: Cells) -> int:
        meaning = instruction.opcode.exact
        values = [self._operand(instruction, name) for name in meaning.reads]
        results = dict(zip(meaning.results, meaning.function(unit, *values), strict=True))
        if not results.get(LEGAL, True):
            required = self._image.target.instructions[instruction.opcode.name].requires
            raise Fault(f"{instruction.opcode.name} requires {required}")
        for name, cell in zip(instruction.opcode.meaning.writes, instruction.written, strict=True):
            self.store(cell, results[name])
        if SENT in results:
            self._outgoing.append(int(results[SENT]))
        return results.get(TAKEN, True)

    def _operand(self, instruction: Instruction, name: str) -> int:
        if name == RECEIVED:
            if not self._incoming:
                hint = "declare more with `.input NAME, stream`"
                raise Fault(f"{instruction.opcode.name} finds the input stream empty: {hint}")
            return self._incoming.popleft()
        operand = instruction.operand(name)
        if isinstance(operand, int):
            return operand
        if (value := self._cells[self._index[operand]]) is not None:
            return value
        if isinstance(operand, Slot):
            raise Fault(f"read of slot {operand}, which was never written")
        raise Fault(f"{instruction.opcode.name} reads `{operand}`, which no instruction has set")

    def _reconfigure(self) -> None:
        self._alu = Alu(self._image.target, self._image.field, self.held, self._number)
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
            raise Fault(f"the run sent {sent}, but the entry declares {declared} in its stream")
        outputs: dict[str, int] = {}
        for port in entry.outputs:
            if port.location:
                value = self._result(f"the output `{port.name}`", slot_at(port.location))
            else:
                value = self._outgoing.popleft()
            outputs[port.name] = self._image.encoded(port, value, -1)
        return Result("ok", outputs, self._cycles)

    def _result(self, what: str, slot: Slot) -> int:
        value = self.held(slot)
        if value is None:
            raise Fault(f"{what} in slot {slot} was never written")
        return value
