"""Gives the source's names to the READs and WRITEs of a graph.

Operations overlap, so there is no place between two of them for a note. It goes to the first
that reads its value.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Set

from ..ir import Bindings, Const, Function, Kind, LoopCount, Note, Op, Operand, Type
from .graph import Cell, CellNames, DataflowGraph, Operation, Part
from .lanes import Ref


def name_operations(
    graph: DataflowGraph,
    main: Function,
    refs: Mapping[Operand, Ref],
    packed: Set[Operand],
    size: int,
) -> None:
    """While each value still has a cell of its own. `size` is the field's."""
    steps = list(_in_source_order(main))
    ranks: dict[Cell, int] = {}
    for rank, (_, step) in enumerate(steps):
        for result in step.results if isinstance(step, Op) else ():
            if result in refs:
                ranks.setdefault(refs[result].cell, rank)
    namer = _Namer(graph, ranks)
    loops = (op for op in main.body.ops if op.kind is Kind.LOOP)
    indexes = [op.regions[0].params[0] for op in loops if _are_elements(op.detail, size)]

    for rank, (part, step) in enumerate(steps):
        notes = [Note(r, r.bindings) for r in step.results] if isinstance(step, Op) else [step]
        for value, bindings in notes:
            if isinstance(value, Const):
                namer.constant(value.value, bindings, part, rank)
            elif bindings and value in refs and (value.type is Type.FIELD or value in indexes):
                cell, lane = refs[value]  # any other scalar is only there modulo p
                for cluster in (0, 1) if value in packed else [lane or 0]:
                    namer.cell(cell, cluster, bindings, part, rank)


def _are_elements(count: LoopCount, size: int) -> bool:
    return 0 <= count.first < size and 0 <= count.last < size


def _in_source_order(main: Function) -> Iterator[tuple[Part, Op | Note]]:
    part = Part.BEFORE
    for op in main.body.ops:
        yield from ((part, note) for note in op.notes)
        if op.kind is Kind.LOOP:
            (body,), part = op.regions, Part.AFTER
            inside = [step for inner in body.ops for step in (*inner.notes, inner)]
            yield from ((Part.LOOP, step) for step in (*inside, *body.notes))
        else:
            yield part, op
    yield from ((part, note) for note in main.body.notes)


class _Namer:
    """An operation's rank is the position in the source of what it computes."""

    def __init__(self, graph: DataflowGraph, ranks: Mapping[Cell, int]) -> None:
        self._made_at = ranks
        self._ranks = {
            op: min((ranks[cell] for cell in op.results if cell in ranks), default=-1)
            for op in graph.operations
        }
        self._writers = {cell: op for op in graph.operations for cell in op.results}
        self._readers = defaultdict[tuple[Part, Cell | None], list[Operation]](list)
        for part, section in graph.sections.items():
            for op in sorted(section.operations, key=self._ranks.__getitem__):
                for cell in (*op.operands, None):
                    self._readers[part, cell].append(op)

    def constant(self, value: int, bindings: Bindings, part: Part, rank: int) -> None:
        if op := self._first_reader(None, part, rank):
            op.at_read.append(CellNames(bindings, None, value))

    def cell(self, cell: Cell, cluster: int, bindings: Bindings, part: Part, rank: int) -> None:
        writer, reader = self._writers.get(cell), self._first_reader(cell, part, rank)
        if writer and (not reader or self._made_at.get(cell) == rank):
            writer.at_write.append(CellNames(bindings, writer.results.index(cell), cluster))
        elif reader := reader or next(iter(self._readers[part, cell]), None):
            reader.at_read.append(CellNames(bindings, reader.operands.index(cell), cluster))

    def _first_reader(self, cell: Cell | None, part: Part, rank: int) -> Operation | None:
        return next((op for op in self._readers[part, cell] if self._ranks[op] >= rank), None)
