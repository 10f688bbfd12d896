"""Laid-out words to assembly text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from ...fields import Field
from ...isa import DebugName, Entry, Origin, Port, text
from ...isa.kummer.instructions import KummerOpcode, UnitKind, UnitMode
from ...isa.kummer.target import KummerTarget
from ...isa.kummer.text import data_lines, place_text
from ...isa.names import with_names
from .. import naming
from ..backend import Interface
from .graph import Cell, Home
from .layout import PlacedWord
from .linking import Linked


class KummerEmitter:
    def __init__(self, slots: Mapping[Cell, int], target: KummerTarget, field: Field) -> None:
        self._addresses = {cell: slot * target.words_per_slot for cell, slot in slots.items()}
        self._target = target
        self._field = field

    def assembly(self, entries: Sequence[Linked], origin: int) -> str:
        target = self._target
        lines = [
            *text.header_lines(target, self._field),
            "",
            *self._data(),
            *text.org_lines(origin),
        ]
        for number, entry in enumerate(entries, 1):
            lines += ["", *text.entry_lines(self._entry(entry), lambda at: place_text(target, at))]
            lines += self._words(entry, f"_{number}" * (number > 1))
        return "\n".join(lines) + "\n"

    def _words(self, entry: Linked, suffix: str) -> Iterator[str]:
        """`suffix` tells its labels from those of the other entries."""
        origin, span = None, entry.graph.span
        for line in entry.code.lines:
            if isinstance(line, str):
                yield f"{line}{suffix}:"
                continue
            span = line.operation.span if line.operation else span
            if origin != (origin := Origin(entry.interface.file_name(span.source), span.line)):
                yield text.origin_line(origin)
            immediate = (
                line.immediate + suffix if isinstance(line.immediate, str) else line.immediate
            )
            operands = [self._addresses[cell] for cell in line.cells] or filter(None, [immediate])
            comment = f"{line.cycle:>3} {self._meaning(line)}".rstrip()
            spelt = text.instruction_line(line.form.formatted(*operands), comment)
            yield with_names(spelt, self._names(line, entry.interface), self._target, origin)

    def _names(self, word: PlacedWord, interface: Interface) -> list[DebugName]:
        if not (op := word.operation) or word.round == "none":
            return []
        is_read, by_cluster = (
            word.form.opcode is KummerOpcode.READ,
            (list[DebugName](), list[DebugName]()),
        )
        when = "ahead" if word.round == "next" else "before" if is_read else "after"
        for bindings, position, number in op.at_read if is_read else op.at_write:
            if position is None:
                by_cluster[0].extend(
                    naming.placed(bindings, number, interface.file_name, when=when)
                )
            else:
                place = self._target.location(self._addresses[word.cells[position]], number)
                by_cluster[number].extend(
                    naming.placed(bindings, place, interface.file_name, True, when)
                )
        return [name for names in by_cluster for name in naming.latest(names)]

    def _data(self) -> Iterator[str]:
        """Beside an input, an idle cluster gets a zero, so that all that it reads has a value."""
        radix, given = self._target.radix(self._field), dict[int, tuple[list[int | None], str]]()
        for cell, address in self._addresses.items():
            known = [0 if value is None else value for value in cell.contents]
            stored = [self._field.multiply(v, radix) if isinstance(v, int) else None for v in known]
            if any(value is not None for value in stored):
                given.setdefault(address, (stored, self._name(cell)))
        for address, (stored, name) in sorted(given.items()):
            yield from data_lines(self._target, address, stored, name)

    def _entry(self, entry: Linked) -> Entry:
        graph = entry.graph

        def placed(port: Port, home: Home) -> Port:
            location = self._target.location(self._addresses[home.cell], home.cluster)
            return replace(port, location=location, encoding="montgomery")

        inputs = [
            graph.in_key.get(number) or placed(port, graph.inputs[number])
            for number, port in enumerate(entry.interface.inputs)
        ]
        outputs = map(placed, entry.interface.outputs, entry.outputs)
        return Entry(graph.name, 0, tuple(inputs), tuple(outputs))

    def _meaning(self, word: PlacedWord) -> str:
        names, op = list(map(self._name, word.cells)), word.operation
        if not op or set(names) == {"_"}:
            return ""
        if word.form.opcode is KummerOpcode.WRITE:
            return f"-> {', '.join(names)}"
        signs = {
            UnitKind.MULT: " * ",
            UnitKind.ADDSUB: " - " if UnitMode.SUB in op.modes else " + ",
        }
        return signs.get(op.kind, ", ").join(names)

    def _name(self, cell: Cell) -> str:
        if cell.name or not cell.holds_constant:
            return cell.name or "_"
        size = self._field.size
        values = dict.fromkeys(
            min(v, v - size, key=abs) for v in cell.contents if isinstance(v, int)
        )
        return "|".join(str(value) if abs(value) < 1 << 20 else "constant" for value in values)
