"""Links scheduled entries into one ROM, and allocates data memory.

The linker takes each entry's candidate, and gives a slot for every cell. Entries share their
constants. A port gets the address that the user has *pinned* it to, or else its *standard place*,
which follows from the entry's signature alone (see `../placement.py`). All other cells go by first
fit on their live ranges. The linker then appends to each entry the copies that bring outputs to
their places, and the *wiping*, which clears the slots that may still hold secrets.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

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
from .liveness import LiveRange


@dataclass
class LinkedEntry:
    interface: Interface
    candidate: KummerCandidate
    code: KummerCode
    """The candidate's code, with the final copies and the wiping."""
    outputs: list[Home]
    """The outputs' homes after those copies."""

    @property
    def graph(self) -> DataflowGraph:
        return self.candidate.graph


class LinkedRom(NamedTuple):
    entries: list[LinkedEntry]
    slots: dict[Cell, int]


def link(
    entries: Sequence[tuple[Interface, KummerCandidate]],
    target: KummerTarget,
    placement: Placement,
    for_size: bool,
) -> LinkedRom:
    """Links the entries. With `for_size`, the wiping is scheduled to save words and not cycles."""
    linker = _Linker(target, placement, entries)
    for interface, candidate in entries:
        linker.place_inputs_and_constants(interface, candidate)
    linked = [linker.finish(interface, candidate, for_size) for interface, candidate in entries]
    words = sum(entry.code.words for entry in linked)
    room = target.program.depth - placement.origin
    if words > room:
        raise refusals.too_many_words(words, linked[-1].graph, target, room)
    return LinkedRom(linked, linker.slots)


