"""Fetching, jumping and calling: the part of the machine that does not depend on data."""

from ...isa import Image
from ...isa.microecc.faults import Fault
from ...isa.microecc.instructions import Instruction


class Rom:
    def __init__(self, image: Image) -> None:
        self.target = image.target
        self._memory = image.program
        self._decoded: dict[int, Instruction] = {}

    def fetch(self, address: int) -> Instruction:
        if address not in self._decoded:
            self._decoded[address] = self._decode(address)
        return self._decoded[address]

    def peek(self, address: int) -> Instruction | None:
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
        if reason := self.target.objection(instruction):
            raise Fault(f"illegal word {word:#x}: {reason}")
        return instruction


class Sequencer:
    def __init__(self, return_levels: int, address: int) -> None:
        self.return_levels = return_levels
        self.pc = address
        self.stack: tuple[int, ...] = ()
        self.stopped = False

    def jump(self, target: int) -> None:
        self.pc = target

    def call(self, target: int) -> None:
        if len(self.stack) == self.return_levels:
            raise Fault(f"stack overflow: the core has {self.return_levels} return levels")
        self.stack += (self.pc,)
        self.pc = target

    def resume(self) -> None:
        if not self.stack:
            raise Fault("stack underflow: RET without a CALL")
        self.pc, self.stack = self.stack[-1], self.stack[:-1]

    def stop(self) -> None:
        self.stopped = True
