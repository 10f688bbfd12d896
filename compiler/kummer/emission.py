"""Laid-out words to assembly text."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...fields import Field
from ...isa import Entry, Origin, Port, text
from ...isa.kummer.instructions import Mode, Opcode, UnitKind
from ...isa.kummer.target import KummerTarget
from ...isa.kummer.text import data_lines, place_text
from ..backend import Interface
from .graph import Cell, Graph, Home
from .timeline import Code, Word


class Emitter:
    def __init__(
        self,
        graph: Graph,
        slots: Mapping[Cell, int],
        target: KummerTarget,
        field: Field,
        interface: Interface,
    ) -> None:
        self._graph = graph
        self._addresses = {cell: slot * target.words_per_slot for cell, slot in slots.items()}
        self._target = target
        self._field = field
        self._interface = interface

    def assembly(self, code: Code) -> str:
        target, origin, span = self._target, None, self._graph.span
        lines = [*text.header_lines(target, self._field), "", *self._data(), ""]
        lines += text.entry_lines(self._entry(), lambda location: place_text(target, location))
        for line in code.lines:
            if isinstance(line, str):
                lines.append(f"{line}:")
                continue
            span = line.operation.span if line.operation else span
            if origin != (origin := Origin(self._interface.file_name(span.source), span.line)):
                lines.append(text.origin_line(origin))
            operands = [self._addresses[cell] for cell in line.cells] or filter(
                None, [line.immediate]
            )
            comment = f"{line.cycle:>3} {self._meaning(line)}".rstrip()
            lines.append(text.instruction_line(line.form.spelt(*operands), comment))
        return "\n".join(lines) + "\n"

    def _data(self) -> Iterator[str]:
        """Beside an input, an idle cluster gets a zero, so that all that it reads has a value."""
        radix = self._target.radix(self._field)
        for cell, address in self._addresses.items():
            known = [0 if value is None else value for value in cell.contents]
            stored = [self._field.multiply(v, radix) if isinstance(v, int) else None for v in known]
            yield from data_lines(self._target, address, stored, self._name(cell))

    def _entry(self) -> Entry:
        graph = self._graph

        def placed(port: Port, home: Home) -> Port:
            location = self._target.location(self._addresses[home.cell], home.cluster)
            return replace(port, location=location, encoding="montgomery")

        inputs = [
            graph.in_key.get(number) or placed(port, graph.inputs[number])
            for number, port in enumerate(self._interface.inputs)
        ]
        outputs = map(placed, self._interface.outputs, graph.outputs)
        return Entry(graph.name, 0, tuple(inputs), tuple(outputs))

    def _meaning(self, word: Word) -> str:
        names, op = list(map(self._name, word.cells)), word.operation
        if not op or set(names) == {"_"}:
            return ""
        if word.form.opcode is Opcode.WRITE:
            return f"-> {', '.join(names)}"
        signs = {UnitKind.MULT: " * ", UnitKind.ADDSUB: " - " if Mode.SUB in op.modes else " + "}
        return signs.get(op.kind, ", ").join(names)

    def _name(self, cell: Cell) -> str:
        if cell.name or not cell.holds_constant:
            return cell.name or "_"
        size = self._field.size
        values = dict.fromkeys(
            min(v, v - size, key=abs) for v in cell.contents if isinstance(v, int)
        )
        return "|".join(str(value) if abs(value) < 1 << 20 else "constant" for value in values)
