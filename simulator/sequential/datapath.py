"""A sequential core's slots, registers and ALU, and the host that loads and reads them."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Mapping

from ...diagnostics import plural
from ...isa import Entry, Image, Location, Port, SequentialTarget, Status
from ...isa.refusals import Fault
from ...isa.sequential.alu import Alu, ModularAlu
from ...isa.sequential.instructions import Cell, Instruction, Slot
from ...isa.sequential.meaning import LEGAL, RECEIVED, SENT, TAKEN
from ...isa.sequential.memory import initial_slots
from ...isa.sequential.pipeline import Action, cell_of
from ...isa.sequential.target import slot_at
from ..result import Result, status_name
from ..tracing import Listener
from .blocks import Cells

_JOBS_BEFORE_GMP = 16
"""GMP's integers save a third of a job's time, and importing them costs as much as several jobs."""


class SequentialDatapath(ABC):
    """A core without its control, which a subclass adds.

    The cells may hold GMP's integers, but the public methods give out only `int`.
    """

    def __init__(self, image: Image[SequentialTarget]) -> None:
        target = image.target
        self._image = image
        cells = dict.fromkeys([*target.memory_slots, *target.fixed_values, *target.register_bits])
        self._index: dict[Cell, int] = {cell: place for place, cell in enumerate(cells)}
        initial: dict[Cell, int] = {**initial_slots(image)}
        initial |= {cell_of(name, 0): 0 for name in target.units}  # as after a reset
        self._cells: Cells = [initial.get(cell) for cell in cells]
        self._cycles = 0
        self._address = 0
        """The address of the instruction that a fault is blamed on."""
        self._incoming: deque[int] = deque()
        self._outgoing: deque[int] = deque()
        self._jobs = 0
        self._number: Callable[[int], int] = int
        """The type of the integers that the ALU computes with: `int` at first, and later GMP's."""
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

    @abstractmethod
    def _begin(self, entry: Entry) -> None:
        """Sets the control to the entry's first word."""

    @abstractmethod
    def _execute(self, max_cycles: int) -> None:
        """Runs to the end."""

    @abstractmethod
    def _trace(self, max_cycles: int, listener: Listener) -> None:
        """Runs to the end, and tells the listener of each word."""

    @property
    def cycle(self) -> int:
        """The cycle in which the next instruction begins."""
        return self._cycles

    def peek(self, location: Location) -> int | None:
        return self.held(slot_at(location))

    def held(self, cell: Cell) -> int | None:
        """The value of a cell, or None if it was never written."""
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

    def _reconfigure(self) -> None:
        """Sets up the ALU from the slots that configure it, such as the modulus."""
        self._alu = Alu(self._image.target, self._image.field, self.held, self._number)

    def _load(self, entry: Entry, inputs: Mapping[str, int]) -> None:
        self._begin(entry)
        self._address, self._cycles = entry.address, 0
        for name in self._image.target.registers:
            self.store(name, None)
        self._incoming.clear()
        self._outgoing.clear()
        for port in entry.inputs:
            self._load_port(port, self._image.encoded(port, inputs[port.name]))

    def _load_port(self, port: Port, value: int) -> None:
        if port.location:
            self.store(slot_at(port.location), value)
        else:
            self._incoming.append(value)

    def _carry_out(self, instruction: Instruction, unit: ModularAlu, _: Cells) -> int:
        """Interprets one instruction, and returns whether its branch is taken.

        The unused parameter lets it stand in for a compiled block.
        """
        meaning = instruction.opcode.exact
        values = [self._operand(instruction, name) for name in meaning.reads]
        results = dict(zip(meaning.results, meaning.function(unit, *values), strict=True))
        if not results.get(LEGAL, True):
            required = self._image.target.instructions[instruction.opcode.name].requires
            raise Fault(f"{instruction.opcode.name} requires {required}")
        if isinstance(instruction, Action):
            for older, newer in instruction.shifts:
                self.store(older, self._cells[self._index[newer]])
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

    def _collect(self, entry: Entry) -> Result:
        """Reads the status and the outputs, as the host does after a run."""
        code = (
            self._written_value("the status", slot_at(entry.status)) if entry.status else Status.OK
        )
        if (status := status_name(code)) != "ok":
            return Result(status, {}, self._cycles)
        declared = sum(1 for port in entry.outputs if port.location is None)
        if len(self._outgoing) != declared:
            sent = plural(len(self._outgoing), "element")
            raise Fault(f"the run sent {sent}, but the entry declares {declared} in its stream")
        outputs: dict[str, int] = {}
        for port in entry.outputs:
            if port.location:
                value = self._written_value(f"the output `{port.name}`", slot_at(port.location))
            else:
                value = self._outgoing.popleft()
            outputs[port.name] = self._image.encoded(port, value, -1)
        return Result("ok", outputs, self._cycles)

    def _written_value(self, what: str, slot: Slot) -> int:
        value = self.held(slot)
        if value is None:
            raise Fault(f"{what} in slot {slot} was never written")
        return value
