"""What a controller's instructions read and write, as places."""

from collections.abc import Callable
from functools import cache

from ...isa.picoblaze.instructions import (
    CONDITIONS,
    REGISTERS,
    Keyword,
    OperandField,
    PicoblazeInstruction,
)
from ...isa.picoblaze.target import PicoblazeTarget
from ..probing import Access, ProbedStep, Storage
from .blocks import CARRY, ZERO, PicoblazeBlockWriter
from .controller import Controller

STATE_NAMES = (*(f"s{number:X}" for number in range(REGISTERS)), "Z", "C")


def footprint(
    target: PicoblazeTarget, instruction: PicoblazeInstruction
) -> tuple[list[int], list[int]]:
    """The indices in a controller's `state` that it reads, and those that it writes."""
    writer = PicoblazeBlockWriter(target, 0)
    writer.add(instruction)
    return writer.footprint()


class ControllerFootprints:
    """The registers, flags and scratchpad of one controller, whose names end in `suffix`."""

    def __init__(self, controller: Controller, target: PicoblazeTarget, suffix: str = "") -> None:
        self._controller = controller
        self._target = target
        self._places = [Storage(name + suffix) for name in STATE_NAMES]
        self._indices = {place: index for index, place in enumerate(self._places)}
        self._scratchpad = "scratchpad" + suffix
        self._uses = cache(self._uses)

    def owns(self, place: Storage) -> bool:
        return place in self._indices or place.memory == self._scratchpad

    def inspect(self, place: Storage) -> int:
        cells, index = self._cell(place)
        return cells[index]

    def alter(self, place: Storage, value: int) -> None:
        cells, index = self._cell(place)
        cells[index] = value

    def width(self, place: Storage) -> int:
        return 1 if self._indices.get(place) in (ZERO, CARRY) else 8

    def step(self, cycle: int, address: int, carry_out: Callable[[], None]) -> ProbedStep:
        """`carry_out` runs the instruction that the controller stands at."""
        if not (instruction := self._controller.instruction(self._controller.pc)):
            carry_out()  # which says that it is illegal
            return ProbedStep(cycle, address)
        (sources, results), (mnemonic, keyword, _) = self._uses(instruction), instruction.form
        if mnemonic in ("FETCH", "STORE"):
            cell = self._second_operand(instruction) % self._target.controller.scratchpad
            sources = sources + [Storage(self._scratchpad, cell)] * (mnemonic == "FETCH")
            results = results + [Storage(self._scratchpad, cell)] * (mnemonic == "STORE")
        reads = self._accesses(sources)
        carry_out()
        flag = self._places[ZERO if keyword in (Keyword.Z, Keyword.NZ) else CARRY]
        steered_by = flag if keyword in CONDITIONS else None
        return ProbedStep(cycle, address, reads, self._accesses(results), steered_by=steered_by)

    def _uses(self, instruction: PicoblazeInstruction) -> tuple[list[Storage], list[Storage]]:
        reads, writes = footprint(self._target, instruction)
        return [self._places[index] for index in reads], [self._places[index] for index in writes]

    def _second_operand(self, instruction: PicoblazeInstruction) -> int:
        number = instruction.operands[1]
        is_pointer = instruction.form.roles[1] is OperandField.POINTER
        return self.inspect(self._places[number]) if is_pointer else number

    def _accesses(self, places: list[Storage]) -> list[Access]:
        return [(place, self.inspect(place)) for place in places]

    def _cell(self, place: Storage) -> tuple[list[int], int]:
        if place.number is None:
            return self._controller.state, self._indices[place]
        return self._controller.scratchpad, place.number
