"""Gives the entries' ports their registers, in a back end that has such."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from ...isa import Location, Port
from ..backend import Interface
from ..ir import Block, Operand
from ..placement import standard_places

Register = TypeVar("Register")


class PortRegisters(Generic[Register]):
    """One register stands for each pinned place, and one for an entry's ports that share a place.

    `places` are the standard places, in order. `make` is given the port's, if it has one.
    """

    def __init__(
        self,
        make: Callable[[Interface, Port, Operand, Hashable], Register],
        places: Sequence[Hashable],
    ) -> None:
        self._make = make
        self._places = places
        self._pinned: dict[Location, Register] = {}

    def of(
        self, interface: Interface, body: Block
    ) -> tuple[list[Register], list[Register], list[Register]]:
        """The registers of the inputs, of the outputs, and of the other inputs that must last."""
        standard = standard_places(interface, self._places)
        own: dict[Hashable, Register] = {}

        def register(port: Port, value: Operand) -> Register:
            if port.location:
                fresh = self._make(interface, port, value, None)
                return self._pinned.setdefault(port.location, fresh)
            place = standard.get(port.name)
            return own.setdefault(place or port.name, self._make(interface, port, value, place))

        inputs = list(map(register, interface.inputs, body.params))
        outputs = list(map(register, interface.outputs, body.results))
        return inputs, outputs, [r for r in inputs if interface.keeps_inputs and r not in outputs]
