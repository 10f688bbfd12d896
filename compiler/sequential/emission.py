"""Allocated lines to assembly text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product, starmap

from ...isa import DebugName, Entry, Location, Origin, Port, text
from ...isa.fixed_control.text import bundle_text
from ...isa.names import FLAG, When, with_names
from ...isa.sequential.expressions import WordOperator
from ...isa.sequential.instructions import Instruction, Slot
from .. import naming
from ..backend import Interface
from ..machine.code import MachineEntry as CodeEntry
from ..machine.code import Register, RegisterNames
from .any_curve import value_on
from .code import ConstantRead, Source, Step
from .layout import start_of
from .lines import Listing, WordLine
from .machine import InstructionSet
from .slots import Allocation

_SIGNS = {
    WordOperator.SUM: "+",
    WordOperator.DIFFERENCE: "-",
    WordOperator.PRODUCT: "*",
    WordOperator.ADD: "+",
    WordOperator.SUBTRACT: "-",
    WordOperator.XOR: "xor",
    WordOperator.GREATER: ">",
    WordOperator.EQUAL: "==",
    WordOperator.BIT: "bit",
}


class SequentialEmitter:
    """`curve` says whose data it writes, if the code is for several."""

    def __init__(
        self,
        machine: InstructionSet,
        allocation: Allocation,
        interfaces: Sequence[Interface],
        curve: int,
    ) -> None:
        self._machine = machine
        self._target = machine.target
        self._allocation = allocation
        self._interfaces = interfaces
        self._curve = curve
        self._data: dict[Slot, int] = {}

    def assembly(self, listing: Listing) -> str:
        target, entries = self._target, self._allocation.code.entries
        starts = dict(
            zip(map(start_of, entries), map(self._entry, entries, self._interfaces), strict=True)
        )
        code = [*text.org_lines(self._machine.placement.origin), *self.code_lines(listing, starts)]
        header, bits = text.header_lines(target, self._machine.field), target.slot_bits
        if target.stores_second_modulus:
            header.append(f".second_modulus {self._machine.second_modulus:#x}")
        stored = sorted(self._data.items()) if target.data.preloaded else []
        values = (
            (s, value_on(self._curve, v, bits)) for s, v in stored if s not in target.fixed_values
        )
        return "\n".join([*header, "", *starmap(text.data_line, values), *code]) + "\n"

    def code_lines(
        self, listing: Sequence[WordLine | str], starts: Mapping[str, Entry] | None = None
    ) -> list[str]:
        """`starts` are the entries, by their labels."""
        target, code, origin = self._target, list[str](), None
        for line in listing:
            if isinstance(line, WordLine):
                span, previous = line.step.span, origin
                origin = Origin(self._interfaces[0].file_name(span.source), span.line)
                if origin != previous:
                    code.append(text.origin_line(origin))
                word = text.instruction_line(self._text(line), self._comment(line))
                code.append(with_names(word, self._names(line), target, origin))
            elif starts and line in starts:
                code += ["", *text.entry_lines(starts[line], target.name_of)]
            else:
                code.append(f"{line}:")
        return code

    def _text(self, line: WordLine) -> str:
        if not self._target.has_bundles:
            return self._instruction(line.step).text(line.target)
        steps = [step for step in (line.step, *line.parallel) if step.opcode.unit]
        fields = self._target.word_fields.items()
        others = {
            name: f.extract(line.other_bits) for name, f in fields if line.other_bits & f.mask
        }
        return bundle_text(list(map(self._instruction, steps)), others)

    def _entry(self, entry: CodeEntry, interface: Interface) -> Entry:
        def place(source: Source) -> Location:
            if isinstance(source, ConstantRead):
                self._data[self._allocation.slots[source]] = int(source.value)
            return self._target.location(self._allocation.slots[source])

        def placed(port: Port, register: Register) -> Port:
            is_scaled = self._target.is_montgomery and interface.is_routine and port.type == "field"
            encoding = "montgomery" if is_scaled else "plain"
            return replace(port, location=place(register), encoding=encoding)

        inputs = tuple(map(placed, interface.inputs, entry.params))
        outputs = tuple(map(placed, interface.outputs, entry.outputs))
        status = entry.status and place(entry.status)
        return Entry(entry.name, 0, inputs, outputs, status, interface.returns)

    def _instruction(self, step: Step) -> Instruction:
        """With late constants and sources as the bank rule allows."""
        slots = self._allocation.slots
        opcode, sources = step.opcode, list(dict.fromkeys(step.slots))
        options = [
            self._allocation.late[each.value]
            if isinstance(each, ConstantRead) and each not in slots
            else [slots[each]]
            for each in sources
        ]
        for choice in product(*options):
            chosen = dict(zip(sources, choice, strict=True))
            operands = [each if isinstance(each, int) else chosen[each] for each in step.operands]
            for _ in range(2 if opcode.commutes else 1):
                if not self._target.violation(instruction := Instruction(opcode, tuple(operands))):
                    self._data |= {
                        s: int(c.value) for c, s in chosen.items() if isinstance(c, ConstantRead)
                    }
                    return instruction
                if opcode.commutes:
                    a, b = opcode.source_positions[:2]
                    operands[a], operands[b] = operands[b], operands[a]
        what = f"write {opcode.name} on its zeros"
        raise self._machine.lacks(what, step.span, "a looser bank rule")

    def _names(self, line: WordLine) -> list[DebugName]:
        target, file_name = self._target, self._interfaces[0].file_name

        def spelt(marks: Sequence[RegisterNames], when: When) -> Iterator[DebugName]:
            for holder, bindings, is_element in marks:
                if isinstance(holder, Register):
                    holder = target.location(self._allocation.slots[holder])
                is_scaled = is_element and target.is_montgomery
                yield from naming.placed(bindings, holder, file_name, is_scaled, when)

        in_flag = naming.placed(line.step.flag_names, FLAG, file_name)
        return naming.latest([*spelt(line.before, "before"), *in_flag, *spelt(line.after, "after")])

    def _comment(self, line: WordLine) -> str:
        if line.step.opcode.control:
            return ""
        if line.is_padding:
            return "padding"
        step = line.computes or line.step
        if step.opcode.stores or not step.opcode.meaning.results:
            return ""
        results = ", ".join(map(_name, step.written()))
        meaning = _name(line.copy.source) if line.copy else _meaning(step)
        comment = " = ".join(filter(None, (results, meaning)))
        return comment if comment.replace(" xor ", "").strip("_=+-*, ") else ""


def _meaning(step: Step) -> str:
    """As `a + b`, if the instruction is one operation on two of its operands."""
    result = next(iter(step.opcode.meaning.results.values()))
    if result.operator is WordOperator.REMAINDER:
        result = result.operands[0]
    if result.operator not in _SIGNS:
        return ""
    given = {o.name: each for o, each in zip(step.opcode.operands, step.operands, strict=True)}
    sides = [
        x.operands[0] if x.operator is WordOperator.REMAINDER else x for x in result.operands[:2]
    ]
    if not all(side.operator is WordOperator.VARIABLE and side.detail in given for side in sides):
        return ""
    return f" {_SIGNS[result.operator]} ".join(_name(given[side.detail]) for side in sides)


def _name(source: Source | int) -> str:
    if isinstance(source, Register):
        return source.name or "_"
    value = source if isinstance(source, int) else source.value
    return str(int(value)) if value < 1 << 20 else "constant"
