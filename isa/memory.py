"""Memories, and places in them."""

from dataclasses import dataclass, field
from typing import NamedTuple

PROGRAM = "program"
"""The name of the instruction memory."""
KEY = "key"
"""A key register, as a memory of single bits. It has no file: the host loads it for each job."""


class Location(NamedTuple):
    """The place of a value: some consecutive words of a memory, the low word first."""

    memory: str
    address: int
    words: int


@dataclass
class Memory:
    """The contents of one memory, whose words have `width` bits."""

    width: int
    words: list[int]
    written: set[int] = field(default_factory=set[int])
    """The addresses that the program defines; the others only hold filler."""
    filler: int = 0
    """The word at each address that the program does not define."""

    def read(self, address: int, count: int) -> int:
        """The value that `count` words hold together, the low word first."""
        words = self.words[address : address + count]
        return sum(word << (self.width * index) for index, word in enumerate(words))

    def write(self, address: int, count: int, value: int) -> None:
        """Spreads a value over `count` words, the low word first."""
        mask = (1 << self.width) - 1
        for index in range(count):
            self.words[address + index] = (value >> (self.width * index)) & mask
            self.written.add(address + index)
