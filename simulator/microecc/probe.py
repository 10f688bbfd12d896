"""A MicroECC core on the bench.

A campaign's time goes into products, so its ALU works on GMP's integers. None gets out.
"""

from collections import deque
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from gmpy2 import mpz  # pyright: ignore[reportAttributeAccessIssue]

from ...isa import Entry, Image, Location, Port
from ...isa.microecc.alu import Alu
from ...isa.microecc.instructions import BANKS, Form, Opcode, Slot
from ...isa.microecc.memory import initial_slots
from ...isa.microecc.target import MicroeccTarget, slot_at
from ..probing import Checkpoint, Place, Probe, Step, powered_up
from .core import MicroeccCore

_FLAG, _INPUT = Place("flag"), Place("input")
"""The second is the next element of the host's stream."""


class _Footprint(NamedTuple):
    reads: list[Place]
    writes: list[Place]
    bit_of: Place | None
    steered_by: Place | None


class MicroeccProbe(MicroeccCore, Probe):
    def __init__(self, image: Image[MicroeccTarget]) -> None:
        given, general = initial_slots(image), image.target.general_slots
        self.presets = frozenset(map(_place, given))
        self.settings = [_place(slot) for slot in given if slot.number not in general]
        super().__init__(powered_up(image))
        self._footprint = cache(self._footprint)
        self.load_job(Entry("", 0), {})

    def load_job(self, entry: Entry, inputs: Mapping[str, int]) -> None:
        self._load(entry, inputs)
        self._entry, self._flag = entry, 0

    @property
    def has_ended(self) -> bool:
        return self.stopped

    @property
    def point(self) -> tuple[int, object]:
        return self.pc, self.stack

    @property
    def control(self) -> tuple[object, ...]:
        streams = tuple(self._incoming), tuple(self._outgoing)
        return self.pc, self.stack, self.stopped, self._cycles, self._setup, *streams

    def checkpoint(self) -> Checkpoint:
        return self.control, self._entry, self._flag, [bank[:] for bank in self.banks]

    def restore(self, checkpoint: Checkpoint) -> None:
        control, self._entry, self._flag, (self.banks[0][:], self.banks[1][:]) = checkpoint
        self.pc, self.stack, self.stopped, self._cycles, setup, incoming, outgoing = control
        self._incoming, self._outgoing = deque(incoming), deque(outgoing)
        if setup != self._setup:
            self._reconfigure()

    def run_until(self, cycle: int) -> None:
        bank_a, bank_b = self.banks
        while not self.stopped and self._cycles < cycle:
            block, cycles, address, action = self._hot.get(self.pc) or self._visit(self.pc)
            if block and self._cycles + cycles > cycle:
                _, cycles, address, action = self._single(self.pc)
            elif block:
                self._flag = block(bank_a, bank_b, self._flag)
            self.pc = address + 1
            self._cycles += cycles
            action()

    def step(self) -> Step:
        cycle, (_, cycles, address, action) = self._cycles, self._single(self.pc)
        sources, results, bit_of, steered_by = self._footprint(address)
        reads = [(place, self.inspect(place)) for place in sources]
        if _INPUT in sources:
            reads = [(Place(_INPUT.memory, len(self._incoming)), reads[0][1])]
        self.pc, self._cycles = address + 1, cycle + cycles
        action()
        writes = [(place, self.inspect(place)) for place in results]
        return Step(cycle, address, reads, writes, (), bit_of, steered_by)

    def skip(self) -> None:
        self._cycles += self._single(self.pc).cycles
        self.pc += 1

    def inspect(self, place: Place) -> int:
        memory, number = place
        if memory in BANKS and number is not None:
            return int(self.banks[BANKS.index(memory)][number] or 0)
        return int(self._flag or 0) if place == _FLAG else next(iter(self._incoming), 0)

    def alter(self, place: Place, value: int) -> None:
        if place == _FLAG:
            self._flag = value
        else:
            self.store(Slot(BANKS.index(place.memory), place.number or 0), value)

    def width(self, place: Place) -> int:
        return 1 if place == _FLAG else self._image.target.slot_bits

    def place_at(self, location: Location) -> Place:
        return _place(slot_at(location))

    def place_of(self, port: Port) -> Place:
        """The elements of the input stream are numbered down to 1."""
        if port.location:
            return self.place_at(port.location)
        stream = [each for each in self._entry.inputs if not each.location]
        return Place(_INPUT.memory, len(stream) - stream.index(port))

    def _outputs(self) -> dict[str, int]:
        sent = self._outgoing.copy()
        outputs, self._outgoing = self._collect(self._entry).outputs, sent
        return {name: int(value) for name, value in outputs.items()}

    def _reconfigure(self) -> None:
        super()._reconfigure()
        self._alu = Alu(self._image.target, lambda slot: self.inspect(_place(slot)), mpz)
        areas = self._image.target.areas.values()
        self._setup = [bank[area.start : area.stop] for bank in self.banks for area in areas]

    def _footprint(self, address: int) -> _Footprint:
        instruction = self._rom.fetch(address)
        opcode, places = instruction.opcode, list(map(_place, instruction.slots))
        if opcode in (Opcode.JT, Opcode.JF):
            return _Footprint([_FLAG], [], None, _FLAG)
        if opcode.form is Form.TEST:
            return _Footprint(places, [_FLAG], places[0] if opcode is Opcode.BIT else None, None)
        if instruction.written:
            return _Footprint(places[1:] or [_INPUT], places[:1], None, None)
        return _Footprint(places, [], None, None)


def _place(slot: Slot) -> Place:
    return Place(BANKS[slot.bank], slot.number)
