"""The coprocessor's datapath on numbers, as its controllers see it through their ports."""

from functools import cache
from typing import Any

from ...diagnostics import plural
from ...isa import CoprocessorTarget, Memory
from ...isa.picoblaze.commands import (
    ACCUMULATOR,
    BUSY,
    FLAG,
    Command,
    CommandOpcode,
    Plain,
    flag_of,
    operation,
)
from ...isa.picoblaze.target import CLOCKS
from ...isa.refusals import Fault
from .peripheral import Peripheral

DatapathActivity = tuple[Any, ...]
"""A copy of a datapath's state, without its registers. A plain tuple is the quickest to copy."""


class CoprocessorDatapath(Peripheral):
    """A peripheral that takes a command at each OUTPUT, and shows its status to each INPUT.

    A command's result is computed at once. Until its latency has passed, the datapath refuses
    another command, and shows the flag from before it.
    """

    def __init__(self, target: CoprocessorTarget, initial: Memory) -> None:
        self.registers: list[int | None] = [
            word if number in initial.written else None for number, word in enumerate(initial.words)
        ]
        """The registers, with the accumulator among them. None marks one that was never written."""
        self.target = target
        self._decode = cache(target.decode_command)
        self._latencies = {opcode: target.latency(opcode) for opcode in CommandOpcode}
        self._operations = {
            opcode: operation(opcode, Plain(target.field)) for opcode in CommandOpcode
        }
        self.reset()

    def reset(self) -> None:
        self.registers[ACCUMULATOR] = None
        self.flag: int | None = 0
        self.earlier_flag: int | None = 0
        """The flag from before the last command."""
        self.running = Command(CommandOpcode.BYTE, 0)
        """The last command. It came in the cycle `strobed_at`, and is done by `free_at`."""
        self.strobed_at = self.free_at = 0
        self.stops_at: int | None = None
        """The cycle in which the run ends, if the last command has `stop`."""

    @property
    def activity(self) -> DatapathActivity:
        times = self.strobed_at, self.free_at, self.stops_at
        return self.flag, self.earlier_flag, self.running, times

    @activity.setter
    def activity(self, saved: DatapathActivity) -> None:
        self.flag, self.earlier_flag, self.running, times = saved
        self.strobed_at, self.free_at, self.stops_at = times

    def postpone(self, cycles: int) -> None:
        """Moves the times of the last command so many cycles later."""
        self.strobed_at += cycles
        self.free_at += cycles
        if self.stops_at is not None:
            self.stops_at += cycles

    def stop_before(self, cycle: int) -> int | None:
        """The cycle in which the run ends, if an instruction begun in `cycle` would outlast it."""
        return self.stops_at if self.stops_at and self.stops_at < cycle + CLOCKS else None

    def read(self, port: int, cycle: int) -> int:
        is_busy = cycle < self.free_at
        status = BUSY if is_busy else 0
        if self.shown_flag(is_busy):
            status |= FLAG
        return status

    def shown_flag(self, is_busy: bool) -> int:
        """The flag that an INPUT sees."""
        flag = self.earlier_flag if is_busy else self.flag
        return flag or 0

    def write(self, port: int, value: int, cycle: int) -> None:
        if (command := self._decode(port, value)) is None:
            raise Fault(f"illegal command: port {port:02X} with data {value:02X} spells none")
        if cycle < self.free_at:
            early = plural(self.free_at - cycle, "cycle")
            raise Fault(
                f"busy datapath: `{command}` comes {early} too early after `{self.running}`"
            )
        self.running, self.earlier_flag = command, self.flag
        self.strobed_at, self.free_at = cycle, cycle + self._latencies[command.opcode]
        result, flag = self.outcome(command)
        self.registers[ACCUMULATOR] = self.registers[command.destination] = result
        if command.tests:
            self.flag = flag
        self.stops_at = self.free_at if command.stops else None

    @property
    def effect(self) -> dict[str, int | None]:
        """The values that the last command has left, as co-simulation compares them."""
        stored = self.registers[self.running.destination] if self.running.destination else 0
        return {"acc": self.registers[ACCUMULATOR], "flag": self.flag, "destination": stored}

    def outcome(self, command: Command) -> tuple[int | None, int | None]:
        """A command's result, and the flag that its test would give."""
        opcode = command.opcode
        source = command.source if opcode is CommandOpcode.BYTE else self._load(command.source)
        accumulator = self._load(ACCUMULATOR) if opcode.reads_accumulator else 0
        result = self._operations[opcode](accumulator, source, self.flag or 0)
        return result, flag_of(opcode, accumulator, source, result)

    def _load(self, register: int) -> int:
        if (value := self.registers[register]) is None:
            name = f"r{register}" if register else "the accumulator"
            raise Fault(f"`{self.running}` reads {name}, which was never written")
        return value
