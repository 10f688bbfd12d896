"""Allocated lines to assembly text."""

from collections.abc import Callable
from itertools import product

from ...diagnostics import Source as SourceFile
from ...isa import Entry, Origin
from ...isa.microecc import text
from ...isa.microecc.instructions import Form, Instruction, Opcode, Slot
from .allocation import Allocation
from .code import Constant, Copy, Register, Source
from .lines import Line, Listing
from .machine import Machine

_SIGNS = {
    Opcode.ADD: "+",
    Opcode.SUB: "-",
    Opcode.MUL: "*",
    Opcode.IADD: "+",
    Opcode.ISUB: "-",
    Opcode.CGT: ">",
    Opcode.CEQ: "==",
    Opcode.BIT: "bit",
}


class Emitter:
    def __init__(self, machine: Machine, allocation: Allocation, scratch: Slot | None) -> None:
        self._machine = machine
        self._allocation = allocation
        self._scratch = scratch
        self._data: dict[Slot, int] = {}

    def slot(self, source: Source) -> Slot:
        """Its place; a constant's is filled in the data section."""
        allocation = self._allocation
        slot = allocation.slots.get(source) or allocation.extra.get(source) or allocation.zeros[0]
        if isinstance(source, Constant):
            self._data[slot] = int(source.value)
        return slot

    def assembly(
        self, entry: Entry, listing: Listing, file_name: Callable[[SourceFile], str]
    ) -> str:
        code: list[str] = []
        origin = None
        for line in listing:
            if isinstance(line, str):
                code.append(f"{line}:")
                continue
            if origin != (origin := Origin(file_name(line.span.source), line.span.line)):
                code.append(text.origin_line(origin))
            code.append(self._instruction(line))
        header = text.header_lines(self._machine.target, self._machine.field)
        data = [text.data_line(slot, value) for slot, value in sorted(self._data.items())]
        return "\n".join([*header, "", *data, "", *text.entry_lines(entry), *code]) + "\n"

    def _instruction(self, line: Line) -> str:
        opcode, work = line.opcode, line.work
        if opcode.form.is_control:
            return text.instruction_line(f"{opcode.name:<4} {line.target or ''}".rstrip())
        if work is None:
            result = [self._scratch] if opcode.form is Form.ARITHMETIC and self._scratch else []
            return text.instruction_line(str(self._with_zeros(opcode, *result)), "padding")
        if isinstance(work, Copy):
            instruction = self._with_zeros(opcode, self.slot(work.result), self.slot(work.source))
            meaning = self._name(work.source)
        else:
            operands = (work.result, *work.sources) if work.result else work.sources
            instruction = self._machine.ordered(opcode, tuple(map(self.slot, operands)))
            meaning = f" {_SIGNS[opcode]} ".join(map(self._name, work.sources))
        comment = f"{self._name(work.result)} = {meaning}" if work.result else meaning
        return text.instruction_line(str(instruction), comment if comment.strip("_=+-* ") else "")

    def _with_zeros(self, opcode: Opcode, *given: Slot) -> Instruction:
        """Fill the remaining operands with zeros from banks that the rule allows."""
        for zeros in product(self._allocation.zeros, repeat=len(opcode.form.value) - len(given)):
            slots = (*given, *zeros)
            if self._machine.permits(opcode, tuple(slot.bank for slot in slots)):
                self._data |= dict.fromkeys(zeros, 0)
                return self._machine.ordered(opcode, slots)
        raise AssertionError("the machine has checked that it can copy between any banks")

    def _name(self, source: Source) -> str:
        if isinstance(source, Register):
            return source.name or "_"
        return str(int(source.value)) if source.value < 1 << 20 else "constant"
