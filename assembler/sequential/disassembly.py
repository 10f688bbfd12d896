"""Disassembles the words and the data of a sequential core."""

from collections.abc import Iterator
from functools import cached_property

from ...isa import SequentialTarget
from ...isa.refusals import Fault
from ...isa.sequential.alu import Alu
from ...isa.sequential.meaning import Control
from ...isa.sequential.memory import initial_slots, preloaded_slots
from ...isa.sequential.setup import setup_data
from ...isa.text import data_line
from ..disassembly import Disassembly, Reading


class SequentialDisassembly(Disassembly[SequentialTarget]):
    def read(self, word: int, address: int) -> Reading | None:
        """Decodes a word; None if it is illegal, or if its text would not assemble to it."""
        target = self._image.target
        instruction = target.decode(word)
        if (
            instruction is None
            or target.violation(instruction)
            or target.encode(instruction) != word
        ):
            return None
        opcode, destination = instruction.opcode, target.destination(instruction, address)
        if destination is not None and (
            destination in self._forbidden
            or target.target_value(opcode, address, destination) is None
        ):
            return None
        try:
            cycles = self._alu.cycles(instruction)
        except Fault:
            cycles = None
        return Reading(
            instruction.text(destination),
            cycles,
            stops=opcode.control in (Control.STOP, Control.RETURN),
            jumps_to=destination,
            with_label=instruction.text,
        )

    def _data_lines(self) -> Iterator[str]:
        """A `.data` line for each initial value, except those that naming the field sets anyway."""
        image = self._image
        setup = setup_data(image.field, image.target) if image.field else {}
        for slot, value in preloaded_slots(image).items():
            if setup.get(slot.number) != value:
                yield data_line(slot, value)

    @cached_property
    def _forbidden(self) -> set[int]:
        return self._image.target.forbidden_destinations(
            max(self._image.program.written, default=0)
        )

    @cached_property
    def _alu(self) -> Alu:
        return Alu(self._image.target, self._image.field, initial_slots(self._image).get)
