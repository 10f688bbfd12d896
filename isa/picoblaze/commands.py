"""The commands of the coprocessor's datapath, and the one definition of what each does."""

from enum import Enum
from typing import NamedTuple

from ...fields import BinaryField

ACCUMULATOR = 0
"""As a source. As a destination, it stores the result nowhere else."""
FLAG, BUSY = 1, 2
"""The bits that an INPUT gets."""


class Opcode(Enum):
    LOAD = "acc = source"
    ADD = "acc = acc + source, in the field"
    SQUARE = "acc = source^2"
    MUL = "acc = acc * source"
    SELECT = "acc = source if the flag is set; it is read either way"
    SUB = "acc = acc - source, as integers modulo 2^m"
    BIT = "acc = the bit of source whose index is the low byte of acc; 0 from m on"
    BYTE = "acc = out_port + offset, modulo 256"

    __hash__ = object.__hash__  # Enum's own is slow

    @property
    def reads_accumulator(self) -> bool:
        return self not in (Opcode.LOAD, Opcode.SQUARE, Opcode.BYTE)


class Command(NamedTuple):
    """For BYTE, `source` is the byte that it gives."""

    opcode: Opcode
    source: int
    destination: int = ACCUMULATOR
    tests: bool = False
    stops: bool = False

    def __str__(self) -> str:
        is_byte = self.opcode is Opcode.BYTE
        source = self.source if is_byte else f"r{self.source}" if self.source else "acc"
        text = f"{self.opcode.name} {source}" + f" -> r{self.destination}" * bool(self.destination)
        return text + ", test" * self.tests + ", stop" * self.stops


def evaluate(
    opcode: Opcode, field: BinaryField, accumulator: int, source: int, flag: int
) -> tuple[int, int]:
    """The result, and the flag that a test of it gives."""
    match opcode:
        case Opcode.LOAD | Opcode.BYTE:
            result = source
        case Opcode.ADD:
            result = field.add(accumulator, source)
        case Opcode.SQUARE:
            result = field.multiply(source, source)
        case Opcode.MUL:
            result = field.multiply(accumulator, source)
        case Opcode.SELECT:
            result = source if flag else accumulator
        case Opcode.SUB:
            return (accumulator - source) % field.size, int(accumulator < source)
        case Opcode.BIT:
            result = source >> (accumulator & 0xFF) & 1
    return result, int(result != 0)
