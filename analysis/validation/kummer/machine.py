"""The data path on terms, which stand for its elements divided by R, modulo p.

Every unit keeps elements below 2p and respects their residues. No jump depends on data, so the
controller's one run, with its timing rules, serves every job.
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
"""Marks a constant cell which says that another, whatever jobs leave in it, holds an element."""


class _Element(NamedTuple):
    value: Value
    is_missing: Condition
    """When it is, or comes from, what no job has written. An idle cluster may work on such."""


Pairs = Sequence[Sequence[_Element]]
"""The operands, or the results, of each cluster."""


class KummerMachine(SymbolicMachine):
    def __init__(self, image: Image[KummerTarget], prover: Prover) -> None:
        self._target, field = image.target, prover.algebra.field
        self._unscale = field.power(image.target.radix(field), -1)
        super().__init__(image, prover)
        self._key: dict[int, Condition] = {}
        self._missing: dict[Cell, Condition] = {}
        self._changed: set[Cell] = set()

    def _initial_cells(self) -> dict[Cell, int]:
        size, field = self._target.words_per_slot, self.algebra.field
        memories = [(name, self.image.memories[name]) for name in self._target.data_memories]
        elements = {
            (name, address): field.multiply(element, self._unscale)
            for name, memory in memories
            for address in memory.written
            if memory.written.issuperset(range(address, address + size))
            and (element := memory.read(address, size)) < 2 * field.size
        }
        return {**elements, **{(_SOME_ELEMENT, cell): 1 for cell in elements}}

    def foreseen_writes(self) -> set[Cell]:
        rom = Fetcher[KummerInstruction](self.image)
        for instruction in filter(None, map(rom.peek, self.image.program.written)):
            places = instruction.operands if instruction.form.opcode is KummerOpcode.WRITE else ()
            for cell in product(self._target.data_memories, places):
                self.write(cell, self.initial.get(cell, 0))  # only a run can tell if it is that
        for port in (port for entry in self.image.entries for port in entry.inputs):
            if port.location and port.location.memory != KEY:
                self.write(self.cell_at(port.location), self.leftover())
        return self._changed

    def changed(self) -> set[Cell]:
        """Both clusters write at once, so wiping one may rewrite the other's constant as it was."""
        return self._changed

    def cell_at(self, location: Location) -> Cell:
        return location.memory, location.address

    def start(self, entry: Entry, inputs: Mapping[str, Value]) -> SymbolicState:
        algebra, self._key, self._missing = self.algebra, {}, {}
        self.state, self.address = SymbolicState(entry.address, {**self.constants}), entry.address
        for port in entry.inputs:
            assert port.location
            (memory, address, words), value = port.location, inputs[port.name]
            if memory != KEY:
                if port.encoding == "plain" and not is_below(value, 2 * algebra.field.size):
                    self.doubt(f"the input `{port.name}` may not be below 2p")
                self.write((memory, address), algebra.element(self.encoded(port, value)))
                continue
            for place, position in enumerate((port.wiring or range(words))[:words], address):
                bit = 0 if position is None else algebra.bit(value, position)
                self._key[place] = algebra.either(bit, self._key.get(place, 0))
        return self.state

    def encoded(self, port: Port, value: Value) -> Value:
        return self.algebra.scaled(value, self._unscale) if port.encoding == "plain" else value

    def decoded(self, port: Port, value: Value) -> Value:
        if port.encoding == "plain":
            self.doubt(f"the output `{port.name}` may lie between p and 2p")
        return value

    def read(self, cell: Cell) -> Value:
        value, is_missing = self._load(cell)
        self.doubt(f"{cell[0]}[{cell[1]}] may not hold an element", is_missing)
        return value

    def write(self, cell: Cell, value: Value, is_missing: Condition = 0) -> None:
        (memory, address), size = cell, self._target.words_per_slot
        for place in range(address - size + 1, address + size):
            lost = [(memory, place), (_SOME_ELEMENT, (memory, place))]
            for each in lost if place != address or is_missing else lost[:1]:
                self.written.add(each)
                if each != cell or is_missing or value != self.initial.get(cell):
                    self._changed.add(each)
                self.state.cells.pop(each, None)
        self.state.cells[cell], self._missing[cell] = value, is_missing

    def _load(self, cell: Cell) -> _Element:
        cells = self.state.cells
        if cell not in cells:
            if (_SOME_ELEMENT, cell) not in cells:
                return _Element(0, 1)
            cells[cell] = self.algebra.symbol((0, self.algebra.field.size - 1), secret=True)
        return _Element(cells[cell], self._missing.get(cell, 0))

    def position(self, state: SymbolicState) -> tuple[int, ...]:
        return (state.control,)

    def successors(self, address: int) -> tuple[Iterable[int], Iterable[int]]:
        return (), ()

    def step(self) -> None:
        """The whole run."""
        timing, clusters = timing_of(self.image, self.state.control), self._target.data_memories
        pipelines = {unit: deque[Pairs]() for unit in self._target.all_units}
        for transfer in timing.transfers:
            self.address, places = transfer.address, transfer.places
            if transfer.modes is None:
                for name, results in zip(clusters, pipelines[transfer.unit].popleft(), strict=True):
                    for place, result in zip(places, results, strict=True):
                        self.write((name, place), *result)
                continue
            pairs = [[self._load((name, at)) for at in places] for name in clusters]
            gaps = [self.algebra.either(a.is_missing, b.is_missing) for a, b in pairs]
            if gap := self.algebra.both(gaps[0], gaps[-1]):
                self.doubt("an operand may not be an element that this job has written", gap)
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

        compute = algebra.subtract if UnitMode.SUB in modes else algebra.add
        compute = algebra.multiply if transfer.unit.kind is UnitKind.MULT else compute
        return [
            [_Element(self.result(compute(a, b), a, b), algebra.either(no_a, no_b))]
            for (a, no_a), (b, no_b) in pairs
        ]

    def _swapped(self, is_cs1: bool, advances: int, pairs: Pairs) -> Pairs:
        algebra, version = self.algebra, self._target.units.cswap
        place = self._target.key.bits - 1 - advances
        bit, previous = self._key.get(place, 0), self._key.get(place + 1, 0)
        swaps = algebra.differ(bit, previous) if version == "v2" else bit

        def chosen(a: _Element, b: _Element) -> _Element:
            is_missing = algebra.either_way(swaps, a.is_missing, b.is_missing)
            if 1 in (a.is_missing, b.is_missing):
                return _Element(b.value if a.is_missing == 1 else a.value, is_missing)
            value = algebra.choice(swaps, a.value, b.value)
            return _Element(self.result(value, value), is_missing)

        if_set, if_clear = (swapped(version, is_cs1, each, 0, pairs) for each in (1, 0))
        return [list(map(chosen, *pair)) for pair in zip(if_set, if_clear, strict=True)]
