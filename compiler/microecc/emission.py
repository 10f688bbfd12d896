"""Allocated lines to assembly text."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from ...isa import Entry, Location, Origin, Port, text
from ...isa.microecc.instructions import Form, Instruction, Opcode, Slot
from ..backend import Interface
from .code import Copy, Register, Source
from .lines import Line, Listing
from .machine import Machine
from .slots import Allocation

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
    def __init__(self, machine: Machine, allocation: Allocation, interface: Interface) -> None:
        self._machine = machine
        self._allocation = allocation
        self._interface = interface
        self._data: dict[Slot, int] = {}

    def assembly(self, listing: Listing) -> str:
        code, origin = text.entry_lines(self._entry(), self._machine.target.name_of), None
        for line in listing:
            if isinstance(line, str):
                code.append(f"{line}:")
                continue
            file = self._interface.file_name(line.span.source)
            if origin != (origin := Origin(file, line.span.line)):
                code.append(text.origin_line(origin))
            code.append(self._instruction(line))
        header = text.header_lines(self._machine.target, self._machine.field)
        data = [text.data_line(slot, value) for slot, value in sorted(self._data.items())]
        return "\n".join([*header, "", *data, "", *code]) + "\n"

    def _entry(self) -> Entry:
        code, interface = self._allocation.code, self._interface

        def place(source: Source) -> Location:
            return self._machine.target.location(self._slot(source))

        def placed(ports: Sequence[Port], registers: Sequence[Register]) -> tuple[Port, ...]:
            pairs = zip(ports, registers, strict=False)  # the status may follow the outputs
            return tuple(replace(port, location=place(register)) for port, register in pairs)

        inputs = placed(interface.inputs, code.main.params)
        outputs = placed(interface.outputs, code.main.results)
        return Entry(code.main.name, 0, inputs, outputs, place(code.status))

    def _slot(self, source: Source) -> Slot:
        """Its place. A constant's is entered in the data section."""
        if isinstance(source, Register):
            return self._allocation.slots[source]
        slot = self._allocation.slots.get(source) or self._allocation.zeros[0]
        assert source in self._allocation.slots or source.value == 0
        self._data[slot] = int(source.value)
        return slot

    def _instruction(self, line: Line) -> str:
        opcode, work = line.opcode, line.work
        if opcode.form.is_control:
            return text.instruction_line(f"{opcode.name:<4} {line.target or ''}".rstrip())
        if work is None:
            scratch = self._allocation.scratch
            result = [scratch] if opcode.form is Form.ARITHMETIC and scratch else []
            return text.instruction_line(str(self._with_zeros(opcode, *result)), "padding")
        if isinstance(work, Copy):
            instruction = self._with_zeros(opcode, self._slot(work.result), self._slot(work.source))
            meaning = self._name(work.source)
        else:
            operands = (work.result, *work.sources) if work.result else work.sources
            instruction = self._machine.ordered(opcode, tuple(map(self._slot, operands)))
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
