"""Runs a coprocessor's controllers on unknown inputs.

The controllers learn nothing of the inputs but the flags that they read. So such a run goes as far
as a read that could get either answer, and can be taken up again with each.
"""

from typing import NamedTuple

from .controller import ControllerContents
from .datapath import CoprocessorDatapath, DatapathActivity
from .interleaving import Interleaving


class UnknownFlagRead(Exception):
    """Stops a run at a read of an unknown flag. The reading instruction has changed nothing yet."""

    def __init__(self, is_earlier: bool) -> None:
        self.is_earlier = is_earlier
        """Whether a command is still busy with its test, so that the read gets the earlier flag."""


class UnknownDatapath(CoprocessorDatapath):
    """A datapath in which None is a value that depends on the inputs."""

    def shown_flag(self, is_busy: bool) -> int:
        is_earlier = is_busy and self.running.tests
        flag = self.earlier_flag if is_earlier else self.flag
        if flag is None:
            raise UnknownFlagRead(is_earlier)
        return super().shown_flag(is_busy)

    def answer(self, flag: int, is_earlier: bool) -> None:
        """Decides the flag that an `UnknownFlagRead` wanted, so that the run can go on."""
        self.earlier_flag = flag
        if not is_earlier:
            self.flag = flag


class PausedRun(NamedTuple):
    """A run that is set aside, about to begin an instruction."""

    cycle: int
    idle: frozenset[int]
    controllers: list[ControllerContents]
    activity: DatapathActivity
    registers: list[int | None]

    @staticmethod
    def of(interleaving: Interleaving, datapath: CoprocessorDatapath) -> "PausedRun":
        contents = [controller.contents for controller in interleaving.controllers]
        registers = datapath.registers[:]
        return PausedRun(
            interleaving.cycle, interleaving.idle, contents, datapath.activity, registers
        )

    def restore(self, interleaving: Interleaving, datapath: CoprocessorDatapath) -> None:
        interleaving.cycle, interleaving.idle = self.cycle, self.idle
        datapath.activity, datapath.registers[:] = self.activity, self.registers
        for controller, contents in zip(interleaving.controllers, self.controllers, strict=True):
            controller.contents = contents
