"""Runs the Kummer data path on terms.

A slot holds an element in Montgomery form, and its term is the plain element: the contents divided
by R, modulo p. That loses nothing about the results, since every unit keeps its results below 2p
and correct modulo p. No jump depends on data, so one run of the simulator's controller, which also
checks the timing rules, gives the sequence of transfers for every job.
"""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from ....isa import Entry, Image, Location, Port
from ....isa.kummer.arithmetic import swapped
from ....isa.kummer.instructions import KummerInstruction, KummerOpcode, UnitKind, UnitMode
from ....isa.kummer.target import KummerTarget
from ....isa.memory import KEY
from ....isa.refusals import Fault
from ....simulator.fetching import Fetcher
from ....simulator.kummer.controller import Transfer, timing_of
from ...symbolic.prover import Prover
from ...symbolic.terms import Condition, Value, is_below
from ..machine import Cell, SymbolicMachine, SymbolicState

_SOME_ELEMENT = "some element"
"""The tag of a marker cell.

If the state has the cell `(_SOME_ELEMENT, cell)`, then `cell` holds a valid element, even though an
earlier job may have changed its value. A write that may spoil the element removes the marker.
"""


class _Element(NamedTuple):
    """The contents of a slot or of a unit's pipeline."""

    value: Value
    is_missing: Condition
    """The condition that the value is garbage: no valid element, or computed from such a value.

    An idle cluster computes garbage, which is harmless unless the ROM uses it.
    """


Pairs = Sequence[Sequence[_Element]]
"""The operands, or the results, of each cluster."""


