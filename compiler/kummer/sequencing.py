"""Finishes a graph: whole swaps, one in every epoch, and one cell for each carried value."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product, zip_longest

from ...diagnostics import Span
from ...isa.kummer.instructions import UnitKind
from ..scheduling.topological import in_order
from .building import Carry, GraphBuilder
from .graph import Cell, DataflowGraph, GraphSection, Home, Operation, Part

Pair = tuple[Operation, Operation]


def sequence(
    graph: DataflowGraph,
    builder: GraphBuilder,
    followings: Sequence[Cell],
    span: Span,
    name: Callable[[], None],
) -> DataflowGraph:
    """Changes `graph` in place. `followings` are the next values of the builder's carries."""
    zero = builder.constant(0)
    for section in graph.sections.values():
        _pair_halves(section)
        _fill_epochs(section, zero, span, has_end=bool(graph.rounds))
    carries = _Carries(graph, zero)
    carries.merge(builder.carries, followings)
    for part, section in graph.sections.items():
        _sort(section, carries.reads_first if part is Part.LOOP else [])
    name()
    carries.rename()
    return graph


def _pair_halves(section: GraphSection) -> None:
    """CS1 is two exchanges, and CS0 an exchange and a broadcast. Equal depths are independent."""
    depths: dict[Cell, int] = {}
    groups: defaultdict[object, list[Operation]] = defaultdict(list)
    kept_depth = 0
    for op in section.operations:
        is_half = len(op.operands) == 1
        depth = is_half + max(kept_depth * op.is_ordered, *(depths.get(c, 0) for c in op.operands))
        kept_depth = depth if op.is_ordered else kept_depth
        depths |= dict.fromkeys(op.results, depth)
        if is_half:
            groups[op if op.is_ordered else (op.epoch, depth)].append(op)
    for halves in groups.values():
        exchanges = [half for half in halves if half.modes]
        broadcasts = [half for half in halves if not half.modes]
        spare = exchanges[len(broadcasts) :]
        unmatched = [None] * (len(broadcasts) - len(exchanges))
        pairs = [*zip([*unmatched, *exchanges], broadcasts, strict=False)]
        for first, second in [*pairs, *zip_longest(spare[::2], spare[1::2])]:
            whole = second or first
            assert whole
            if first and second:
                section.operations.remove(first)
            whole.operands = (first or whole).operands + whole.operands
            whole.results = tuple(half.results[0] if half else Cell() for half in (first, second))


def _fill_epochs(section: GraphSection, zero: Cell, span: Span, has_end: bool) -> None:
    """Only a swap advances the key, so a bit that nothing needs gets an idle one."""
    used = {op.epoch for op in section.operations if op.kind is UnitKind.CSWAP}
    if not has_end:
        section.advances = max(used, default=0)
    section.operations[:0] = [
        Operation(UnitKind.CSWAP, (), (zero, zero), (Cell(), Cell()), span, epoch=epoch)
        for epoch in range(section.advances)
        if epoch not in used
    ]


def _precedences(section: GraphSection) -> Iterator[Pair]:
    operations = section.operations
    writers = {cell: op for op in operations for cell in op.results}
    yield from ((writers[cell], op) for op in operations for cell in op.operands if cell in writers)
    yield from pairwise(op for op in operations if op.is_ordered)
    for earlier, later in pairwise(section.epochs):
        yield from ((operations[a], operations[b]) for a, b in product(earlier, later))


def _sort(section: GraphSection, more: Sequence[Pair]) -> None:
    index = {op: number for number, op in enumerate(section.operations)}
    pairs = [(index[first], index[second]) for first, second in (*_precedences(section), *more)]
    order = in_order(range(len(index)), pairs)
    assert order is not None
    section.operations = [section.operations[number] for number in order]


class _Carries:
    """A carried value's four forms share a cell, where need be with the help of a copy."""

    def __init__(self, graph: DataflowGraph, zero: Cell) -> None:
        self.reads_first: list[Pair] = []
        """Each read of an old value, with the operation that overwrites it."""
        self._graph = graph
        self._zero = zero
        self._names: dict[Cell, Cell] = {}

    def merge(self, carries: Sequence[Carry], followings: Sequence[Cell]) -> None:
        loop = self._graph.sections[Part.LOOP]
        writers = {cell: op for op in loop.operations for cell in op.results}
        pending = [
            (carry, following, writers.pop(following, None))
            for carry, following in zip(carries, followings, strict=True)
            if following is not carry.current
        ]
        # These copies may read old values, so they must exist before any reads are ordered.
        copies = {c: self._copy(f, Part.LOOP, c.span) for c, f, writer in pending if not writer}
        for carry, following, writer in pending:
            writer = writer or copies[carry]
            following = following if carry not in copies else writer.results[0]
            readers = [
                o for o in loop.operations if carry.current in o.operands and o is not writer
            ]
            if not self._descendants(writer).isdisjoint(readers):
                writer = self._copy(following, Part.LOOP, carry.span)
                following = writer.results[0]
                readers = [op for op in loop.operations if carry.current in op.operands]
            self.reads_first += [(reader, writer) for reader in readers]
            self._names[following] = carry.current
        read_later = {home.cell for home in self._graph.outputs}
        for part in (Part.LOOP, Part.AFTER):
            read_later.update(
                c for op in self._graph.sections[part].operations for c in op.operands
            )
        for carry in carries:
            first = carry.first
            if first.holds_constant or first in read_later or first in self._names:
                first = self._copy(first, Part.BEFORE, carry.span).results[0]
            carry.current.contents = first.contents
            self._names |= {first: carry.current, carry.final: carry.current}
            self._graph.carried.add(carry.current)

    def rename(self) -> None:
        graph, names = self._graph, self._names
        for op in graph.operations:
            op.operands = tuple(names.get(cell, cell) for cell in op.operands)
            op.results = tuple(names.get(cell, cell) for cell in op.results)
        graph.outputs = [Home(names.get(cell, cell), cluster) for cell, cluster in graph.outputs]
        graph.inputs = {
            n: Home(names.get(c, c), cluster) for n, (c, cluster) in graph.inputs.items()
        }

    def _copy(self, cell: Cell, part: Part, span: Span) -> Operation:
        copy = Operation(UnitKind.ADDSUB, (), (cell, self._zero), (Cell(),), span)
        self._graph.sections[part].operations.append(copy)
        return copy

    def _descendants(self, root: Operation) -> set[Operation]:
        successors: defaultdict[Operation, list[Operation]] = defaultdict(list)
        for first, second in (*_precedences(self._graph.sections[Part.LOOP]), *self.reads_first):
            successors[first].append(second)
        found, pending = {root}, [root]
        while pending:
            fresh = set(successors[pending.pop()]) - found
            found |= fresh
            pending += fresh
        return found
