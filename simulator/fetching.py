"""Fetching instructions, and the faults that all families share."""

from typing import Generic, TypeVar

from ..isa import Image
from ..isa.refusals import Fault

Instruction = TypeVar("Instruction")


class Fetcher(Generic[Instruction]):
    """An image's program memory, which decodes each word when it is first fetched."""

    def __init__(self, image: Image) -> None:
        self.target = image.target
        self._memory = image.program
        self._decoded: dict[int, Instruction] = {}

    def fetch(self, address: int) -> Instruction:
        """The instruction at an address. Raises `Fault` if there is no legal one."""
        if address not in self._decoded:
            self._decoded[address] = self._decode(address)
        return self._decoded[address]

    def peek(self, address: int) -> Instruction | None:
        """The instruction at an address, or None if there is no legal one."""
        try:
            return self.fetch(address)
        except Fault:
            return None

    def is_code(self, address: int) -> bool:
        return address in self._memory.written

    def _decode(self, address: int) -> Instruction:
        if not self.is_code(address):
            raise Fault(f"the program ran off its end: there is no instruction at {address}")
        word = self._memory.words[address]
        instruction = self.target.decode(word)
        if instruction is None:
            raise Fault(f"illegal word {word:#x}: it spells no instruction")
        if reason := self.target.violation(instruction):
            raise Fault(f"illegal word {word:#x}: {reason}")
        return instruction


class Endless(Fault):
    """The fault of a program that does not stop."""


def still_running(max_cycles: int) -> Fault:
    return Endless(f"still running at the limit of {max_cycles:,} cycles (--max-cycles)")