class KummerMachine(SymbolicMachine):
    """Replays the controller's transfers between the memories and the units, on terms."""

    def __init__(self, image: Image[KummerTarget], prover: Prover) -> None:
        self._target, field = image.target, prover.algebra.field
        self._unscale = field.power(image.target.radix(field), -1)
        super().__init__(image, prover)
        self._key: dict[int, Condition] = {}
        """The bits of the key register, by position."""
        self._missing: dict[Cell, Condition] = {}
        """The `is_missing` of each cell that this job has written."""
        self._changed: set[Cell] = set()

    def _initial_cells(self) -> dict[Cell, int]:
        """Every run of initialised words that can be read as an element, and its marker."""
        size, field = self._target.words_per_slot, self.algebra.field
        elements: dict[Cell, int] = {}
        for name in self._target.data_memories:
            memory = self.image.memories[name]
            for address in memory.written:
                if not memory.written.issuperset(range(address, address + size)):
                    continue
                element = memory.read(address, size)
                if element < 2 * field.size:
                    elements[name, address] = field.multiply(element, self._unscale)
        markers = {(_SOME_ELEMENT, cell): 1 for cell in elements}
        return elements | markers

    def foreseen_writes(self) -> set[Cell]:
        rom = Fetcher[KummerInstruction](self.image)
        for instruction in filter(None, map(rom.peek, self.image.program.written)):
            if instruction.form.opcode is not KummerOpcode.WRITE:
                continue
            for cell in product(self._target.data_memories, instruction.operands):
                # Assume for now that the write restores the initial value. A run will show whether
                # it does.
                self.write(cell, self.initial.get(cell, 0))
        for port in (port for entry in self.image.entries for port in entry.inputs):
            if port.location and port.location.memory != KEY:
                self.write(self.cell_at(port.location), self.leftover())
        return self._changed

    def changed(self) -> set[Cell]:
        """The cells that were given something other than their initial value.

        Both clusters write at once, so wiping one may rewrite the other's constant as it was.
        """
        return self._changed

    def cell_at(self, location: Location) -> Cell:
        return location.memory, location.address

    def start(self, entry: Entry, inputs: Mapping[str, Value]) -> SymbolicState:
        self._key = {}
        self._missing = {}
        self.state = SymbolicState(entry.address, {**self.constants})
        self.address = entry.address
        for port in entry.inputs:
            assert port.location
            value = inputs[port.name]
            if port.location.memory == KEY:
                self._load_key(port, value)
                continue
            if port.encoding == "plain" and not is_below(value, 2 * self.algebra.field.size):
                self.note_obligation(f"the input `{port.name}` may not be below 2p")
            element = self.algebra.element(self.encoded(port, value))
            self.write(self.cell_at(port.location), element)
        return self.state

    def _load_key(self, port: Port, value: Value) -> None:
        """ORs the bits of an input into the key register, as its port wires them."""
        assert port.location
        _, lowest, width = port.location
        wiring = port.wiring or range(width)
        for place, position in enumerate(wiring[:width], lowest):
            bit = 0 if position is None else self.algebra.bit(value, position)
            self._key[place] = self.algebra.either(bit, self._key.get(place, 0))

    def encoded(self, port: Port, value: Value) -> Value:
        return self.algebra.scaled(value, self._unscale) if port.encoding == "plain" else value

    def decoded(self, port: Port, value: Value) -> Value:
        if port.encoding == "plain":
            self.note_obligation(f"the output `{port.name}` may lie between p and 2p")
        return value

    def read(self, cell: Cell) -> Value:
        value, is_missing = self._load(cell)
        self.note_obligation(f"{cell[0]}[{cell[1]}] may not hold an element", is_missing)
        return value

    def write(self, cell: Cell, value: Value, is_missing: Condition = 0) -> None:
        """Stores an element, which destroys every element whose words overlap it."""
        memory, address = cell
        size = self._target.words_per_slot
        lost: list[Cell] = []
        for place in range(address - size + 1, address + size):
            lost.append((memory, place))
            if place != address or is_missing:
                lost.append((_SOME_ELEMENT, (memory, place)))
        is_initial = not is_missing and value == self.initial.get(cell)
        for each in lost:
            self.written.add(each)
            if each != cell or not is_initial:
                self._changed.add(each)
            self.state.cells.pop(each, None)
        self.state.cells[cell] = value
        self._missing[cell] = is_missing

    def _load(self, cell: Cell) -> _Element:
        cells = self.state.cells
        if cell not in cells:
            if (_SOME_ELEMENT, cell) not in cells:
                return _Element(0, is_missing=1)
            cells[cell] = self.algebra.symbol((0, self.algebra.field.size - 1), secret=True)
        return _Element(cells[cell], self._missing.get(cell, 0))

    def position(self, state: SymbolicState) -> tuple[int, ...]:
        return (state.control,)

    def successors(self, address: int) -> tuple[Iterable[int], Iterable[int]]:
        return (), ()

    def step(self) -> None:
        """Runs the whole entry, since it has no branch at which to fork."""
        timing, clusters = timing_of(self.image, self.state.control), self._target.data_memories
        pipelines = {unit: deque[Pairs]() for unit in self._target.all_units}
        for transfer in timing.transfers:
            self.address, places = transfer.address, transfer.places
            if transfer.modes is None:  # a WRITE
                for name, results in zip(clusters, pipelines[transfer.unit].popleft(), strict=True):
                    for place, result in zip(places, results, strict=True):
                        self.write((name, place), *result)
                continue
            pairs = [[self._load((name, at)) for at in places] for name in clusters]
            # One cluster may be idle, but not both.
            gaps = [self.algebra.either(a.is_missing, b.is_missing) for a, b in pairs]
            if gap := self.algebra.both(gaps[0], gaps[-1]):
                self.note_obligation(
                    "an operand may not be an element that this job has written", gap
                )
            pipelines[transfer.unit].append(self._results(transfer, pairs))
        self.address = timing.address
        if timing.error or not self.image.field:
            raise Fault(timing.error or "the units have no modulus")
        self.spend(timing.cycles, None)
        self.state.has_ended = True

    def _results(self, transfer: Transfer, pairs: Pairs) -> Pairs:
        algebra, modes = self.algebra, transfer.modes or ()
        if transfer.unit.kind is UnitKind.CSWAP:
            return self._swapped(UnitMode.CS1 in modes, transfer.advances, pairs)

        if transfer.unit.kind is UnitKind.MULT:
            compute = algebra.multiply
        elif UnitMode.SUB in modes:
            compute = algebra.subtract
        else:
            compute = algebra.add
        return [
            [_Element(self.result(compute(a, b), a, b), algebra.either(no_a, no_b))]
            for (a, no_a), (b, no_b) in pairs
        ]

    def _swapped(self, is_cs1: bool, advances: int, pairs: Pairs) -> Pairs:
        """The results of a CSWAP, after `advances` bits of the key have gone by."""
        algebra, version = self.algebra, self._target.units.cswap
        place = self._target.key.bits - 1 - advances
        bit, previous = self._key.get(place, 0), self._key.get(place + 1, 0)
        swaps = algebra.differ(bit, previous) if version == "v2" else bit

        def chosen(a: _Element, b: _Element) -> _Element:
            is_missing = algebra.if_then_else(swaps, a.is_missing, b.is_missing)
            if 1 in (a.is_missing, b.is_missing):
                return _Element(b.value if a.is_missing == 1 else a.value, is_missing)
            value = algebra.choice(swaps, a.value, b.value)
            return _Element(self.result(value, value), is_missing)

        if_set, if_clear = (swapped(version, is_cs1, each, 0, pairs) for each in (1, 0))
        return [list(map(chosen, *pair)) for pair in zip(if_set, if_clear, strict=True)]
