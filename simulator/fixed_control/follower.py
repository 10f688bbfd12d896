"""The follower of a core under a fixed controller."""

from collections.abc import Mapping

from ...isa import KEY, FixedControlTarget, Image
from ...isa.sequential.memory import initial_slots
from ..following import Follower
from ..tracing import Executed
from .core import FixedControlCore


class FixedControlFollower(Follower):
    _core: FixedControlCore

    def __init__(self, image: Image[FixedControlTarget]) -> None:
        super().__init__(image, FixedControlCore(image))
        self._target = target = image.target
        self.widths = dict.fromkeys(
            [*map(str, target.memory_slots), *target.units], target.slot_bits
        )
        self.widths |= target.registers
        if target.key:
            self.widths[KEY] = target.key.bits
        self._partners = {str(one): str(other) for one, other in target.swapped.items()}
        self.is_montgomery = target.is_montgomery
        self._held |= {str(slot): value for slot, value in initial_slots(image).items()}

    def place_behind(self, name: str) -> str:
        return self._partners.get(name, name) if self._core.is_swapping else name

    def _load(self, inputs: Mapping[str, int]) -> None:
        key = 0
        for slot, value in self._target.constants_of(self._entry.name).items():
            self._store(str(slot), value)
        for port in self._entry.inputs:
            assert port.location
            value = self.image.encoded(port, inputs[port.name])
            if port.location.memory == KEY:
                key |= value << port.location.address
            else:
                self._store(self._target.name_of(port.location), value)
        if self._target.key:
            self._store(KEY, key)

    def _on_event(self, event: Executed) -> None:
        self._notify(event._replace(settled=self._core.cycle))
