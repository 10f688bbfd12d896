"""Writes the linked entries as assembly text, with their data, source lines and debug names."""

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
from .graph import Cell, Home, Input
from .layout import PlacedWord
from .linking import LinkedEntry

_LARGEST_SHOWN = (1 << 20) - 1
"""The largest constant that a comment gives as a number."""


class KummerEmitter:
    def __init__(self, slots: Mapping[Cell, int], target: KummerTarget, field: Field) -> None:
        self._addresses = {cell: slot * target.words_per_slot for cell, slot in slots.items()}
        self._target = target
        self._field = field

    def assembly(self, entries: Sequence[LinkedEntry], origin: int) -> str:
        """The text of the whole ROM, whose first word is at the address `origin`."""
        target = self._target
        lines = [
            *text.header_lines(target, self._field),
            "",
            *self._data_lines(),
            *text.org_lines(origin),
        ]
        for number, entry in enumerate(entries, 1):
            lines += ["", *text.entry_lines(self._entry(entry), lambda at: place_text(target, at))]
            lines += self._code_lines(entry, label_suffix="" if number == 1 else f"_{number}")
        return "\n".join(lines) + "\n"

    def _code_lines(self, entry: LinkedEntry, label_suffix: str) -> Iterator[str]:
        """An entry's labels and words. The suffix tells its labels from other entries'."""
        span, last_origin = entry.graph.span, None
        for line in entry.code.lines:
            if isinstance(line, str):
                yield f"{line}{label_suffix}:"
                continue
            # A WAIT, NOP, JUMP or END takes the source line of the word before it.
            if line.operation:
                span = line.operation.span
            origin = Origin(entry.interface.file_name(span.source), span.line)
            if origin != last_origin:
                yield text.origin_line(origin)
                last_origin = origin
            operands = self._operands(line, label_suffix)
            comment = f"{line.cycle:>3} {self._meaning(line)}".rstrip()
            formatted = text.instruction_line(line.form.formatted(*operands), comment)
            names = self._debug_names(line, entry.interface)
            yield with_names(formatted, names, self._target, origin)

    def _operands(self, word: PlacedWord, label_suffix: str) -> Sequence[int | str]:
        if word.immediate is None:
            return [self._addresses[cell] for cell in word.cells]
        if isinstance(word.immediate, str):
            return [word.immediate + label_suffix]
        return [word.immediate]

    def _debug_names(self, word: PlacedWord, interface: Interface) -> list[DebugName]:
        """The source's names for the values that a word moves."""
        op = word.operation
        if op is None or word.round == "none":
            return []
        is_read = word.form.opcode is KummerOpcode.READ
        if word.round == "next":
            when = "ahead"
        elif is_read:
            when = "before"
        else:
            when = "after"
        cell_names = op.at_read if is_read else op.at_write
        by_cluster: tuple[list[DebugName], list[DebugName]] = ([], [])
        for bindings, position, number in cell_names:
            if position is None:  # `number` is a constant
                names = naming.placed(bindings, number, interface.file_name, when=when)
                by_cluster[0].extend(names)
            else:  # `number` is a cluster
                place = self._target.location(self._addresses[word.cells[position]], number)
                names = naming.placed(bindings, place, interface.file_name, True, when)
                by_cluster[number].extend(names)
        return [name for names in by_cluster for name in naming.latest(names)]

    def _data_lines(self) -> Iterator[str]:
        """The directives that fill data memory, by address."""
        given: dict[int, tuple[list[int | None], str]] = {}
        for cell, address in self._addresses.items():
            stored = [self._stored(value) for value in cell.contents]
            if any(value is not None for value in stored):
                given.setdefault(address, (stored, self._name(cell)))
        for address, (stored, name) in sorted(given.items()):
            yield from data_lines(self._target, address, stored, name)

    def _stored(self, value: int | Input | None) -> int | None:
        """What the data file holds for one cluster of a cell, or None where the host writes."""
        if isinstance(value, Input):
            return None
        if value is None:
            return 0  # an idle cluster runs in lock-step too, and all that it reads needs a value
        return self._field.multiply(value, self._target.radix(self._field))

    def _entry(self, entry: LinkedEntry) -> Entry:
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
        """A word's comment, such as `x * y` or `-> z`. It is empty if no cell has a name."""
        op, names = word.operation, [self._name(cell) for cell in word.cells]
        if op is None or set(names) == {"_"}:
            return ""
        if word.form.opcode is KummerOpcode.WRITE:
            return f"-> {', '.join(names)}"
        if op.kind is UnitKind.MULT:
            return " * ".join(names)
        if op.kind is UnitKind.CSWAP:
            return ", ".join(names)
        sign = " - " if UnitMode.SUB in op.modes else " + "
        return sign.join(names)

    def _name(self, cell: Cell) -> str:
        """What comments call a cell: its name, its small constants, or `_`."""
        if cell.name:
            return cell.name
        if not cell.holds_constant:
            return "_"
        size = self._field.size
        signed = [min(v, v - size, key=abs) for v in cell.contents if isinstance(v, int)]
        shown = [str(v) if abs(v) <= _LARGEST_SHOWN else "constant" for v in dict.fromkeys(signed)]
        return "|".join(shown)
