"""Jumping and calling: the part of the machine that does not depend on data."""

from ...isa import Entry
from ...isa.refusals import Fault

_HOST = -1
"""Where a subroutine returns to if the host has started it."""


class Sequencer:
    def __init__(self, return_levels: int, entry: Entry) -> None:
        self.return_levels = return_levels
        self.begin(entry)

    def begin(self, entry: Entry) -> None:
        self.pc = entry.address
        self.stack: tuple[int, ...] = (_HOST,) * entry.returns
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
        self.stopped = self.pc == _HOST

    def stop(self) -> None:
        self.stopped = True
