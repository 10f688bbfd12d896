"""The machine on terms. Its ALU is taken to be the field's, which `setup.py` checks."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ....fields import PrimeField
from ....isa import Entry, Image, Location, Port
from ....isa.microecc.alu import Alu
from ....isa.microecc.instructions import Form, Instruction, Opcode, Slot, execute
from ....isa.microecc.memory import initial_slots
from ....isa.microecc.target import MicroeccTarget, slot_at
from ....isa.refusals import Fault
from ....simulator.fetching import Fetcher
from ....simulator.microecc.sequencer import Sequencer
from ...symbolic.prover import Prover
from ...symbolic.terms import Condition, Term, Value, bounds_of, is_below
from ..machine import Cell, Lost, Machine, State
from .setup import flaws_in

_FLAG = "the flag"


class _Control(NamedTuple):
    pc: int
    stack: tuple[int, ...]
    received: int = 0
    sent: int = 0


class MicroeccMachine(Machine, Sequencer):
    def __init__(self, image: Image[MicroeccTarget], prover: Prover) -> None:
        self._slots = initial_slots(image)
        Machine.__init__(self, image, prover)
        Sequencer.__init__(self, image.target.return_levels, image.entries[0])
        self._target = target = image.target
        self._rom = Fetcher[Instruction](image)
        self._alu = Alu(target, self._slots.get)
        self._general = set(target.general_slots)
        self._entry = image.entries[0]
        self._incoming: list[Value] = []
        self._received = self._sent = 0
        self._reduced_on: dict[Value, Condition] = {}
        self._used: set[tuple[Opcode, tuple[int, ...]]] = set()
        self._some_product = self.algebra.symbol(None, secret=True)
        """What a product leaves in the ALU's scratch space, which no instruction can read."""
        if target.alu == "montgomery":
            self.factor = target.radix(self.algebra.field)

    def _initial_cells(self) -> dict[Cell, int]:
        return {**self._slots}

    def cell_at(self, location: Location) -> Cell:
        return slot_at(location)

    def flaws(self) -> list[str]:
        return flaws_in(self._slots, self._target, self.algebra.field, self._used)

    def start(self, entry: Entry, inputs: Mapping[str, Value]) -> State:
        self.begin(entry)
        self._entry, self._incoming = entry, []
        self.state = State(_Control(self.pc, self.stack), {**self.constants})
        for port in entry.inputs:
            value = self.encoded(port, inputs[port.name])
            if port.location:
                self.store(slot_at(port.location), value)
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
        self.doubt("OUT sends other elements than the entry's outputs", is_wrong)

    @property
    def has_returned(self) -> bool:
        return self.state.control.pc < 0

    def position(self, state: State) -> tuple[int, ...]:
        return *[after - 1 for after in state.control.stack if after > 0], state.control.pc

    def successors(self, address: int) -> tuple[Iterable[int], Iterable[int]]:
        instruction = self._rom.peek(address)
        if not instruction or instruction.opcode in (Opcode.RET, Opcode.END):
            return (), ()
        opcode, targets = instruction.opcode, [instruction.target]
        if opcode is Opcode.CALL:
            return [address + 1], targets
        return [address + 1] * (opcode is not Opcode.JMP) + targets * (opcode.form is Form.JUMP), ()

    def step(self) -> None:
        state = self.state
        address, self.stack, self._received, self._sent = state.control
        if self._rom.is_code(address):  # otherwise blame the instruction that led here
            self.address = address
        instruction = self._rom.fetch(address)
        self.pc, self.stopped = address + 1, False
        execute(instruction, self)
        self.spend(self._alu.cycles(instruction), instruction.opcode)
        state.control = _Control(self.pc, self.stack, self._received, self._sent)
        state.has_ended = self.stopped

    def load(self, slot: Slot) -> Value:
        return self.read(slot)

    def store(self, slot: Slot, value: Value) -> None:
        if slot.number not in self._general:
            raise Lost(f"it writes to {slot}, which sets up the ALU")
        self.write(slot, value)

    def set_flag(self, value: Value) -> None:
        self.write(_FLAG, value)

    def branch(self, if_flag: bool, target: int) -> None:
        if self.decide(self.algebra.truth(self.read(_FLAG))) == if_flag:
            self.pc = target

    def receive(self) -> Value:
        if self._received == len(self._incoming):
            raise Fault("IN finds the input stream empty")
        self._received += 1
        return self._incoming[self._received - 1]

    def send(self, value: Value) -> None:
        self.state.cells[f"element {self._sent} of the stream"] = value
        self._sent += 1

    def compute(self, instruction: Instruction, a: Value, b: Value) -> Value:
        algebra, opcode, bits = self.algebra, instruction.opcode, self._target.slot_bits
        if opcode in (Opcode.ADD, Opcode.SUB, Opcode.MUL):
            self._used.add((opcode, tuple([slot.bank for slot in instruction.slots])))
        if opcode is Opcode.MUL and isinstance(algebra.field, PrimeField):
            product = a * b if isinstance(a, int) and isinstance(b, int) else self._some_product
            scratch = Slot(instruction.slots[0].bank, self._target.areas["scratch"][0])
            self.write(scratch, product)
        if not isinstance(a, Term) and not isinstance(b, Term):
            return self.result(int(self._alu.operation(instruction)(a, b)), a, b)
        match opcode:
            case Opcode.CGT:
                value = algebra.greater(a, b)
            case Opcode.CEQ:
                value = algebra.equal(a, b)
            case Opcode.BIT:
                indexes = PrimeField(1 << max(8, (bits - 1).bit_length()))
                value = algebra.bit(a, self.result(algebra.sum([(b, 1)], indexes), b))
            case Opcode.IADD | Opcode.ISUB:
                ring = None if _fits(opcode, a, b, 1 << bits) else PrimeField(1 << bits)
                value = algebra.sum([(a, 1), (b, 1 if opcode is Opcode.IADD else -1)], ring)
            case _:
                return self._in_field(opcode, a, b)
        return self.result(value, a, b)

    def _in_field(self, opcode: Opcode, a: Value, b: Value) -> Value:
        algebra, size = self.algebra, self.algebra.field.size
        doubtful = [x for x in (a, b) if not self._is_reduced(x)]
        if opcode is Opcode.MUL and self._target.alu == "montgomery":
            doubtful = doubtful[:1] * (len(doubtful) == 2)  # one reduced operand is enough
        excess = algebra.negation(algebra.within(doubtful[0], size)) if doubtful else 0
        if not self.image.field or doubtful:
            self.doubt("an operand may not be below the modulus", excess)
            return algebra.opaque(opcode, (0, (1 << self._target.slot_bits) - 1), a, b)
        if opcode is Opcode.MUL:
            value = self._product(a, b)
        elif _fits(opcode, a, b, size) and (0 in (a, b) or isinstance(algebra.field, PrimeField)):
            value = algebra.sum([(a, 1), (b, 1)], None)
        else:
            value = algebra.add(a, b) if opcode is Opcode.ADD else algebra.subtract(a, b)
        value = self.result(value, a, b)
        if not is_below(value, size):
            self._note_reduced(value)
        return value

    def _product(self, a: Value, b: Value) -> Value:
        algebra = self.algebra
        if self.factor == 1:
            return algebra.multiply(a, b)
        return algebra.product([(a, 1), (b, 1), (algebra.inverse(self.factor), 1)], algebra.field)

    def _is_reduced(self, value: Value) -> bool:
        algebra, size, path = self.algebra, self.algebra.field.size, self.state.path
        if is_below(value, size) or algebra.decided(self._reduced_on.get(value, 0), path):
            return True
        if is_reduced := self.prover.implies(path, algebra.within(value, size)):
            self._note_reduced(value)
        return is_reduced

    def _note_reduced(self, value: Value) -> None:
        earlier = self._reduced_on.get(value, 0)
        self._reduced_on[value] = self.algebra.either(self.state.path, earlier)


def _fits(opcode: Opcode, a: Value, b: Value, limit: int) -> bool:
    """Whether the result is a + b as integers. Both are known to lie in [0, limit)."""
    if b == 0 or opcode in (Opcode.SUB, Opcode.ISUB):
        return b == 0
    one, other = bounds_of(a), bounds_of(b)
    return a == 0 or bool(one and other and one[1] + other[1] < limit)
