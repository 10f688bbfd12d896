"""Runs a coprocessor's controllers on unknown inputs.

The controllers learn nothing of the inputs but the flags that they read. So such a run goes as far
as a read that could get either answer, and can be taken up again with each.
"""

from typing import Any, NamedTuple

from .datapath import CoprocessorDatapath
from .interleaving import Interleaving


class UnknownFlagRead(Exception):
    """A controller reads a flag that is unknown. Its instruction has changed nothing yet."""

    def __init__(self, is_earlier: bool) -> None:
        self.is_earlier = is_earlier
        """A command is still busy with its test, so the read gets the flag from before it."""


class UnknownDatapath(CoprocessorDatapath):
    """A datapath in which None is a value that depends on the inputs."""

    def shown_flag(self, is_busy: bool) -> int:
        is_earlier = is_busy and self.running.tests
        if (self.earlier_flag if is_earlier else self.flag) is None:
            raise UnknownFlagRead(is_earlier)
        return super().shown_flag(is_busy)

    def answer(self, flag: int, is_earlier: bool) -> None:
        self.earlier_flag = flag
        if not is_earlier:
            self.flag = flag


class PausedRun(NamedTuple):
    """A run that is set aside, about to begin an instruction."""

    cycle: int
    idle: frozenset[int]
    controllers: list[tuple[Any, ...]]
    activity: tuple[Any, ...]
    registers: list[int | None]

    @staticmethod
    def of(turns: Interleaving, datapath: CoprocessorDatapath) -> "PausedRun":
        contents = [controller.contents for controller in turns.controllers]
        registers = datapath.registers[:]
        return PausedRun(turns.cycle, turns.idle, contents, datapath.activity, registers)

    def restore(self, turns: Interleaving, datapath: CoprocessorDatapath) -> None:
        turns.cycle, turns.idle = self.cycle, self.idle
        datapath.activity, datapath.registers[:] = self.activity, self.registers
        for controller, contents in zip(turns.controllers, self.controllers, strict=True):
            controller.contents = contents
