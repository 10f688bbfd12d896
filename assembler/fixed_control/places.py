"""The places of a core under a fixed controller: its slots, and its key register."""

from dataclasses import replace
from typing import Any, NamedTuple

from ...diagnostics import Span, UserError
from ...isa import KEY, FixedControlTarget, Location, Port
from ...isa.sequential.instructions import Slot
from ..data import Place
from ..parser import OperandTerm
from ..sequential.slots import BankedMemory


class ControllerKeyBits(NamedTuple):
    """The bits of the key register from `lowest` up, as `key[4]` names them."""

    lowest: int


class SlotsAndKey(BankedMemory):
    """Banks and a key register.

    No reservation gets a slot that the host uses, or one that the key's bits swap.
    """

    HAS_STATUS = False
    INPUT_FLAGS = ("secret", "random", "montgomery", "default")

    def __init__(self, target: FixedControlTarget) -> None:
        super().__init__(target)
        self._key = target.key
        self._named.update(target.host_slots, target.swapped)
        # A literal may use a slot into which the host loads that same constant.
        loaded = {(value, slot.bank): slot for slot, value in target.host_constants.items()}
        self._fixed = loaded | self._fixed

    def place_named(self, name: str) -> Any:
        if self._key and name.lower() == KEY:
            return ControllerKeyBits(0)
        return super().place_named(name)

    def offset(self, place: Any, distance: int, span: Span) -> Any:
        if isinstance(place, ControllerKeyBits):
            return ControllerKeyBits(place.lowest + distance)
        return super().offset(place, distance, span)

    def is_stream(self, term: OperandTerm) -> bool:
        return False

    def port_place(self, value: Any, span: Span) -> Place:
        return value if isinstance(value, ControllerKeyBits) else self.use(value, span)

    def scalar_widths(self, place: Slot | ControllerKeyBits) -> tuple[int, int]:
        if self._key and isinstance(place, ControllerKeyBits):
            return self._key.bits - place.lowest, self._key.bits
        return super().scalar_widths(place)

    def placed(self, port: Port, place: Place, span: Span) -> Port:
        if not isinstance(place, ControllerKeyBits):
            return super().placed(port, place, span)
        assert self._key
        location = Location(KEY, place.lowest, port.bits)
        if port.type == "field" or port.encoding != "plain" or not self.target.holds(location):
            hint = f"it takes a plain scalar, within its {self._key.bits} bits"
            raise UserError(f"the key register cannot hold `{port.name}` there", span, hint)
        return replace(port, location=location)
