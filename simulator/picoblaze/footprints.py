"""What a controller's instructions read and write, as places."""

from collections.abc import Callable
from functools import cache

from ...isa.picoblaze.instructions import CONDITIONS, REGISTERS, Instruction, Keyword, Role
from ...isa.picoblaze.target import PicoblazeTarget
from ..probing import Access, Place, Step
from .blocks import CARRY, ZERO, BlockWriter
from .controller import Controller

STATE_NAMES = (*(f"s{number:X}" for number in range(REGISTERS)), "Z", "C")


def footprint(target: PicoblazeTarget, instruction: Instruction) -> tuple[list[int], list[int]]:
    """The indices in a controller's `state` that it reads, and those that it writes."""
    writer = BlockWriter(target, 0)
    writer.add(instruction)
    return writer.footprint()


class Footprints:
    """The registers, flags and scratchpad of one controller, whose names end in `suffix`."""

    def __init__(self, controller: Controller, target: PicoblazeTarget, suffix: str = "") -> None:
        self._controller = controller
        self._target = target
        self._places = [Place(name + suffix) for name in STATE_NAMES]
        self._indices = {place: index for index, place in enumerate(self._places)}
        self._scratchpad = "scratchpad" + suffix
        self._uses = cache(self._uses)

    def owns(self, place: Place) -> bool:
        return place in self._indices or place.memory == self._scratchpad

    def inspect(self, place: Place) -> int:
        cells, index = self._cell(place)
        return cells[index]

    def alter(self, place: Place, value: int) -> None:
        cells, index = self._cell(place)
        cells[index] = value

    def width(self, place: Place) -> int:
        return 1 if self._indices.get(place) in (ZERO, CARRY) else 8

    def step(self, cycle: int, address: int, carry_out: Callable[[], None]) -> Step:
        """`carry_out` runs the instruction that the controller stands at."""
        if not (instruction := self._controller.instruction(self._controller.pc)):
            carry_out()  # which says that it is illegal
            return Step(cycle, address)
        (sources, results), (mnemonic, keyword, _) = self._uses(instruction), instruction.form
        if mnemonic in ("FETCH", "STORE"):
            cell = self._second_operand(instruction) % self._target.controller.scratchpad
            sources = sources + [Place(self._scratchpad, cell)] * (mnemonic == "FETCH")
            results = results + [Place(self._scratchpad, cell)] * (mnemonic == "STORE")
        reads = self._accesses(sources)
        carry_out()
        flag = self._places[ZERO if keyword in (Keyword.Z, Keyword.NZ) else CARRY]
        steered_by = flag if keyword in CONDITIONS else None
        return Step(cycle, address, reads, self._accesses(results), steered_by=steered_by)

    def _uses(self, instruction: Instruction) -> tuple[list[Place], list[Place]]:
        reads, writes = footprint(self._target, instruction)
        return [self._places[index] for index in reads], [self._places[index] for index in writes]

    def _second_operand(self, instruction: Instruction) -> int:
        number = instruction.operands[1]
        is_pointer = instruction.form.roles[1] is Role.POINTER
        return self.inspect(self._places[number]) if is_pointer else number

    def _accesses(self, places: list[Place]) -> list[Access]:
        return [(place, self.inspect(place)) for place in places]

    def _cell(self, place: Place) -> tuple[list[int], int]:
        if place.number is None:
            return self._controller.state, self._indices[place]
        return self._controller.scratchpad, place.number
