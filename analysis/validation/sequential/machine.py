"""A described core with its own sequencer, on terms."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ....isa import Entry, Image, Port, SequentialTarget
from ....isa.refusals import Fault
from ....isa.sequential.instructions import Instruction, Slot
from ....isa.sequential.meaning import RECEIVED, SENT, TAKEN, Control
from ....isa.sequential.pipeline import PipelineState
from ....isa.sequential.target import slot_at
from ....simulator.fetching import Fetcher
from ....simulator.sequential.sequencer import Sequencer
from ...symbolic.prover import Prover
from ...symbolic.terms import Condition, Value
from ..machine import Cell, SymbolicState
from .datapath import DatapathMachine


class _Control(NamedTuple):
    """The `control` of a state. `received` and `sent` count the elements of the two streams."""

    pc: int
    stack: tuple[int, ...]
    timing: PipelineState
    received: int = 0
    sent: int = 0


def _stream_cell(index: int) -> Cell:
    """The cell that holds an element of the output stream. Messages show it as it is."""
    return f"element {index} of the stream"


class SequentialMachine(DatapathMachine, Sequencer):
    """The datapath on terms, under the simulator's own sequencer."""

    def __init__(self, image: Image[SequentialTarget], prover: Prover) -> None:
        DatapathMachine.__init__(self, image, prover)
        Sequencer.__init__(self, image, image.entries[0])
        self._rom = Fetcher[Instruction](image)
        self._entry = image.entries[0]
        self._incoming: list[Value] = []

    def start(self, entry: Entry, inputs: Mapping[str, Value]) -> SymbolicState:
        self.begin(entry)
        self._entry, self._incoming = entry, []
        self.state = SymbolicState(_Control(self.pc, self.stack, self.timing), {**self.constants})
        for port in entry.inputs:
            value = self.encoded(port, inputs[port.name])
            if port.location:
                self._store(slot_at(port.location), value)
            else:
                self._incoming.append(value)
        return self.state

    def output(self, port: Port) -> Value:
        if port.location:
            return super().output(port)
        streamed = [each for each in self._entry.outputs if not each.location]
        return self.decoded(port, self.read(_stream_cell(streamed.index(port))))

    def check_end(self, entry: Entry, is_ok: Condition) -> None:
        super().check_end(entry, is_ok)
        sent = self.state.control.sent
        declared = len([port for port in entry.outputs if not port.location])
        is_wrong = self.algebra.if_then_else(is_ok, int(sent != declared), int(sent > 0))
        self.note_obligation("it sends other elements than the entry's outputs", is_wrong)

    @property
    def has_returned(self) -> bool:
        return self.state.control.pc < 0

    def position(self, state: SymbolicState) -> tuple[int, ...]:
        return *[after - 1 for after in state.control.stack if after > 0], state.control.pc

    def successors(self, address: int) -> tuple[Iterable[int], Iterable[int]]:
        if not (instruction := self._rom.peek(address)):
            return (), ()
        opcode, destination = instruction.opcode, self._target.destination(instruction, address)
        following = [address + 1] if opcode.falls_through else []
        targets = [] if destination is None else [destination]
        if opcode.control is Control.CALL:
            return following, targets
        if targets and self._always_jumps(instruction):
            return targets, ()
        return following + targets, ()

    def step(self) -> None:
        state = self.state
        address, self.stack, self.timing, received, sent = state.control
        if self._rom.is_code(address):  # otherwise blame the instruction that led here
            self.address = address
        instruction = self._rom.fetch(address)
        opcode, cycles = instruction.opcode, self._alu.cycles(instruction)
        if self.has_units:
            instruction, cycles = self.issue(instruction, cycles)
        operands = {name: self._operand(instruction, name) for name in opcode.meaning.reads}
        results = self._results(instruction, operands)
        is_taken = self.decide(self.algebra.truth(results.get(TAKEN, 0)))
        self._commit(instruction, operands, results)
        if RECEIVED in operands:
            received += 1
        if SENT in results:
            state.cells[_stream_cell(sent)] = results[SENT]
            sent += 1
        destination = self._target.destination(instruction, address)
        self.proceed(address, opcode.control if is_taken else None, destination)
        if is_taken:
            cycles += opcode.taken_cycles
            self.let_pass(opcode.taken_cycles)
        self.spend(cycles, opcode)
        state.control = _Control(self.pc, self.stack, self.timing, received, sent)
        state.has_ended = self.stopped

    def _always_jumps(self, instruction: Instruction) -> bool:
        """Whether a branch is taken on the hardware's constants alone, as some cores' jumps are."""
        fixed = self._target.fixed_values
        operands: dict[str, Value] = {}
        for name in instruction.opcode.meaning.reads:
            cell = instruction.operand(name)
            if not isinstance(cell, Slot) or cell not in fixed:
                return False
            operands[name] = fixed[cell]
        return self._results(instruction, operands)[TAKEN] == 1

    def _operand(self, instruction: Instruction, name: str) -> Value:
        if name != RECEIVED:
            cell = instruction.operand(name)
            return cell if isinstance(cell, int) else self.read(cell)
        if self.state.control.received == len(self._incoming):
            raise Fault(f"{instruction.opcode.name} finds the input stream empty")
        return self._incoming[self.state.control.received]
