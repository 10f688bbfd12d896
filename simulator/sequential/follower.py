"""The follower of a sequential core."""

from collections.abc import Mapping

from ...isa import Image, SequentialTarget
from ...isa.sequential.memory import initial_slots
from ..following import Follower
from ..tracing import Executed
from .core import SequentialCore


class SequentialFollower(Follower):
    _core: SequentialCore

    def __init__(self, image: Image[SequentialTarget]) -> None:
        super().__init__(image, SequentialCore(image))
        target = image.target
        self.widths = dict.fromkeys(map(str, target.memory_slots), target.slot_bits)
        if any(opcode.uses_stream for opcode in target.instruction_set.values()):
            self.widths["sent"] = target.slot_bits
        self.widths |= target.registers | dict.fromkeys(target.units, target.slot_bits)
        self.is_montgomery = target.is_montgomery
        self._held |= {str(slot): value for slot, value in initial_slots(image).items()}

    def _load(self, inputs: Mapping[str, int]) -> None:
        self._held |= dict.fromkeys([*self.image.target.registers, "sent"])
        super()._load(inputs)

    def _on_event(self, event: Executed) -> None:
        self._notify(event._replace(settled=self._core.cycle, calls=self.calls))
        stack = self._core.stack
        if self._entry.returns:  # the host's own call is none of the program's
            stack = stack[1:]
        self.calls = tuple(return_address - 1 for return_address in stack)
