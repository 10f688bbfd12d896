"""An assembled program: the contents of every memory, and how a host talks to it."""

import dataclasses
from dataclasses import dataclass, replace
from enum import IntEnum
from hashlib import sha256
from typing import Generic, Literal, TypeVar

from ..diagnostics import UserError
from ..fields import Field
from .description import Description
from .memory import PROGRAM, Location, Memory
from .names import DebugName
from .origin import Origin

T = TypeVar("T", bound=Description, covariant=True)
ByteOrder = Literal["big", "little"]


class Status(IntEnum):
    """What a program leaves in its status location. OK is not 0, so blank memory is never OK."""

    REJECTED = 0
    OK = 1
    ALARM = 2


@dataclass(frozen=True)
class Port:
    """An input or an output. One without a location is a stream, on the core's own I/O."""

    name: str
    type: Literal["field", "scalar", "bit"]
    bits: int
    location: Location | None
    encoding: Literal["plain", "montgomery"] = "plain"
    secret: bool = False
    random: bool = False
    checked: bool = False
    """Whether the program itself rejects a value outside the type."""
    default: int | None = None
    wiring: tuple[int | None, ...] = ()
    """How the host rearranges the value's bits; empty if the value is loaded as it is.

    Item i is the bit of the value that goes into bit i of the location, or None if no bit does. For
    example, (1, 0) exchanges the two bits of a value.
    """
    byte_order: ByteOrder | None = None
    """How a value is written as bytes. None until the build's curve has decided it."""

    @property
    def byte_count(self) -> int:
        return (self.bits + 7) // 8

    @property
    def known_byte_order(self) -> ByteOrder:
        """The byte order. Raises `UserError` if the build has none for this port."""
        if self.byte_order is None:
            message = (
                f"the byte order of `{self.name}` is not known, since its curve's file is gone"
            )
            raise UserError(message, hint="build it again from its source")
        return self.byte_order

    def to_bytes(self, value: int) -> bytes:
        """A value as `byte_count` bytes, or as more if hand-written code has left it too large."""
        count = max(self.byte_count, (value.bit_length() + 7) // 8)
        return value.to_bytes(count, self.known_byte_order)

    def wired(self, value: int) -> int:
        """A value with its bits rearranged as `wiring` says."""
        if not self.wiring:
            return value
        wired = 0
        for position, bit in enumerate(self.wiring):
            if bit is not None:
                wired |= (value >> bit & 1) << position
        return wired

    def value_count(self, field: Field | None) -> int:
        """How many values the port's type has."""
        return field.size if self.type == "field" and field else 1 << self.bits

    def loadable_count(self, field: Field | None, slot_bits: int) -> int:
        """How many values a host may write: all that fit a slot, if the program checks the port."""
        return 1 << slot_bits if self.checked else self.value_count(field)


@dataclass(frozen=True)
class Entry:
    """A place at which the host starts the core, with the ports of the program there."""

    name: str
    address: int
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    status: Location | None = None
    returns: bool = False
    """Whether the entry is a subroutine. If the host starts one, its return ends the run."""


@dataclass
class Image(Generic[T]):
    """A program for one target, as the assembler gives it and the simulator takes it."""

    target: T
    field: Field | None
    memories: dict[str, Memory]
    entries: list[Entry]
    labels: dict[str, int]
    origins: dict[int, Origin]
    """The source line behind each instruction, by its address."""
    names: dict[int, tuple[DebugName, ...]] = dataclasses.field(default_factory=dict)
    """The source's names for the values around each instruction, by its address."""
    variables: dict[str, Location] = dataclasses.field(default_factory=dict)
    """The names that hand-written assembly gives to places for the whole run."""

    @property
    def program(self) -> Memory:
        return self.memories[PROGRAM]

    @property
    def words(self) -> int:
        """The number of words in the longest of the image's programs."""
        return max(len(self.memories[name].written) for name in self.target.programs)

    @property
    def digest(self) -> str:
        """The SHA-256 of the words of every memory."""
        memories = sorted(self.memories.items())
        lines = (" ".join([name, *map(hex, memory.words)]) for name, memory in memories)
        return sha256("\n".join(lines).encode()).hexdigest()

    def settle_byte_orders(self, order: ByteOrder) -> None:
        """Gives that byte order to the ports that have none of their own."""

        def settled(ports: tuple[Port, ...]) -> tuple[Port, ...]:
            return tuple(replace(port, byte_order=port.byte_order or order) for port in ports)

        self.entries = [
            replace(entry, inputs=settled(entry.inputs), outputs=settled(entry.outputs))
            for entry in self.entries
        ]

    def encoded(self, port: Port, value: int, direction: Literal[1, -1] = 1) -> int:
        """A value in the port's encoding, as the host writes it.

        With a `direction` of -1 the conversion runs the other way, for a value that the host has
        read.
        """
        field = self.field
        if port.encoding == "plain" or field is None:
            return value
        return field.multiply(value, field.power(self.target.radix(field), direction))