class _Linker:
    """The allocation of data memory. Many methods take a `graph` only for the span of an error."""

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
        """The slots that are not reserved, pinned, or given to a constant for good."""
        self._room = len(self._free)
        self._standard: dict[str, dict[str, int]] = {}
        """The standard slot of each port, by the names of its entry and of the port."""
        for interface, candidate in entries:
            places = standard_places(interface, self._free) if candidate.has_standard_places else {}
            self._standard[interface.name] = places
        self._ports_in = Counter(s for places in self._standard.values() for s in places.values())
        """How many ports have each slot as their standard place."""

    def place_inputs_and_constants(self, interface: Interface, candidate: KummerCandidate) -> None:
        """Places an entry's constants, and the inputs that have a pin or a standard place."""
        graph = candidate.graph
        self._place_pinned_inputs(interface, graph)
        self._place_standard_inputs(interface, graph)
        for cell in candidate.live_ranges:
            if cell.holds_constant:
                self.slots[cell] = self.slots[self._constant(cell, graph)]

    def finish(
        self, interface: Interface, candidate: KummerCandidate, for_size: bool
    ) -> LinkedEntry:
        """Places an entry's other cells, and appends its copies and its wiping."""
        graph = candidate.graph
        used, wanted = self._allocate(interface, candidate)
        unavailable = used | set(wanted.values())
        spares = iter([slot for slot in self._free if slot not in unavailable])
        outputs, moves = self._final_places(graph, wanted, spares)
        copies = self._sequential_copies(moves, spares, graph)
        steps = [[copy] for copy in copies]
        if interface.wipes:
            written = used | {self.slots[copy.results[0]] for copy in copies}
            steps.append(self._wiping(written, outputs, graph))
        code = with_last_operations(candidate.code, steps, self._target, for_size)
        return LinkedEntry(interface, candidate, code, outputs)

    def _place_pinned_inputs(self, interface: Interface, graph: DataflowGraph) -> None:
        owners: dict[int, Cell] = {}
        for number, port in enumerate(interface.inputs):
            if not port.location:
                continue
            if number in graph.in_key:
                message = (
                    f"`{port.name}` cannot be pinned: the program takes it from the key register"
                )
                raise UserError(message, graph.span, "leave it unpinned")
            home = graph.inputs[number]
            cell, slot = home.cell, self._pinned_slot(port, home, graph)
            is_elsewhere = self.slots.setdefault(cell, slot) != slot
            if is_elsewhere or cell.holds_constant or not _claim(owners, slot, cell):
                raise self._pin_conflict(port, graph)

    def _place_standard_inputs(self, interface: Interface, graph: DataflowGraph) -> None:
        for number, (cell, _) in graph.inputs.items():
            slot = self._standard[interface.name].get(interface.inputs[number].name)
            if slot is None or cell in self.slots:  # the other lane's input may have placed it
                continue
            if not cell.holds_constant:
                self.slots[cell] = slot
            elif self._ports_in[slot] == 1:
                # The cell's other lane has a constant, which must outlast the job. So the cell
                # takes the slot only if no other port wants it, and keeps it for good.
                self.slots[cell] = slot
                self._free.remove(slot)

    def _allocate(
        self, interface: Interface, candidate: KummerCandidate
    ) -> tuple[set[int], dict[int, int]]:
        """Gives each cell of an entry a slot, by first fit.

        Returns the slots that the entry uses, and those in which its outputs are wanted.
        """
        graph, live_ranges = candidate.graph, candidate.live_ranges
        occupied = defaultdict[int, LiveRange](int)

        def first_fit(cell: Cell, slots: Iterable[int]) -> int:
            for slot in slots:
                if not occupied[slot] & live_ranges[cell]:
                    return slot
            raise self._memory_full(graph)

        def place(cell: Cell, *preferred: int) -> None:
            if cell not in self.slots:
                self.slots[cell] = first_fit(cell, [*preferred, *self._free])
            occupied[self.slots[cell]] |= live_ranges[cell]

        initial = [cell for cell in live_ranges if cell.contents]
        placed = [cell for cell in initial if cell in self.slots]
        for cell in (*placed, *initial):
            place(cell)
        wanted = self._wanted_slots(interface, graph)
        for number, slot in wanted.items():
            place(graph.outputs[number].cell, slot)
        for cell in live_ranges:
            place(cell)
        return set(occupied), wanted

    def _wanted_slots(self, interface: Interface, graph: DataflowGraph) -> dict[int, int]:
        """The slot of each output that is pinned, updates an input, or has a standard place."""
        inputs = {interface.inputs[number].name: home for number, home in graph.inputs.items()}
        standard = self._standard[interface.name]
        wanted: dict[int, int] = {}
        owners: dict[int, Cell] = {}
        # For each cell, the cluster and the standard slot of the first output that lies in it.
        first_ports: dict[Cell, tuple[int, int]] = {}
        for number, (port, home) in enumerate(zip(interface.outputs, graph.outputs, strict=False)):
            updated = inputs.get(port.name)
            if port.location:
                wanted[number] = self._pinned_slot(port, home, graph)
                if not _claim(owners, wanted[number], home.cell):
                    raise self._pin_conflict(port, graph)
            elif updated and not updated.cell.holds_constant:
                slot = self.slots[updated.cell]
                if updated.cluster == home.cluster and _claim(owners, slot, home.cell):
                    wanted[number] = slot
            elif port.name in standard:
                slot = standard[port.name]
                first_cluster, first_slot = first_ports.setdefault(home.cell, (home.cluster, slot))
                if home.cluster != first_cluster:  # the two lanes of a cell share an address
                    slot = first_slot
                if _claim(owners, slot, home.cell):
                    wanted[number] = slot
        return wanted

    def _final_places(
        self, graph: DataflowGraph, wanted: dict[int, int], spares: Iterator[int]
    ) -> tuple[list[Home], dict[int, int]]:
        """The outputs' final homes, and the parallel move that brings the outputs there.

        The move gives the source slot for each destination slot. `spares` are unused slots.
        """
        moves = {slot: self.slots[graph.outputs[number].cell] for number, slot in wanted.items()}
        outputs: list[Home] = []
        for number, (cell, cluster) in enumerate(graph.outputs):
            present = self.slots[cell]
            if number in wanted:
                final = wanted[number]
            elif moves.get(present, present) != present:  # another output is moving in
                final = self._next_free(spares, graph)
            else:
                final = present
            moves[final] = present
            outputs.append(Home(self._cell_at(final), cluster))
        return outputs, moves

    def _sequential_copies(
        self, moves: dict[int, int], spares: Iterator[int], graph: DataflowGraph
    ) -> list[Operation]:
        """Turns a parallel move into copies that run one after another. A copy adds zero."""
        pending = {to: source for to, source in moves.items() if to != source}
        copies: list[Operation] = []
        while pending:
            zero = self._constant(Cell(contents=(0,) * self._target.clusters), graph)
            unread = [slot for slot in pending if slot not in pending.values()]
            if unread:
                to = unread[0]
                source = pending.pop(to)
            else:  # only cycles of moves are left, and a copy to a spare slot breaks one
                source, to = next(iter(pending)), self._next_free(spares, graph)
                pending = {slot: to if old == source else old for slot, old in pending.items()}
            operands, results = (self._cell_at(source), zero), (self._cell_at(to),)
            copies.append(Operation(UnitKind.ADDSUB, (), operands, results, graph.span))
        return copies

    def _wiping(
        self, slots: set[int], outputs: list[Home], graph: DataflowGraph
    ) -> list[Operation]:
        """The operations that clear `slots` of all but outputs and constants.

        A WRITE reaches all clusters. So where one cluster's value must stay, the slot is multiplied
        by a mask of ones and zeros.
        """
        preserved = {(self.slots[cell], cluster) for cell, cluster in outputs}
        for cell, slot in self.slots.items():
            if cell.holds_constant:
                for cluster, value in enumerate(cell.contents):
                    if not isinstance(value, Input):
                        preserved.add((slot, cluster))
        clusters = range(self._target.clusters)
        operations: list[Operation] = []
        for slot in sorted(slots):
            mask = tuple(1 if (slot, cluster) in preserved else 0 for cluster in clusters)
            if all(mask):
                continue
            cell = self._cell_at(slot)
            constant = self._constant(Cell(contents=mask), graph)
            if any(mask):
                kind, operands = UnitKind.MULT, (cell, constant)
            else:
                kind, operands = UnitKind.ADDSUB, (constant, constant)  # 0 + 0
            operations.append(Operation(kind, (), operands, (cell,), graph.span))
        return operations

    def _constant(self, cell: Cell, graph: DataflowGraph) -> Cell:
        """The ROM's one cell with these contents. It gets a slot that nothing else has had.

        A cell that has an input in one lane is not shared.
        """
        if not any(isinstance(value, Input) for value in cell.contents):
            cell = self._constants.setdefault(cell.contents, cell)
        if cell not in self.slots:
            used = {*self.slots.values(), *self._ports_in}
            slot = self._next_free((slot for slot in self._free if slot not in used), graph)
            self.slots[cell] = slot
            self._free.remove(slot)
        return cell

    def _cell_at(self, slot: int) -> Cell:
        cell = Cell()
        self.slots[cell] = slot
        return cell

    def _pinned_slot(self, port: Port, home: Home, graph: DataflowGraph) -> int:
        assert port.location
        memory = self._target.data_memories[home.cluster]
        if port.location.memory != memory:
            message = f"`{port.name}` is pinned to the wrong cluster"
            raise UserError(message, graph.span, f"pin it in {memory}; `lanes` decides the cluster")
        return port.location.address // self._target.words_per_slot

    def _next_free(self, slots: Iterator[int], graph: DataflowGraph) -> int:
        """The next of `slots` that no constant has taken in the meantime."""
        for slot in slots:
            if slot in self._free:
                return slot
        raise self._memory_full(graph)

    def _memory_full(self, graph: DataflowGraph) -> UserError:
        message = f"the program does not fit the {self._room} slots that are free for it"
        return UserError(message, graph.span, "reserve fewer, or raise `data.depth`")

    def _pin_conflict(self, port: Port, graph: DataflowGraph) -> UserError:
        message = f"the pin of `{port.name}` conflicts with what the other cluster holds there"
        hint = "pin the same member of both lanes to one address, and all else to different ones"
        return UserError(message, graph.span, hint)


def _claim(owners: dict[int, Cell], slot: int, cell: Cell) -> bool:
    """Gives the slot to the cell unless another has it. Returns whether the cell has it now."""
    return owners.setdefault(slot, cell) is cell
