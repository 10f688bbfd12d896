"""Writes allocated lines as assembly text, with the entries, the data and the debug names.

Two choices are left until here, and are made so as to obey the bank rule: the bank from which an
instruction reads a late constant, and the order of a commutative instruction's sources.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

from ...isa import DebugName, Entry, Location, Origin, Port, text
from ...isa.fixed_control.text import bundle_text
from ...isa.names import FLAG, When, with_names
from ...isa.sequential.expressions import Expression, WordOperator
from ...isa.sequential.instructions import Instruction, Opcode, Slot
from .. import naming
from ..backend import Interface
from ..machine.code import MachineEntry, Register, RegisterNames
from .any_curve import value_on
from .code import ConstantRead, Source, Step, constant_name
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
    """Writes the assembly. In code for several curves, `curve` says whose data it writes."""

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
        """The constants that the code written so far reads, by their slots."""

    def assembly(self, listing: Listing) -> str:
        target, machine = self._target, self._machine
        entries = zip(self._allocation.code.entries, self._interfaces, strict=True)
        starts = {start_of(entry): self._entry(entry, interface) for entry, interface in entries}
        # The code is written first, since that collects the data.
        code = [*text.org_lines(machine.placement.origin), *self.code_lines(listing, starts)]
        header = text.header_lines(target, machine.field)
        if target.stores_second_modulus:
            header.append(f".second_modulus {machine.second_modulus:#x}")
        data: list[str] = []
        if target.data.preloaded:
            for slot, value in sorted(self._data.items()):
                if slot not in target.fixed_values:
                    data.append(text.data_line(slot, value))
        return "\n".join([*header, "", *data, *code]) + "\n"

    def code_lines(
        self, listing: Sequence[WordLine | str], starts: Mapping[str, Entry] | None = None
    ) -> list[str]:
        """The text of a listing. `starts` has the entry to declare in place of each start label."""
        target = self._target
        code: list[str] = []
        origin = None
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

    def _entry(self, entry: MachineEntry, interface: Interface) -> Entry:
        """The declaration of an entry, with the places that allocation gave its ports."""

        def place(source: Source) -> Location:
            if isinstance(source, ConstantRead):
                self._data[self._allocation.slots[source]] = value_on(self._curve, source.value)
            return self._target.location(self._allocation.slots[source])

        def placed(port: Port, register: Register) -> Port:
            is_scaled = self._target.is_montgomery and interface.is_routine and port.type == "field"
            encoding = "montgomery" if is_scaled else "plain"
            return replace(port, location=place(register), encoding=encoding)

        inputs = tuple(map(placed, interface.inputs, entry.params))
        outputs = tuple(map(placed, interface.outputs, entry.outputs))
        status = place(entry.status) if entry.status else None
        return Entry(entry.name, 0, inputs, outputs, status, interface.returns)

    def _instruction(self, step: Step) -> Instruction:
        """The instruction for a step: the first choice of slots and order that obeys the bank rule.

        The constants that the instruction reads are recorded in `_data`.
        """
        sources = list(dict.fromkeys(step.slots))
        for choice in product(*map(self._allocation.possible_slots, sources)):
            chosen = dict(zip(sources, choice, strict=True))
            operands = [each if isinstance(each, int) else chosen[each] for each in step.operands]
            for instruction in _commuted_forms(step.opcode, operands):
                if self._target.violation(instruction):
                    continue
                for source, slot in chosen.items():
                    if isinstance(source, ConstantRead):
                        self._data[slot] = value_on(self._curve, source.value)
                return instruction
        what = f"write {step.opcode.name} on its zeros"
        raise self._machine.lacks(what, step.span, "a looser bank rule")

    def _names(self, line: WordLine) -> list[DebugName]:
        """The source's names that get their values just before or just after a word."""
        target, file_name = self._target, self._interfaces[0].file_name

        def debug_names(marks: Sequence[RegisterNames], when: When) -> Iterator[DebugName]:
            for holder, bindings, is_element in marks:
                if isinstance(holder, Register):
                    holder = target.location(self._allocation.slots[holder])
                is_scaled = is_element and target.is_montgomery
                yield from naming.placed(bindings, holder, file_name, is_scaled, when)

        in_flag = naming.placed(line.step.flag_names, FLAG, file_name)
        return naming.latest(
            [*debug_names(line.before, "before"), *in_flag, *debug_names(line.after, "after")]
        )

    def _comment(self, line: WordLine) -> str:
        """What a word computes, such as `x = a + b`, if that tells the reader anything."""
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
        names_something = comment.replace(" xor ", "").strip("_=+-*, ")
        return comment if names_something else ""


def _commuted_forms(opcode: Opcode, operands: Sequence[Slot | int]) -> Iterator[Instruction]:
    """The instruction as it is, and then with its sources exchanged if they commute."""
    yield Instruction(opcode, tuple(operands))
    if opcode.commutes:
        a, b = opcode.source_positions[:2]
        exchanged = list(operands)
        exchanged[a], exchanged[b] = operands[b], operands[a]
        yield Instruction(opcode, tuple(exchanged))


def _meaning(step: Step) -> str:
    """A text such as `a + b`. It is empty unless the step is one operation on two operands."""
    result = _without_remainder(next(iter(step.opcode.meaning.results.values())))
    if result.operator not in _SIGNS:
        return ""
    given = step.operands_by_name
    sides = [_without_remainder(side) for side in result.operands[:2]]
    if not all(side.operator is WordOperator.VARIABLE and side.detail in given for side in sides):
        return ""
    return f" {_SIGNS[result.operator]} ".join(_name(given[side.detail]) for side in sides)


def _without_remainder(expression: Expression) -> Expression:
    if expression.operator is WordOperator.REMAINDER:
        return expression.operands[0]
    return expression


def _name(source: Source | int) -> str:
    if isinstance(source, Register):
        return source.name or "_"
    return constant_name(source if isinstance(source, int) else source.value)
