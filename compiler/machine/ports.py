"""Gives the entries' ports their virtual registers."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from ...isa import Location, Port
from ..backend import Interface
from ..ir import Block, Operand
from ..placement import standard_places

Register = TypeVar("Register")


class PortRegisters(Generic[Register]):
    """The ports' registers: one for each pinned place, and one for each of an entry's others.

    `places` are the standard places, in order. `make` makes a register, and is given the port's
    standard place, or None.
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
        if not interface.keeps_inputs:
            return inputs, outputs, []
        return inputs, outputs, [each for each in inputs if each not in outputs]
