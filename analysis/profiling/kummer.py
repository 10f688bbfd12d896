"""The activity of a Kummer core.

Its units work side by side. An operation lasts from its READ to its WRITE, both on the one bus.
"""

from collections import defaultdict, deque
from functools import cache
from typing import NamedTuple

from ...isa import Image
from ...isa.kummer.instructions import KummerInstruction, KummerOpcode, Unit, UnitKind, UnitMode
from ...isa.kummer.target import KummerTarget
from ...simulator.probing import Probe, ProbedStep, Storage
from .activity import Activity, BusySpan, TimedOperation, places_of

_BUS = "bus"


class _Started(NamedTuple):
    """A READ whose WRITE is still to come."""

    transfer: BusySpan
    instruction: KummerInstruction
    operands: list[Storage]


class KummerActivity(Activity[KummerTarget]):
    bottleneck = "the bus"
    OVERLAPS_ROUNDS = True

    def __init__(self, image: Image[KummerTarget], probe: Probe) -> None:
        super().__init__(image, probe)
        self._decode = cache(image.target.decode)
        self._in_flight = defaultdict[Unit, deque[_Started]](deque)

    @property
    def units(self) -> list[str]:
        return [_BUS, *map(str, self._image.target.all_units)]

    def add(self, step: ProbedStep, text: str) -> None:
        instruction = self._decode(self._image.program.words[step.address])
        assert instruction
        opcode, unit, _ = instruction.form
        task = BusySpan(_BUS, step.cycle, self._probe.cycle, step.address, text)
        self.instructions.append(task)
        if opcode not in (KummerOpcode.NOP, KummerOpcode.WAIT):
            self.others.append(task)
            self.queued.append(task)
        if unit and opcode is KummerOpcode.READ:
            self._in_flight[unit].append(_Started(task, instruction, places_of(step.reads)))
        elif unit:
            started = self._in_flight[unit].popleft()
            read = started.transfer
            whole_text = _operation_text(started.instruction, instruction)
            whole = BusySpan(str(unit), read.start, task.end, read.address, whole_text)
            self.operations.append(
                TimedOperation(whole, started.operands, step.written, read.end, task.address)
            )


@cache
def _operation_text(read: KummerInstruction, write: KummerInstruction) -> str:
    """A READ and its WRITE as one assignment, such as `[4] = [0] * [2]`."""
    a, b = read.operands
    _, unit, modes = read.form
    results = ", ".join(f"[{address}]" for address in write.operands)
    if unit and unit.kind is UnitKind.CSWAP:
        return f"{results} = cswap [{a}], [{b}]"
    if unit and unit.kind is UnitKind.MULT:
        return f"{results} = [{a}] * [{b}]"
    sign = "-" if UnitMode.SUB in modes else "+"
    return f"{results} = [{a}] {sign} [{b}]"
