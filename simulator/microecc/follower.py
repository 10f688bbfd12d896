"""Follows a MicroECC core."""

from collections.abc import Mapping

from ...isa import Image
from ...isa.microecc.instructions import BANKS, Slot
from ...isa.microecc.memory import initial_slots
from ...isa.microecc.target import MicroeccTarget
from ..following import Executed, Follower
from ..tracing import Event
from .core import MicroeccCore


class MicroeccFollower(Follower):
    _core: MicroeccCore

    def __init__(self, image: Image[MicroeccTarget]) -> None:
        super().__init__(image, MicroeccCore(image))
        target = image.target
        slots = [Slot(bank, n) for bank in range(len(BANKS)) for n in range(target.data.slots)]
        self.widths = dict.fromkeys([*map(str, slots), "sent"], target.slot_bits) | {"flag": 1}
        self.is_montgomery = target.alu == "montgomery"
        self._held |= {str(slot): value for slot, value in initial_slots(image).items()}

    def _load(self, inputs: Mapping[str, int]) -> None:
        self._held |= {"flag": None, "sent": None}
        super()._load(inputs)

    def _hear(self, event: Event) -> None:
        writes = {place: int(value or 0) for place, value in event.values.items()}
        self._tell(Executed(event.cycle, event.address, writes, self._core.cycle, self.calls))
        self.calls = tuple(back - 1 for back in self._core.stack[self._entry.returns :])
