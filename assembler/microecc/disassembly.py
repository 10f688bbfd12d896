"""MicroECC's words and data as text."""

from collections.abc import Iterator
from functools import cached_property

from ...isa.microecc.alu import Alu
from ...isa.microecc.instructions import Form, Opcode
from ...isa.microecc.memory import initial_slots
from ...isa.microecc.setup import setup_data
from ...isa.microecc.target import MicroeccTarget
from ...isa.refusals import Fault
from ...isa.text import data_line
from ..disassembly import Disassembly, Reading


class MicroeccDisassembly(Disassembly[MicroeccTarget]):
    def read(self, word: int) -> Reading | None:
        instruction = self._image.target.decode(word)
        if instruction is None or self._image.target.objection(instruction):
            return None
        try:
            cycles = self._alu.cycles(instruction)
        except Fault:
            cycles = None
        opcode = instruction.opcode
        return Reading(
            str(instruction),
            cycles,
            stops=opcode in (Opcode.END, Opcode.RET),
            jumps_to=instruction.target if opcode.form is Form.JUMP else None,
            with_label=lambda label: f"{opcode.name:<4} {label}",
        )

    def _data_lines(self) -> Iterator[str]:
        """Every initial value but those that the field's directive brings back."""
        image = self._image
        setup = setup_data(image.field, image.target) if image.field else {}
        for slot, value in initial_slots(image).items():
            if setup.get(slot.number) != value:
                yield data_line(slot, value)

    @cached_property
    def _alu(self) -> Alu:
        return Alu(self._image.target, initial_slots(self._image).get)
