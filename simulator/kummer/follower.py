"""The follower of a Kummer core."""

from collections.abc import Mapping
from itertools import pairwise

from ...isa import Image
from ...isa.kummer.target import KummerTarget
from ...isa.memory import KEY
from ..following import Follower
from ..tracing import Executed
from .core import KummerCore, key_of
from .memory import ElementMemory

_BUS_DELAY = 1
"""The cycles by which the datapath runs behind the controller."""


class KummerFollower(Follower):
    is_montgomery = True
    _core: KummerCore

    def __init__(self, image: Image[KummerTarget]) -> None:
        super().__init__(image, KummerCore(image))
        target, size = image.target, image.target.words_per_slot
        memories = [ElementMemory(image.memories[name], size) for name in target.data_memories]
        self._elements = {
            target.name_of(target.location(address, cluster)): (memory, address)
            for cluster, memory in enumerate(memories)
            for address in range(target.data.depth - size + 1)
        }
        self.widths = dict.fromkeys(self._elements, target.slot_bits) | {KEY: target.key.bits}

    def peek(self, place: str) -> int | None:
        if place not in self._elements:
            return super().peek(place)
        memory, address = self._elements[place]
        return memory.load(address)

    def _load(self, inputs: Mapping[str, int]) -> None:
        super()._load(inputs)
        self._store(KEY, key_of(self._entry, inputs))
        timing = self._core.timing(self._entry.address)
        self._last_visits = {address: cycle for cycle, address in timing.steps.items()}
        self._ends = dict(pairwise([*timing.steps, timing.cycles]))
        """The cycle in which each instruction ends, by the cycle in which it begins."""

    def _store(self, place: str, value: int | None) -> None:
        if place in self._elements:
            memory, address = self._elements[place]
            memory.store(address, value)
        else:
            super()._store(place, value)

    def _on_event(self, event: Executed) -> None:
        cycle, address, values = event.cycle, event.address, event.writes
        writes = {place.rstrip("'"): value for place, value in values.items()}
        settled = self._ends[cycle]
        if writes:
            settled += _BUS_DELAY
        is_last = self._last_visits[address] == cycle
        self._notify(Executed(cycle, address, writes, settled, is_last_visit=is_last))
