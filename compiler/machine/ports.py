"""Gives the entries' ports their virtual registers."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from ...isa import Location, Port
from ..backend import Interface
from ..ir import Block, Operand
from ..placement import standard_places

Register = TypeVar("Register")


class PortRegisters(Generic[Register]):
    """Makes the virtual registers of ports, so that ports in the same place share one register.

    Ports that the user has pinned to one place share a register across all entries. Other ports
    share one only within an entry, if they have the same default place or the same name.

    `places` are the places that `standard_places` hands out as defaults, in order. `make` makes a
    register. Its last argument is the port's default place, or None.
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
        """Three lists of registers: the inputs, the outputs, and the inputs that must be preserved.

        The third list leaves out any input whose register is also an output's.
        """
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
