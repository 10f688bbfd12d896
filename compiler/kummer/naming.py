"""Gives the source's names to the READs and WRITEs of a graph, for the debugger.

A result's name goes to the WRITE that stores it. The IR also has notes between its operations, for
assignments that compute nothing. An example is `y = x`. Scheduled operations overlap, so the ROM
has no point between two of them. A note therefore goes to the first later operation that reads its
value.

A *rank* is a position in the source's order of operations and notes.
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
    field_size: int,
) -> None:
    """Fills in `at_read` and `at_write`. Each value must still have a cell of its own."""
    steps = list(_in_source_order(main))
    made_at: dict[Cell, int] = {}
    for rank, (_, step) in enumerate(steps):
        if isinstance(step, Op):
            for result in step.results:
                if result in refs:
                    made_at.setdefault(refs[result].cell, rank)
    namer = _Namer(graph, made_at)
    # Memory holds a scalar only modulo p, so the debugger could show a wrong value. The only
    # scalars that get names are therefore loop indexes that stay below p.
    loops = (op for op in main.body.ops if op.kind is Kind.LOOP)
    indexes = [op.regions[0].params[0] for op in loops if _stays_below(op.detail, field_size)]

    for rank, (part, step) in enumerate(steps):
        notes = [Note(r, r.bindings) for r in step.results] if isinstance(step, Op) else [step]
        for value, bindings in notes:
            if isinstance(value, Const):
                namer.name_constant(value.value, bindings, part, rank)
            elif bindings and value in refs and (value.type is Type.FIELD or value in indexes):
                cell, lane = refs[value]
                clusters = [0, 1] if value in packed else [lane or 0]
                for cluster in clusters:
                    namer.name_cell(cell, cluster, bindings, part, rank)


def _stays_below(count: LoopCount, limit: int) -> bool:
    return 0 <= count.first < limit and 0 <= count.last < limit


def _in_source_order(main: Function) -> Iterator[tuple[Part, Op | Note]]:
    """Yields each operation but the loop itself, and each note, with its section."""
    part = Part.BEFORE
    for op in main.body.ops:
        for note in op.notes:
            yield part, note
        if op.kind is not Kind.LOOP:
            yield part, op
            continue
        (body,) = op.regions
        inside = [step for inner in body.ops for step in (*inner.notes, inner)]
        for step in (*inside, *body.notes):
            yield Part.LOOP, step
        part = Part.AFTER
    for note in main.body.notes:
        yield part, note


class _Namer:
    """Chooses the READ or the WRITE that carries each name."""

    def __init__(self, graph: DataflowGraph, made_at: Mapping[Cell, int]) -> None:
        self._made_at = made_at
        self._ranks = {
            op: min((made_at[cell] for cell in op.results if cell in made_at), default=-1)
            for op in graph.operations
        }
        """The rank of each operation's result, or -1 if the back end has added the operation."""
        self._writers = {cell: op for op in graph.operations for cell in op.results}
        self._by_rank: dict[Part, list[Operation]] = {}
        self._readers = defaultdict[tuple[Part, Cell], list[Operation]](list)
        for part, section in graph.sections.items():
            self._by_rank[part] = sorted(section.operations, key=self._ranks.__getitem__)
            for op in self._by_rank[part]:
                for cell in op.operands:
                    self._readers[part, cell].append(op)

    def name_constant(self, value: int, bindings: Bindings, part: Part, rank: int) -> None:
        if op := self._first_from(rank, self._by_rank[part]):
            op.at_read.append(CellNames(bindings, None, value))

    def name_cell(
        self, cell: Cell, cluster: int, bindings: Bindings, part: Part, rank: int
    ) -> None:
        writer, readers = self._writers.get(cell), self._readers[part, cell]
        later_reader = self._first_from(rank, readers)
        if writer and (later_reader is None or self._made_at.get(cell) == rank):
            writer.at_write.append(CellNames(bindings, writer.results.index(cell), cluster))
        elif readers:
            reader = later_reader or readers[0]
            reader.at_read.append(CellNames(bindings, reader.operands.index(cell), cluster))

    def _first_from(self, rank: int, operations: list[Operation]) -> Operation | None:
        """The first of the operations that is not before `rank` in the source."""
        return next((op for op in operations if self._ranks[op] >= rank), None)
