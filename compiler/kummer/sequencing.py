"""Finishes a graph that the builder has left in SSA form, so that the machine can run it in order.

A word of CSWAP V3 works on two operands, but `swaps.py` builds a *half* for each operand alone.
Here the halves are paired into whole swaps, and every epoch gets a swap to advance the key. The
graph is then taken out of SSA form: the forms of each loop-carried value are coalesced into one
cell, with copies where their live ranges meet.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product, zip_longest

from ...diagnostics import Span
from ...graphs import reachable
from ...isa.kummer.instructions import UnitKind
from ..scheduling.topological import in_order
from .building import Carry, GraphBuilder
from .graph import Cell, DataflowGraph, GraphSection, Home, Operation, Part

_Precedence = tuple[Operation, Operation]
"""Two operations, of which the first must come before the second."""


def sequence(
    graph: DataflowGraph, builder: GraphBuilder, followings: Sequence[Cell], span: Span
) -> dict[Cell, Cell]:
    """Completes and orders the sections in place. Returns the renaming for `rename_cells`.

    `followings` are the next round's values of the builder's carries. Idle swaps get `span`.
    """
    zero = builder.constant(0)
    for section in graph.sections.values():
        _pair_halves(section)
        if not graph.rounds:  # only a loop needs the key to go on beyond the last bit that is used
            section.advances = max(_used_epochs(section), default=0)
        _fill_epochs(section, zero, span)
    coalescer = _Coalescer(graph, zero)
    coalescer.coalesce_followings(builder.carries, followings)
    coalescer.coalesce_firsts_and_finals(builder.carries)
    for part, section in graph.sections.items():
        _sort(section, coalescer.anti_dependences if part is Part.LOOP else [])
    return coalescer.renaming


def rename_cells(graph: DataflowGraph, renaming: Mapping[Cell, Cell]) -> None:
    """Replaces cells throughout the graph, which is then no longer in SSA form."""

    def renamed(cell: Cell) -> Cell:
        return renaming.get(cell, cell)

    for op in graph.operations:
        op.operands = tuple(map(renamed, op.operands))
        op.results = tuple(map(renamed, op.results))
    graph.outputs = [Home(renamed(cell), cluster) for cell, cluster in graph.outputs]
    graph.inputs = {
        number: Home(renamed(cell), cluster) for number, (cell, cluster) in graph.inputs.items()
    }


def _pair_halves(section: GraphSection) -> None:
    """Joins the halves of V3's swaps, two to a word.

    The mode CS1 exchanges both operands. CS0 exchanges the first operand, and broadcasts the
    second. So two exchanges can share a word, and so can an exchange and a broadcast, but not two
    broadcasts.
    """
    for halves in _independent_halves(section):
        exchanges = [half for half in halves if half.modes]
        broadcasts = [half for half in halves if not half.modes]
        unpaired = max(0, len(broadcasts) - len(exchanges))
        for broadcast in broadcasts[:unpaired]:
            _join(section, None, broadcast)
        for exchange, broadcast in zip(exchanges, broadcasts[unpaired:], strict=False):
            _join(section, exchange, broadcast)
        spare = exchanges[len(broadcasts) :]
        for first, second in zip_longest(spare[::2], spare[1::2]):
            _join(section, first, second)


def _independent_halves(section: GraphSection) -> list[list[Operation]]:
    """The half swaps, in groups that share an epoch and do not depend on each other.

    An operation's depth is the most halves on any path to it, so halves of equal depth are
    independent. An `ordered` half is a group of its own.
    """
    depths: dict[Cell, int] = {}
    last_ordered_depth = 0
    groups = defaultdict[Operation | tuple[int, int], list[Operation]](list)
    for op in section.operations:
        is_half = len(op.operands) == 1
        depth = max(depths.get(cell, 0) for cell in op.operands)
        if op.is_ordered:
            depth = max(depth, last_ordered_depth)
        if is_half:
            depth += 1
            group = op if op.is_ordered else (op.epoch, depth)
            groups[group].append(op)
        if op.is_ordered:
            last_ordered_depth = depth
        depths |= dict.fromkeys(op.results, depth)
    return list(groups.values())


def _join(section: GraphSection, first: Operation | None, second: Operation | None) -> None:
    """Makes a whole swap of two halves. A missing half repeats the operand, into an unused cell."""
    if first and second:
        section.operations.remove(first)
        second.operands = first.operands + second.operands
        second.results = first.results + second.results
    elif first:
        first.operands *= 2
        first.results = (first.results[0], Cell())
    elif second:
        second.operands *= 2
        second.results = (Cell(), second.results[0])


def _used_epochs(section: GraphSection) -> set[int]:
    return {op.epoch for op in section.operations if op.kind is UnitKind.CSWAP}


def _fill_epochs(section: GraphSection, zero: Cell, span: Span) -> None:
    """Adds an idle swap for each bit that nothing needs, since only a swap advances the key."""
    used = _used_epochs(section)
    idle = [
        Operation(UnitKind.CSWAP, (), (zero, zero), (Cell(), Cell()), span, epoch=epoch)
        for epoch in range(section.advances)
        if epoch not in used
    ]
    section.operations = idle + section.operations


def _precedences(section: GraphSection) -> Iterator[_Precedence]:
    """The order that data, `ordered` blocks and the key's epochs impose on a section."""
    operations = section.operations
    writers = {cell: op for op in operations for cell in op.results}
    for op in operations:
        for cell in op.operands:
            if cell in writers:
                yield writers[cell], op
    yield from pairwise(op for op in operations if op.is_ordered)
    for earlier, later in pairwise(section.epochs):
        for a, b in product(earlier, later):
            yield operations[a], operations[b]


