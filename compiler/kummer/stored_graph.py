"""A graph as a schedule file stores it.

A schedule fits only the operations that it was made for, and a later compiler may derive others
from the same source. So the file stores the operations too. Users keep these files under version
control: the names of their fields, and the text of an operation, are part of the file's format.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated

from msgspec import Meta, Struct

from ...diagnostics import Span
from ...isa import Location, Port
from ...isa.kummer.instructions import UnitKind, UnitMode
from ...isa.memory import KEY
from .graph import Cell, DataflowGraph, GraphSection, Home, Input, Operation, Part

Natural = Annotated[int, Meta(ge=0)]
_ANYTHING, _INPUT, _ORDERED = "any", "input ", "ordered"


class StoredSection(Struct, forbid_unknown_fields=True):
    operations: list[str]
    """The operations, as in `7 8 = cswap cs1, epoch 2, ordered: 3 4`.

    The numbers before `=` are the cells of the results, and those after `:` of the operands.
    """
    advances: Natural


class StoredKeyInput(Struct, forbid_unknown_fields=True):
    """The place and the wiring of an input in the key register."""

    address: Natural
    bits: Natural
    wiring: list[Natural | None]


class StoredGraph(Struct, forbid_unknown_fields=True):
    """The stored form of a `DataflowGraph`.

    Cells are known by numbers, and inputs by their positions. A home is a cell and a cluster.
    """

    before: StoredSection
    loop: StoredSection
    after: StoredSection
    rounds: Natural
    contents: dict[int, str]
    """What cells hold at the start, for each cluster, as in `0x1, input 2`."""
    carried: list[Natural]
    inputs: dict[int, tuple[Natural, Natural]]
    key_inputs: dict[int, StoredKeyInput]
    outputs: list[tuple[Natural, Natural]]


def stored(graph: DataflowGraph) -> StoredGraph:
    """The graph's record. Cells are numbered as they appear, which the checksum depends on."""
    numbers: dict[Cell, int] = {}

    def number(cell: Cell) -> int:
        return numbers.setdefault(cell, len(numbers))

    def operation(op: Operation) -> str:
        operands = " ".join(str(number(cell)) for cell in op.operands)
        results = " ".join(str(number(cell)) for cell in op.results)
        traits = [" ".join([op.kind, *op.modes])]
        if op.epoch:
            traits.append(f"epoch {op.epoch}")
        if op.is_ordered:
            traits.append(_ORDERED)
        return f"{results} = {', '.join(traits)}: {operands}"

    def key_input(port: Port) -> StoredKeyInput:
        assert port.location
        return StoredKeyInput(port.location.address, port.location.words, list(port.wiring))

    before, loop, after = (
        StoredSection([operation(op) for op in section.operations], section.advances)
        for section in (graph.sections[part] for part in Part)
    )
    inputs = {
        position: (number(cell), cluster) for position, (cell, cluster) in graph.inputs.items()
    }
    outputs = [(number(cell), cluster) for cell, cluster in graph.outputs]
    return StoredGraph(
        before,
        loop,
        after,
        graph.rounds,
        contents={n: _contents_text(cell) for cell, n in numbers.items() if cell.contents},
        carried=[n for cell, n in numbers.items() if cell in graph.carried],
        inputs=inputs,
        key_inputs={position: key_input(port) for position, port in graph.in_key.items()},
        outputs=outputs,
    )


def restored(record: StoredGraph, name: str, span: Span, ports: Sequence[Port]) -> DataflowGraph:
    """The graph of the entry with this name and these inputs. It has no names for the debugger."""
    cells: dict[int, Cell] = {}

    def cell(number: int) -> Cell:
        if number not in cells:
            cells[number] = _cell(record.contents.get(number), ports)
        return cells[number]

    def cells_in(text: str) -> tuple[Cell, ...]:
        return tuple(cell(int(number)) for number in text.split())

    def operation(text: str) -> Operation:
        results, rest = text.split(" = ")
        description, operands = rest.split(": ")
        form, *traits = description.split(", ")
        kind, *modes = form.split()
        epochs = [int(trait.removeprefix("epoch ")) for trait in traits if trait != _ORDERED]
        return Operation(
            UnitKind(kind),
            tuple(map(UnitMode, modes)),
            cells_in(operands),
            cells_in(results),
            span,
            is_ordered=_ORDERED in traits,
            epoch=epochs[0] if epochs else 0,
        )

    def key_port(position: int, place: StoredKeyInput) -> Port:
        location = Location(KEY, place.address, place.bits)
        return replace(ports[position], location=location, wiring=tuple(place.wiring))

    sections: Iterable[StoredSection] = (record.before, record.loop, record.after)
    return DataflowGraph(
        name,
        span,
        {
            part: GraphSection([operation(text) for text in section.operations], section.advances)
            for part, section in zip(Part, sections, strict=True)
        },
        record.rounds,
        {position: Home(cell(n), cluster) for position, (n, cluster) in record.inputs.items()},
        {position: key_port(position, place) for position, place in record.key_inputs.items()},
        [Home(cell(n), cluster) for n, cluster in record.outputs],
        {cell(n) for n in record.carried},
    )


def _contents_text(cell: Cell) -> str:
    words: list[str] = []
    for value in cell.contents:
        if isinstance(value, Input):
            words.append(f"{_INPUT}{value.number}")
        else:
            words.append(_ANYTHING if value is None else hex(value))
    return ", ".join(words)


def _cell(contents: str | None, ports: Sequence[Port]) -> Cell:
    """A cell with the contents that `_contents_text` wrote. It is named after its input."""
    cell = Cell()
    if not contents:
        return cell
    for word in contents.split(", "):
        if word.startswith(_INPUT):
            value = Input(int(word.removeprefix(_INPUT)))
            cell.name = ports[value.number].name
        else:
            value = None if word == _ANYTHING else int(word, 16)
        cell.contents += (value,)
    return cell
