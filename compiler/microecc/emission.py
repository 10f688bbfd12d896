"""Allocated lines to assembly text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product, starmap

from ...isa import Entry, Location, Name, Origin, Port, text
from ...isa.microecc.instructions import Form, Instruction, Opcode, Slot
from ...isa.names import FLAG, When, with_names
from .. import naming
from ..backend import Interface
from .any_curve import value_on
from .code import Copy, Named, Register, Source, Step
from .code import Entry as CodeEntry
from .layout import start_of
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
    """`curve` says whose data it writes, if the code is for several."""

    def __init__(
        self, machine: Machine, allocation: Allocation, interfaces: Sequence[Interface], curve: int
    ) -> None:
        self._machine = machine
        self._allocation = allocation
        self._interfaces = interfaces
        self._curve = curve
        self._data: dict[Slot, int] = {}

    def assembly(self, listing: Listing) -> str:
        target, entries, origin = self._machine.target, self._allocation.code.entries, None
        starts = dict(
            zip(map(start_of, entries), map(self._entry, entries, self._interfaces), strict=True)
        )
        code = text.org_lines(self._machine.placement.origin)
        for line in listing:
            if isinstance(line, str) and line in starts:
                code += ["", *text.entry_lines(starts[line], target.name_of)]
            elif isinstance(line, str):
                code.append(f"{line}:")
            else:
                file = self._interfaces[0].file_name(line.span.source)
                if origin != (origin := Origin(file, line.span.line)):
                    code.append(text.origin_line(origin))
                code.append(with_names(self._instruction(line), self._names(line), target, origin))
        header, bits = text.header_lines(target, self._machine.field), target.slot_bits
        values = ((slot, value_on(self._curve, v, bits)) for slot, v in sorted(self._data.items()))
        return "\n".join([*header, "", *starmap(text.data_line, values), *code]) + "\n"

    def _entry(self, entry: CodeEntry, interface: Interface) -> Entry:
        def place(source: Source) -> Location:
            return self._machine.target.location(self._slot(source))

        def placed(port: Port, register: Register) -> Port:
            is_scaled = (
                self._machine.is_montgomery and interface.is_routine and port.type == "field"
            )
            encoding = "montgomery" if is_scaled else "plain"
            return replace(port, location=place(register), encoding=encoding)

        inputs = tuple(map(placed, interface.inputs, entry.params))
        outputs = tuple(map(placed, interface.outputs, entry.outputs))
        status = entry.status and place(entry.status)
        return Entry(entry.name, 0, inputs, outputs, status, interface.returns)

    def _slot(self, source: Source) -> Slot:
        """Its place. A constant's is entered in the data section."""
        if isinstance(source, Register):
            return self._allocation.slots[source]
        slot = self._allocation.slots.get(source) or self._allocation.zeros[0]
        assert source in self._allocation.slots or source.value == 0
        self._data[slot] = int(source.value)
        return slot

    def _names(self, line: Line) -> list[Name]:
        machine, file_name = self._machine, self._interfaces[0].file_name

        def spelt(marks: Sequence[Named], when: When) -> Iterator[Name]:
            for holder, bindings, is_element in marks:
                if isinstance(holder, Register):
                    holder = machine.target.location(self._slot(holder))
                is_scaled = is_element and machine.is_montgomery
                yield from naming.placed(bindings, holder, file_name, is_scaled, when)

        tested = line.work.flag_names if isinstance(line.work, Step) else ()
        in_flag = naming.placed(tested, FLAG, file_name)
        return naming.latest([*spelt(line.before, "before"), *in_flag, *spelt(line.after, "after")])

    def _instruction(self, line: Line) -> str:
        opcode, work = line.opcode, line.work
        if opcode.form.is_control:
            return text.instruction_line(f"{opcode.name:<4} {line.target or ''}".rstrip())
        if work is None:
            scratch = self._allocation.scratch
            result = [scratch] if opcode.form is Form.ARITHMETIC and scratch else []
            return text.instruction_line(str(self._with_zeros(opcode, *result)), "padding")
        if isinstance(work, Copy):
            instruction = self._copy(opcode, work)
            meaning = self._name(work.source)
        else:
            operands = (work.result, *work.sources) if work.result else work.sources
            instruction = self._machine.ordered(opcode, tuple(map(self._slot, operands)))
            meaning = f" {_SIGNS[opcode]} ".join(map(self._name, work.sources))
        comment = f"{self._name(work.result)} = {meaning}" if work.result else meaning
        return text.instruction_line(str(instruction), comment if comment.strip("_=+-* ") else "")

    def _copy(self, opcode: Opcode, copy: Copy) -> Instruction:
        """The exits' zeros have no slot of their own. They take one twice, if the rule allows."""
        result = self._slot(copy.result)
        for zero in () if copy.source in self._allocation.slots else self._allocation.zeros:
            if self._machine.permits(opcode, (result.bank, zero.bank, zero.bank)):
                self._data[zero] = 0
                return Instruction(opcode, (result, zero, zero))
        return self._with_zeros(opcode, result, self._slot(copy.source))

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
