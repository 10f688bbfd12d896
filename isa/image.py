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
    """What a program leaves in its status location. Blank memory does not read as success."""

    REJECTED = 0
    OK = 1
    ALARM = 2


@dataclass(frozen=True)
class Port:
    """An input or output. One without a location travels through the core's own I/O."""

    name: str
    type: Literal["field", "scalar", "bit"]
    bits: int
    location: Location | None
    encoding: Literal["plain", "montgomery"] = "plain"
    secret: bool = False
    random: bool = False
    checked: bool = False
    """The program itself rejects a value outside the type."""
    default: int | None = None
    wiring: tuple[int | None, ...] = ()
    """If it is not loaded whole: which of its bits each place takes, the lowest place first."""
    byte_order: ByteOrder | None = None
    """How a value is written as bytes. None until the build's curve has decided it."""

    @property
    def byte_count(self) -> int:
        return (self.bits + 7) // 8

    @property
    def known_byte_order(self) -> ByteOrder:
        if self.byte_order is None:
            message = (
                f"the byte order of `{self.name}` is not known, since its curve's file is gone"
            )
            raise UserError(message, hint="build it again from its source")
        return self.byte_order

    def to_bytes(self, value: int) -> bytes:
        """A value that hand-written code has left too large for the port takes more bytes."""
        count = max(self.byte_count, (value.bit_length() + 7) // 8)
        return value.to_bytes(count, self.known_byte_order)

    def wired(self, value: int) -> int:
        """The bits of a value in the order in which its place takes them."""
        places = [(n, bit) for n, bit in enumerate(self.wiring) if bit is not None]
        return sum((value >> bit & 1) << n for n, bit in places) if self.wiring else value

    def value_count(self, field: Field | None) -> int:
        return field.size if self.type == "field" and field else 1 << self.bits

    def loadable_count(self, field: Field | None, slot_bits: int) -> int:
        """How many values a host may write: any that fit, if the program checks them."""
        return 1 << slot_bits if self.checked else self.value_count(field)


@dataclass(frozen=True)
class Entry:
    name: str
    address: int
    inputs: tuple[Port, ...] = ()
    outputs: tuple[Port, ...] = ()
    status: Location | None = None
    returns: bool = False
    """It is a subroutine. If the host starts it, its return ends the run."""


@dataclass
class Image(Generic[T]):
    target: T
    field: Field | None
    memories: dict[str, Memory]
    entries: list[Entry]
    labels: dict[str, int]
    origins: dict[int, Origin]
    names: dict[int, tuple[DebugName, ...]] = dataclasses.field(default_factory=dict)
    """What the compiler says of each address."""
    variables: dict[str, Location] = dataclasses.field(default_factory=dict)
    """The names that hand-written assembly gives to places, for good."""

    @property
    def program(self) -> Memory:
        return self.memories[PROGRAM]

    @property
    def words(self) -> int:
        """The length of its longest program."""
        return max(len(self.memories[name].written) for name in self.target.programs)

    @property
    def digest(self) -> str:
        """The SHA-256 of the words of every memory."""
        words = (" ".join([name, *map(hex, m.words)]) for name, m in sorted(self.memories.items()))
        return sha256("\n".join(words).encode()).hexdigest()

    def settle_byte_orders(self, order: ByteOrder) -> None:
        """Gives that order to the ports that have none of their own."""

        def settled(ports: tuple[Port, ...]) -> tuple[Port, ...]:
            return tuple(replace(port, byte_order=port.byte_order or order) for port in ports)

        self.entries = [
            replace(entry, inputs=settled(entry.inputs), outputs=settled(entry.outputs))
            for entry in self.entries
        ]

    def encoded(self, port: Port, value: int, direction: Literal[1, -1] = 1) -> int:
        """A value as the host writes it to a port, or (-1) what it makes of one that it reads."""
        field = self.field
        if port.encoding == "plain" or field is None:
            return value
        return field.multiply(value, field.power(self.target.radix(field), direction))
