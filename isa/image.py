"""An assembled program: the contents of every memory, and how a host talks to it."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple

from ..fields import Field
from .catalogue import Target

PROGRAM = "program"
"""The name of the instruction memory."""


class Status(IntEnum):
    """What a program leaves in its status location. Blank memory does not read as success."""

    REJECTED = 0
    OK = 1
    ALARM = 2


class Location(NamedTuple):
    """A value in a memory, low word first."""

    memory: str
    address: int
    words: int


class Origin(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass
class Memory:
    width: int
    words: list[int]
    written: set[int] = field(default_factory=set[int])
    """The addresses that the program defines; the others only hold filler."""

    def read(self, address: int, count: int) -> int:
        words = self.words[address : address + count]
        return sum(word << self.width * index for index, word in enumerate(words))

    def write(self, address: int, count: int, value: int) -> None:
        for index in range(count):
            self.words[address + index] = value >> self.width * index & (1 << self.width) - 1
            self.written.add(address + index)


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


@dataclass
class Image:
    target: Target
    field: Field | None
    memories: dict[str, Memory]
    entries: list[Entry]
    labels: dict[str, int]
    origins: dict[int, Origin]

    @property
    def program(self) -> Memory:
        return self.memories[PROGRAM]
