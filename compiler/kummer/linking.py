"""Puts scheduled entries into one ROM: common constants, pinned ports, and what must come last."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...diagnostics import UserError
from ...isa import Port
from ...isa.kummer.instructions import UnitKind
from ...isa.kummer.target import KummerTarget
from ..backend import Interface
from ..placement import Placement, standard_places
from . import refusals
from .candidates import KummerCandidate
from .graph import Cell, Contents, DataflowGraph, Home, Input, Operation
from .layout import KummerCode, with_last_operations


@dataclass
class Linked:
    interface: Interface
    graph: DataflowGraph
    code: KummerCode
    outputs: list[Home]


def link(
    entries: Sequence[tuple[Interface, KummerCandidate]],
    target: KummerTarget,
    placement: Placement,
    for_size: bool,
) -> tuple[list[Linked], dict[Cell, int]]:
    """Gives the slot of every cell too. With `for_size`, the wiping saves words and not cycles."""
    linker = _Linker(target, placement, entries)
    for interface, draft in entries:
        linker.place_lasting(interface, draft)
    linked = [linker.finish(interface, draft, for_size) for interface, draft in entries]
    words, room = sum(entry.code.words for entry in linked), target.program.depth - placement.origin
    if words > room:
        raise refusals.too_many_words(words, linked[-1].graph, target, room)
    return linked, linker.slots


class _Linker:
    def __init__(
        self,
        target: KummerTarget,
        placement: Placement,
        entries: Sequence[tuple[Interface, KummerCandidate]],
    ) -> None:
        self.slots: dict[Cell, int] = {}
        self._target = target
        self._constants: dict[Contents, Cell] = {}
        pins = [port.location for each, _ in entries for port in each.ports if port.location]
        taken = {place.address // target.words_per_slot for place in (*placement.reserved, *pins)}
        count = target.data.depth // target.words_per_slot
        self._free = [slot for slot in range(count) if slot not in taken]
        self._room = len(self._free)
        self._standard = {
            each.name: standard_places(each, self._free) if draft.has_standard_places else {}
            for each, draft in entries
        }
        self._ports_in = Counter(s for places in self._standard.values() for s in places.values())

    def place_lasting(self, interface: Interface, draft: KummerCandidate) -> None:
        """The inputs, and the constants, which come first."""
        graph, pinned = draft.graph, dict[int, Cell]()
        for number, port in enumerate(interface.inputs):
            if port.location and number in graph.in_key:
                message = (
                    f"`{port.name}` cannot be pinned: the program takes it from the key register"
                )
                raise UserError(message, graph.span, "leave it unpinned")
            if port.location:
                cell, slot = graph.inputs[number].cell, self._pin(port, graph.inputs[number], graph)
                is_shared = self.slots.setdefault(cell, slot) != slot or cell.holds_constant
                if is_shared or pinned.setdefault(slot, cell) is not cell:
                    raise self._clash(port, graph)
        for number, (cell, _) in graph.inputs.items():
            slot = self._standard[interface.name].get(interface.inputs[number].name)
            if slot is None or cell in self.slots:
                continue  # the lanes of two clusters share an address
            if not cell.holds_constant:
                self.slots[cell] = slot
            elif self._ports_in[slot] == 1:
                self.slots[cell] = slot
                self._free.remove(slot)
        for cell in draft.lives:
            if cell.holds_constant:
                self.slots[cell] = self.slots[self._constant(cell, graph)]

    def finish(self, interface: Interface, draft: KummerCandidate, for_size: bool) -> Linked:
        graph, lives = draft.graph, draft.lives
        taken = defaultdict[int, int](int)

        def place(cell: Cell, *preferred: int) -> None:
            choices = [self.slots[cell]] if cell in self.slots else [*preferred, *self._free]
            slot = next(
                (s for s in choices if cell in self.slots or not taken[s] & lives[cell]), None
            )
            if slot is None:
                raise self._full(graph)
            self.slots[cell] = slot
            taken[slot] |= lives[cell]

        for cell in sorted((c for c in lives if c.contents), key=lambda c: c not in self.slots):
            place(cell)
        wanted = dict(self._wanted(interface, graph))
        for number, slot in wanted.items():
            place(graph.outputs[number].cell, slot)
        for cell in lives:
            place(cell)
        spares = (slot for slot in self._free if slot not in {*taken, *wanted.values()})
        outputs, moves = self._moves(graph, wanted, spares)
        copies = list(self._one_by_one(moves, spares, graph))
        last = [[copy] for copy in copies]
        if interface.wipes:
            written = {*taken, *(self.slots[op.results[0]] for op in copies)}
            last.append(list(self._wiping(written, outputs, graph)))
        code = with_last_operations(draft.code, last, self._target, for_size)
        return Linked(interface, graph, code, outputs)

    def _wanted(self, interface: Interface, graph: DataflowGraph) -> Iterator[tuple[int, int]]:
        """The slot of each output that is pinned, updates an input, or has a standard place."""
        inputs = {interface.inputs[number].name: home for number, home in graph.inputs.items()}
        cells: dict[int, Cell] = {}
        first_lanes: dict[Cell, tuple[int, int]] = {}
        for number, (port, home) in enumerate(zip(interface.outputs, graph.outputs, strict=False)):
            if port.location:
                slot = self._pin(port, home, graph)
                if cells.setdefault(slot, home.cell) is not home.cell:
                    raise self._clash(port, graph)
                yield number, slot
            elif (old := inputs.get(port.name)) and not old.cell.holds_constant:
                slot = self.slots[old.cell]
                if old.cluster == home.cluster and cells.setdefault(slot, home.cell) is home.cell:
                    yield number, slot
            elif (slot := self._standard[interface.name].get(port.name)) is not None:
                cluster, shared = first_lanes.setdefault(home.cell, (home.cluster, slot))
                slot = slot if cluster == home.cluster else shared
                if cells.setdefault(slot, home.cell) is home.cell:
                    yield number, slot

    def _moves(
        self, graph: DataflowGraph, wanted: dict[int, int], spares: Iterator[int]
    ) -> tuple[list[Home], dict[int, int]]:
        """Where the outputs end up, and the slot from which each slot must be copied."""
        moves = {slot: self.slots[graph.outputs[number].cell] for number, slot in wanted.items()}
        outputs: list[Home] = []
        for number, (cell, cluster) in enumerate(graph.outputs):
            now = self.slots[cell]
            is_displaced = number not in wanted and moves.get(now, now) != now
            final = self._next(spares, graph) if is_displaced else wanted.get(number, now)
            moves[final] = now
            outputs.append(Home(self._at(final), cluster))
        return outputs, moves

    def _one_by_one(
        self, moves: dict[int, int], spares: Iterator[int], graph: DataflowGraph
    ) -> Iterator[Operation]:
        while moves := {to: source for to, source in moves.items() if to != source}:
            zero = self._constant(Cell(contents=(0,) * self._target.clusters), graph)
            to = next((to for to in moves if to not in moves.values()), None)
            if to is None:  # a cycle
                source, to = next(iter(moves)), self._next(spares, graph)
                moves = {t: to if s == source else s for t, s in moves.items()}
            else:
                source = moves.pop(to)
            yield Operation(
                UnitKind.ADDSUB, (), (self._at(source), zero), (self._at(to),), graph.span
            )

    def _wiping(
        self, slots: set[int], outputs: list[Home], graph: DataflowGraph
    ) -> Iterator[Operation]:
        """A WRITE reaches all clusters, so a product by 1 or 0 clears only some of them."""
        kept = {(self.slots[cell], cluster) for cell, cluster in outputs}
        for cell, slot in list(self.slots.items()):
            known = enumerate(cell.contents if cell.holds_constant else ())
            kept.update((slot, cluster) for cluster, value in known if not isinstance(value, Input))
        for slot in sorted(slots):
            mask = tuple(int((slot, cluster) in kept) for cluster in range(self._target.clusters))
            if not all(mask):
                cell, factor = self._at(slot), self._constant(Cell(contents=mask), graph)
                kind, first = (UnitKind.MULT, cell) if any(mask) else (UnitKind.ADDSUB, factor)
                yield Operation(kind, (), (first, factor), (cell,), graph.span)

    def _constant(self, cell: Cell, graph: DataflowGraph) -> Cell:
        """The first cell with those contents. It takes a slot that nothing else has had."""
        is_own = any(isinstance(value, Input) for value in cell.contents)
        first = cell if is_own else self._constants.setdefault(cell.contents, cell)
        if first not in self.slots:
            used = {*self.slots.values(), *self._ports_in}
            self.slots[first] = self._next((s for s in self._free if s not in used), graph)
            self._free = [slot for slot in self._free if slot != self.slots[first]]
        return first

    def _at(self, slot: int) -> Cell:
        self.slots[cell := Cell()] = slot
        return cell

    def _pin(self, port: Port, home: Home, graph: DataflowGraph) -> int:
        assert port.location
        if port.location.memory != (memory := self._target.data_memories[home.cluster]):
            message = f"`{port.name}` is pinned to the wrong cluster"
            raise UserError(message, graph.span, f"pin it in {memory}; `lanes` decides the cluster")
        return port.location.address // self._target.words_per_slot

    def _next(self, slots: Iterator[int], graph: DataflowGraph) -> int:
        if (slot := next((s for s in slots if s in self._free), None)) is None:
            raise self._full(graph)
        return slot

    def _full(self, graph: DataflowGraph) -> UserError:
        message = f"the program does not fit the {self._room} slots that are free for it"
        return UserError(message, graph.span, "reserve fewer, or raise `data.depth`")

    def _clash(self, port: Port, graph: DataflowGraph) -> UserError:
        message = f"the pin of `{port.name}` conflicts with what the other cluster holds there"
        hint = "pin the same member of both lanes to one address, and all else to different ones"
        return UserError(message, graph.span, hint)