def _sort(section: GraphSection, more: Sequence[_Precedence]) -> None:
    """Sorts a section topologically, by its own precedences and `more`."""
    index = {op: number for number, op in enumerate(section.operations)}
    pairs = [(index[first], index[second]) for first, second in (*_precedences(section), *more)]
    order = in_order(range(len(index)), pairs)
    assert order is not None
    section.operations = [section.operations[number] for number in order]


class _Coalescer:
    """Plans the renaming by which the four cells of each `Carry` become one: its `current` cell."""

    def __init__(self, graph: DataflowGraph, zero: Cell) -> None:
        self.anti_dependences: list[_Precedence] = []
        """Each read of an old value, with the operation that overwrites the value."""
        self.renaming: dict[Cell, Cell] = {}
        self._graph = graph
        self._loop = graph.sections[Part.LOOP]
        self._zero = zero

    def coalesce_followings(self, carries: Sequence[Carry], followings: Sequence[Cell]) -> None:
        """Makes the operation that computes a carry's next value write it to the `current` cell.

        Every read of the old value must then come before that write. Where that is impossible, the
        operation keeps its own cell, and a copy does the write.
        """
        writers = {cell: op for op in self._loop.operations for cell in op.results}
        updates: list[tuple[Carry, Cell, Operation]] = []
        for carry, following in zip(carries, followings, strict=True):
            if following is carry.current:
                continue
            writer = writers.pop(following, None)  # a result can go to only one carry's cell
            if writer is None:
                writer = self._copy(following, Part.LOOP, carry.span)
                following = writer.results[0]
            updates.append((carry, following, writer))
        # The copies that were just added may read old values too. So the reads are ordered in a
        # second pass, once all those copies exist.
        for carry, following, writer in updates:
            readers = [op for op in self._readers(carry.current) if op is not writer]
            if not self._descendants(writer).isdisjoint(readers):  # the old value is needed later
                writer = self._copy(following, Part.LOOP, carry.span)
                following = writer.results[0]
                readers = self._readers(carry.current)
            self.anti_dependences += [(reader, writer) for reader in readers]
            self.renaming[following] = carry.current

    def coalesce_firsts_and_finals(self, carries: Sequence[Carry]) -> None:
        """Merges each carry's `first` and `final` cells with its `current` cell.

        The loop overwrites that cell. So the first value is copied if it must survive: if it has a
        constant, is read in or after the loop, or already belongs to another carry.
        """
        graph = self._graph
        read_later = {home.cell for home in graph.outputs}
        for part in (Part.LOOP, Part.AFTER):
            for op in graph.sections[part].operations:
                read_later.update(op.operands)
        for carry in carries:
            first = carry.first
            if first.holds_constant or first in read_later or first in self.renaming:
                first = self._copy(first, Part.BEFORE, carry.span).results[0]
            carry.current.contents = first.contents
            self.renaming[first] = carry.current
            self.renaming[carry.final] = carry.current
            graph.carried.add(carry.current)

    def _readers(self, cell: Cell) -> list[Operation]:
        return [op for op in self._loop.operations if cell in op.operands]

    def _copy(self, cell: Cell, part: Part, span: Span) -> Operation:
        """Appends a copy of the cell to a section. The machine copies by adding zero."""
        copy = Operation(UnitKind.ADDSUB, (), (cell, self._zero), (Cell(),), span)
        self._graph.sections[part].operations.append(copy)
        return copy

    def _descendants(self, root: Operation) -> set[Operation]:
        """An operation of the loop, and all that must come after it in the round."""
        successors = defaultdict[Operation, list[Operation]](list)
        for first, second in (*_precedences(self._loop), *self.anti_dependences):
            successors[first].append(second)
        return set(reachable([root], successors.__getitem__))
