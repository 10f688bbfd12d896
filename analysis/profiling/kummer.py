"""A Kummer core's units work side by side, each from a READ on the one bus to a WRITE."""

from collections import defaultdict, deque
from functools import cache

from ...isa import Image
from ...isa.kummer.instructions import Instruction, Mode, Opcode, Unit, UnitKind
from ...isa.kummer.target import KummerTarget
from ...simulator.probing import Place, Probe, Step
from .activity import Activity, Operation, Task, places_of

_BUS = "bus"


class KummerActivity(Activity[KummerTarget]):
    bottleneck = "the bus"
    OVERLAPS_ROUNDS = True

    def __init__(self, image: Image[KummerTarget], probe: Probe) -> None:
        super().__init__(image, probe)
        self._decode = cache(image.target.decode)
        self._in_flight = defaultdict[Unit, deque[tuple[Task, Instruction, list[Place]]]](deque)

    @property
    def units(self) -> list[str]:
        return [_BUS, *map(str, self._image.target.all_units)]

    def add(self, step: Step, text: str) -> None:
        instruction = self._decode(self._image.program.words[step.address])
        assert instruction
        opcode, unit, _ = instruction.form
        task = Task(_BUS, step.cycle, self._probe.cycle, step.address, text)
        self.instructions.append(task)
        if opcode not in (Opcode.NOP, Opcode.WAIT):
            self.others.append(task)
            self.queued.append(task)
        if unit and opcode is Opcode.READ:
            self._in_flight[unit].append((task, instruction, places_of(step.reads)))
        elif unit:
            first, read, operands = self._in_flight[unit].popleft()
            whole = Task(str(unit), first.start, task.end, first.address, _spelt(read, instruction))
            self.operations.append(
                Operation(whole, operands, step.written, first.end, task.address)
            )


@cache
def _spelt(read: Instruction, write: Instruction) -> str:
    (a, b), (_, unit, modes) = read.operands, read.form
    results = ", ".join(f"[{address}]" for address in write.operands)
    if unit and unit.kind is UnitKind.CSWAP:
        return f"{results} = cswap [{a}], [{b}]"
    sign = "*" if unit and unit.kind is UnitKind.MULT else "-" if Mode.SUB in modes else "+"
    return f"{results} = [{a}] {sign} [{b}]"
