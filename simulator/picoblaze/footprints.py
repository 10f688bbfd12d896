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
from .blocks import CARRY, ZERO, Footprint, PicoblazeBlockWriter
from .controller import Controller

STATE_NAMES = (*(f"s{number:X}" for number in range(REGISTERS)), "Z", "C")


def name_suffix(number: int) -> str:
    """What the names of a controller's places end in: nothing for the first, `'` for the second."""
    return "'" * number


def footprint(target: PicoblazeTarget, instruction: PicoblazeInstruction) -> Footprint:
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
        """Calls `carry_out` to run the controller's next instruction, and returns what that did."""
        if not (instruction := self._controller.instruction(self._controller.pc)):
            carry_out()  # which says that it is illegal
            return ProbedStep(cycle, address)
        sources, results = self._uses(instruction)
        mnemonic, keyword, _ = instruction.form
        if mnemonic == "FETCH":
            sources = [*sources, self._scratchpad_place(instruction)]
        elif mnemonic == "STORE":
            results = [*results, self._scratchpad_place(instruction)]
        reads = self._accesses(sources)
        carry_out()
        steered_by = None
        if keyword in CONDITIONS:
            steered_by = self._places[ZERO if keyword in (Keyword.Z, Keyword.NZ) else CARRY]
        return ProbedStep(cycle, address, reads, self._accesses(results), steered_by=steered_by)

    def _uses(self, instruction: PicoblazeInstruction) -> tuple[list[Storage], list[Storage]]:
        """The registers and flags that an instruction reads, and those that it writes."""
        reads, writes = footprint(self._target, instruction)
        return [self._places[index] for index in reads], [self._places[index] for index in writes]

    def _scratchpad_place(self, instruction: PicoblazeInstruction) -> Storage:
        """The byte that a FETCH or a STORE would address now."""
        address = instruction.operands[1]
        if instruction.form.roles[1] is OperandField.POINTER:
            address = self.inspect(self._places[address])
        return Storage(self._scratchpad, address % self._target.controller.scratchpad)

    def _accesses(self, places: list[Storage]) -> list[Access]:
        return [(place, self.inspect(place)) for place in places]

    def _cell(self, place: Storage) -> tuple[list[int], int]:
        """The controller's list that holds a place, and the index in it."""
        if place.number is None:
            return self._controller.state, self._indices[place]
        return self._controller.scratchpad, place.number
