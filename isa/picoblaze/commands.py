"""The commands of the coprocessor's datapath, and the one definition of what each does."""

from collections.abc import Callable
from enum import Enum
from typing import NamedTuple, Protocol

from ...fields import BinaryField

ACCUMULATOR = 0
"""The number of the accumulator. A command with this destination writes no other register."""
FLAG, BUSY = 1, 2
"""The masks of the two status bits that an INPUT reads."""


class CommandOpcode(Enum):
    """The opcodes of the datapath, each with what it does."""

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
        return self not in (CommandOpcode.LOAD, CommandOpcode.SQUARE, CommandOpcode.BYTE)


class Command(NamedTuple):
    """One command to the datapath. For BYTE, `source` is the byte itself and not a register."""

    opcode: CommandOpcode
    source: int
    destination: int = ACCUMULATOR
    tests: bool = False
    """Whether the command sets the flag; see `flag_of`."""
    stops: bool = False
    """Whether the run ends with this command."""

    @property
    def reads(self) -> list[int]:
        """The registers that the command reads, the accumulator among them."""
        registers = [] if self.opcode is CommandOpcode.BYTE else [self.source]
        if self.opcode.reads_accumulator:
            registers.append(ACCUMULATOR)
        return registers

    def __str__(self) -> str:
        if self.opcode is CommandOpcode.BYTE:
            source = str(self.source)
        elif self.source == ACCUMULATOR:
            source = "acc"
        else:
            source = f"r{self.source}"
        text = f"{self.opcode.name} {source}"
        if self.destination != ACCUMULATOR:
            text += f" -> r{self.destination}"
        if self.tests:
            text += ", test"
        if self.stops:
            text += ", stop"
        return text


class Representation(Protocol):
    """How a simulator holds an element of GF(2^m) in an integer.

    Bit i of the element is bit `i * lane_bits` of the integer, and all other bits are 0. With such
    gaps, an ordinary integer product can do the work of a carry-less one. `spread` converts an
    element to this form, and `gather` converts it back.
    """

    bits: int
    lane_bits: int

    def spread(self, element: int, /) -> int: ...
    def gather(self, value: int, /) -> int: ...
    def multiply(self, a: int, b: int, /) -> int: ...


class Plain:
    """The representation in which a value is the element itself."""

    lane_bits = 1

    def __init__(self, field: BinaryField) -> None:
        self.bits = field.bits
        self._field = field

    def spread(self, element: int) -> int:
        return element

    def gather(self, value: int) -> int:
        return value

    def multiply(self, a: int, b: int) -> int:
        return self._field.multiply(a, b)


def operation(opcode: CommandOpcode, form: Representation) -> Callable[[int, int, int], int]:
    """The function from the accumulator, the source and the flag to a command's result."""
    multiply, spread, gather = form.multiply, form.spread, form.gather
    size, lane_bits = 1 << form.bits, form.lane_bits
    match opcode:
        case CommandOpcode.LOAD | CommandOpcode.BYTE:
            return lambda acc, source, flag: source
        case CommandOpcode.ADD:
            return lambda acc, source, flag: acc ^ source
        case CommandOpcode.SQUARE:
            return lambda acc, source, flag: multiply(source, source)
        case CommandOpcode.MUL:
            return lambda acc, source, flag: multiply(acc, source)
        case CommandOpcode.SELECT:
            return lambda acc, source, flag: source if flag else acc
        case CommandOpcode.SUB:
            return lambda acc, source, flag: spread((gather(acc) - gather(source)) % size)
        case CommandOpcode.BIT:
            return lambda acc, source, flag: (source >> (lane_bits * (gather(acc) & 0xFF))) & 1


def flag_of(opcode: CommandOpcode, accumulator: int, source: int, result: int) -> int:
    """The flag that a command with `test` sets: SUB's borrow, or else whether the result is not 0.

    The values may be in any `Representation`.
    """
    return int(accumulator < source if opcode is CommandOpcode.SUB else result != 0)
