"""The probe of a core under a fixed controller.

A word that is skipped starts and stores nothing, but keeps its time: the timeline stays as it is.
"""

from collections.abc import Mapping
from functools import cache

from ...isa import KEY, Entry, FixedControlTarget, Image, Location
from ...isa.fixed_control.timeline import swapped_action
from ...isa.sequential.memory import initial_slots
from ...isa.sequential.target import slot_at
from ..probing import Checkpoint, Probe, ProbedStep, Storage, powered_up
from ..sequential.places import cell_at_place, place_of_cell
from .core import FixedControlCore

_KEY = Storage(KEY)


class FixedControlProbe(FixedControlCore, Probe):
    def __init__(self, image: Image[FixedControlTarget]) -> None:
        self.presets = frozenset(map(place_of_cell, initial_slots(image)))
        super().__init__(powered_up(image))
        self._cells[:] = [value or 0 for value in self._cells]
        self._switch_to_gmp()
        self._entry = image.entries[0]
        self._first_uses = cache(self._first_uses)

    def load_job(self, entry: Entry, inputs: Mapping[str, int]) -> None:
        self._load(entry, inputs)
        self._entry = entry
        for name in self._target.registers:
            self.store(name, 0)

    @property
    def point(self) -> tuple[int, object]:
        address = self._address if self.has_ended else self._next_tick().address
        return address, ()

    @property
    def control(self) -> tuple[int, int, int]:
        return self._leg, self._tick, self._cycles

    def checkpoint(self) -> Checkpoint:
        return self.control, self._entry, self._cells[:]

    def restore(self, checkpoint: Checkpoint) -> None:
        (self._leg, self._tick, self._cycles), self._entry, self._cells[:] = checkpoint
        self._legs = self._timelines.of(self._entry.name)

    def run_until(self, cycle: int) -> None:
        self._run_until(cycle)

    def step(self) -> ProbedStep:
        cycle, tick, actions = self._cycles, self._next_tick(), self._next_actions()
        sources = [place_of_cell(cell) for action in actions for cell in action.read]
        steered_by = None
        if tick.key_round is not None:
            steered_by = _KEY
            sources.append(_KEY)
        bit_of = _KEY if (self._leg, self._tick) in self._first_uses(self._entry.name) else None
        reads = [(place, self.inspect(place)) for place in sources]
        self._carry_out_tick()
        results = [place_of_cell(cell) for action in actions for cell in action.written]
        writes = [(place, self.inspect(place)) for place in results]
        return ProbedStep(cycle, tick.address, reads, writes, bit_of=bit_of, steered_by=steered_by)

    def skip(self) -> None:
        self._pass_tick()

    def misread(self, step: ProbedStep) -> None:
        """Flips the bit in the key register, so that it is wrong for all the words it steers."""
        round_ = self._first_uses(self._entry.name)[self._leg, self._tick]
        self.alter(_KEY, self.inspect(_KEY) ^ (1 << self._target.key_position(round_)))
        self.step()

    def missteer(self, step: ProbedStep) -> None:
        """Lets the next word address the other slot of each pair."""
        for action in self._next_actions():
            self._carry_out(swapped_action(action, self._target), self._alu.unit(), self._cells)
        self._pass_tick()

    def inspect(self, place: Storage) -> int:
        return self.held(cell_at_place(place)) or 0

    def alter(self, place: Storage, value: int) -> None:
        self.store(cell_at_place(place), value)

    def width(self, place: Storage) -> int:
        target = self._target
        return target.slot_bits if place.number is not None else target.register_bits[place.memory]

    def place_at(self, location: Location) -> Storage:
        return _KEY if location.memory == KEY else place_of_cell(slot_at(location))

    def _first_uses(self, command: str) -> dict[tuple[int, int], int]:
        """The words that are the first to be steered by a bit of the key.

        The table leads from such a word's leg and tick to the number of the bit's round.
        """
        first: dict[int, tuple[int, int]] = {}
        for leg_number, leg in enumerate(self._timelines.of(command)):
            for tick_number, tick in enumerate(leg.run.ticks):
                if tick.key_round is not None:
                    first.setdefault(leg.round + tick.key_round, (leg_number, tick_number))
        return {place: round_ for round_, place in first.items()}

    def _outputs(self) -> dict[str, int]:
        return self._collect(self._entry).outputs
