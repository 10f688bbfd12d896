"""The machine on terms. Where an instruction has an erratum, it takes the ideal meaning."""

from collections.abc import Iterable, Mapping
from math import prod
from typing import NamedTuple

from ....fields import PrimeField
from ....isa import Entry, Image, Location, Port, SequentialTarget
from ....isa.refusals import Fault
from ....isa.sequential.alu import Alu
from ....isa.sequential.expressions import Expression, Operator
from ....isa.sequential.generation import SECOND_MODULUS, SET_UP
from ....isa.sequential.instructions import Instruction, Slot
from ....isa.sequential.meaning import LEGAL, RECEIVED, SENT, TAKEN, Control
from ....isa.sequential.memory import initial_slots
from ....isa.sequential.setup import setup_banks
from ....isa.sequential.target import slot_at
from ....simulator.fetching import Fetcher
from ....simulator.sequential.sequencer import Sequencer
from ...symbolic.prover import Prover
from ...symbolic.terms import Condition, Term, Value
from ..machine import Cell, Lost, Machine, State
from .setup import flaws_in, flaws_of_second_modulus
from .words import Words


class _Control(NamedTuple):
    pc: int
    stack: tuple[int, ...]
    received: int = 0
    sent: int = 0


class SequentialMachine(Machine, Sequencer):
    def __init__(self, image: Image[SequentialTarget], prover: Prover) -> None:
        self._slots = initial_slots(image)
        Machine.__init__(self, image, prover)
        Sequencer.__init__(self, image, image.entries[0])
        self._target = target = image.target
        self._rom = Fetcher[Instruction](image)
        self._alu = Alu(target, image.field, self._slots.get)
        self._entry = image.entries[0]
        self._incoming: list[Value] = []
        self._used: set[Instruction] = set()
        """The instructions that have run and need the ALU to be set up."""
        self._some_product = self.algebra.symbol(None, secret=True)
        """What a product leaves in the ALU's scratch space, which no instruction can read."""
        if target.is_montgomery:
            self.factor = target.radix(self.algebra.field)
        self._words = Words(self, self._alu.unit())

    def _initial_cells(self) -> dict[Cell, int]:
        return {**self._slots}

    def cell_at(self, location: Location) -> Cell:
        return slot_at(location)

    def has_multiplier(self, modulus: int) -> bool:
        if self._words.unit.set_up.get(SECOND_MODULUS) == modulus:
            return True
        for opcode in self._target.instruction_set.values():
            if Operator.PRODUCT in opcode.meaning.operators and any(
                _may_be(each, modulus) for each in opcode.meaning.moduli
            ):
                return True
        return self.algebra.field == PrimeField(modulus)

    def flaws(self) -> list[str]:
        if self._target.alu == "ideal":
            return []
        uses = [
            (Operator.PRODUCT in each.opcode.meaning.operators, *setup_banks(self._target, each))
            for each in self._used
        ]
        flaws = flaws_in(self._slots, self._target, self.algebra.field, uses)
        if self._target.stores_second_modulus and any(i.opcode.meaning.moduli for i in self._used):
            flaws += flaws_of_second_modulus(self._slots, self._target)
        return flaws

    def start(self, entry: Entry, inputs: Mapping[str, Value]) -> State:
        self.begin(entry)
        self._entry, self._incoming = entry, []
        self.state = State(_Control(self.pc, self.stack), {**self.constants})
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
        return self.decoded(port, self.read(f"element {streamed.index(port)} of the stream"))

    def check_end(self, entry: Entry, is_ok: Condition) -> None:
        super().check_end(entry, is_ok)
        sent, declared = self.state.control.sent, sum(not port.location for port in entry.outputs)
        is_wrong = self.algebra.either_way(is_ok, int(sent != declared), int(sent > 0))
        self.doubt("it sends other elements than the entry's outputs", is_wrong)

    @property
    def has_returned(self) -> bool:
        return self.state.control.pc < 0

    def position(self, state: State) -> tuple[int, ...]:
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
        address, self.stack, received, sent = state.control
        if self._rom.is_code(address):  # otherwise blame the instruction that led here
            self.address = address
        instruction = self._rom.fetch(address)
        opcode = instruction.opcode
        operands = {name: self._operand(instruction, name) for name in opcode.meaning.reads}
        results = self._results(instruction, operands)
        is_taken = self.decide(self.algebra.truth(results.get(TAKEN, 0)))
        if LEGAL in results:
            is_illegal = self.algebra.negation(self.algebra.truth(results[LEGAL]))
            self.doubt(f"what {opcode.name} requires may not hold", is_illegal)
        if opcode.meaning.uses_field:
            self._use_alu(instruction, operands)
        for name, cell in zip(opcode.meaning.writes, instruction.written, strict=True):
            self._store(cell, results[name])
        if SENT in results:
            state.cells[f"element {sent} of the stream"] = results[SENT]
        destination = self._target.destination(instruction, address)
        self.proceed(address, opcode.control if is_taken else None, destination)
        self.spend(self._alu.cycles(instruction) + (opcode.taken_cycles if is_taken else 0), opcode)
        streams = received + (RECEIVED in operands), sent + (SENT in results)
        state.control, state.has_ended = _Control(self.pc, self.stack, *streams), self.stopped

    def _always_jumps(self, instruction: Instruction) -> bool:
        """A branch on one of the hardware's constants is how some cores jump."""
        meaning, fixed = instruction.opcode.meaning, self._target.fixed_values
        cells = list(map(instruction.operand, meaning.reads))
        if not all(isinstance(cell, Slot) and cell in fixed for cell in cells):
            return False
        operands = {
            name: fixed[c]
            for name, c in zip(meaning.reads, cells, strict=True)
            if isinstance(c, Slot)
        }
        return self._results(instruction, operands)[TAKEN] == 1

    def _operand(self, instruction: Instruction, name: str) -> Value:
        if name != RECEIVED:
            cell = instruction.operand(name)
            return cell if isinstance(cell, int) else self.read(cell)
        if self.state.control.received == len(self._incoming):
            raise Fault(f"{instruction.opcode.name} finds the input stream empty")
        return self._incoming[self.state.control.received]

    def _results(self, instruction: Instruction, operands: Mapping[str, Value]) -> dict[str, Value]:
        meaning = instruction.opcode.meaning
        if any(isinstance(value, Term) for value in operands.values()):
            return {
                name: self._words.value(each, operands) for name, each in meaning.results.items()
            }
        numbers = meaning.function(self._alu.unit(instruction), *operands.values())
        results: dict[str, Value] = dict(zip(meaning.results, map(int, numbers), strict=True))
        return results | {
            name: self.result(results[name], *operands.values()) for name in meaning.writes
        }

    def _use_alu(self, instruction: Instruction, operands: Mapping[str, Value]) -> None:
        self._used.add(instruction)
        is_product = Operator.PRODUCT in instruction.opcode.meaning.operators
        on_integers = instruction.opcode.meaning.moduli or isinstance(
            self.algebra.field, PrimeField
        )
        if is_product and on_integers and "scratch" in self._target.areas:
            numbers = [value for value in operands.values() if isinstance(value, int)]
            product = prod(numbers) if len(numbers) == len(operands) else self._some_product
            self.write(Slot(instruction.slots[0].bank, self._target.areas["scratch"][0]), product)

    def _store(self, cell: Cell, value: Value) -> None:
        if isinstance(cell, Slot) and cell.number in self._target.alu_numbers:
            raise Lost(f"it writes to {cell}, which sets up the ALU")
        self.write(cell, value)


def _may_be(modulus: Expression, number: int) -> bool:
    """Whether a program can make an instruction's modulus this number, without the set-up."""
    if modulus.operator is Operator.SELECT:
        return any(_may_be(arm, number) for arm in modulus.operands[1:])
    return modulus.detail not in SET_UP and modulus.low <= number <= modulus.high
