"""The instructions, their operands, and the one definition of what they do."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple, Protocol, TypeVar

BANKS = "AB"


class Slot(NamedTuple):
    """The place of one element in a data bank."""

    bank: int
    number: int

    def __str__(self) -> str:
        return f"{BANKS[self.bank]}{self.number}"


class Form(Enum):
    """Which slot fields an instruction uses, in the order in which assembly writes them."""

    ARITHMETIC = ("result", "a", "b")
    TEST = ("a", "b")
    RECEIVE = ("result",)
    SEND = ("a",)
    JUMP = ("target",)
    BARE = ()

    @property
    def is_control(self) -> bool:
        return self in (Form.JUMP, Form.BARE)


class Opcode(Enum):
    ADD = Form.ARITHMETIC, "result = a + b in the field"
    SUB = Form.ARITHMETIC, "result = a - b in the field"
    MUL = Form.ARITHMETIC, "result = a * b in the field (Montgomery ALU: a * b / R)"
    IADD = Form.ARITHMETIC, "result = a + b as integers, dropping the carry"
    ISUB = Form.ARITHMETIC, "result = a - b as integers, dropping the borrow"
    CGT = Form.TEST, "flag = a > b, unsigned"
    CEQ = Form.TEST, "flag = a == b"
    BIT = Form.TEST, "flag = the bit of a whose index is the low byte of b"
    IN = Form.RECEIVE, "result = the next element of the host's input stream"
    OUT = Form.SEND, "append a to the host's output stream"
    END = Form.BARE, "stop"
    JMP = Form.JUMP, "go to target"
    JT = Form.JUMP, "go to target if the flag is set"
    JF = Form.JUMP, "go to target if the flag is clear"
    CALL = Form.JUMP, "push the next address and go to target"
    RET = Form.BARE, "pop an address and go there"

    __hash__ = object.__hash__  # Enum's own is slow

    def __init__(self, form: Form, summary: str) -> None:
        self.form = form
        self.summary = summary


@dataclass(frozen=True, slots=True)
class Instruction:
    opcode: Opcode
    slots: tuple[Slot, ...] = ()
    target: int = 0

    @property
    def written(self) -> Slot | None:
        return self.slots[0] if "result" in self.opcode.form.value else None

    def __str__(self) -> str:
        operands = [self.target] if self.opcode.form is Form.JUMP else self.slots
        return f"{self.opcode.name:<4} {', '.join(map(str, operands))}".rstrip()


V = TypeVar("V")


class Datapath(Protocol[V]):
    """The memories and the ALU, over any kind of value: numbers, unknowns, generated code."""

    def load(self, slot: Slot) -> V: ...
    def store(self, slot: Slot, value: V) -> None: ...
    def compute(self, instruction: Instruction, a: V, b: V) -> V: ...
    def set_flag(self, value: V) -> None: ...


class Machine(Datapath[V], Protocol[V]):
    """A datapath with its sequencer, whose program counter already names the next word."""

    def receive(self) -> V: ...
    def send(self, value: V) -> None: ...
    def jump(self, target: int) -> None: ...
    def branch(self, if_flag: bool, target: int) -> None: ...
    def call(self, target: int) -> None: ...
    def resume(self) -> None: ...
    def stop(self) -> None: ...


def calculate(instruction: Instruction, datapath: Datapath[V]) -> None:
    """Carry out an instruction of the ARITHMETIC or TEST form."""
    *result, a, b = instruction.slots
    value = datapath.compute(instruction, datapath.load(a), datapath.load(b))
    if result:
        datapath.store(result[0], value)
    else:
        datapath.set_flag(value)


def execute(instruction: Instruction, machine: Machine[V]) -> None:
    match instruction.opcode:
        case Opcode.JT:
            machine.branch(True, instruction.target)
        case Opcode.JF:
            machine.branch(False, instruction.target)
        case Opcode.CALL:
            machine.call(instruction.target)
        case Opcode.RET:
            machine.resume()
        case Opcode.JMP:
            machine.jump(instruction.target)
        case Opcode.END:
            machine.stop()
        case Opcode.IN:
            machine.store(instruction.slots[0], machine.receive())
        case Opcode.OUT:
            machine.send(machine.load(instruction.slots[0]))
        case _:
            calculate(instruction, machine)
