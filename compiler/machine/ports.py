"""Gives the entries' ports their registers, in a back end that has such."""

from collections.abc import Callable
from typing import Generic, TypeVar

from ...isa import Location, Port
from ..backend import Interface
from ..ir import Block, Operand

Register = TypeVar("Register")


class PortRegisters(Generic[Register]):
    """One register stands for each pinned place, and one for an input and its update."""

    def __init__(self, make: Callable[[Interface, Port, Operand], Register]) -> None:
        self._make = make
        self._pinned: dict[Location, Register] = {}

    def of(
        self, interface: Interface, body: Block
    ) -> tuple[list[Register], list[Register], list[Register]]:
        """Those of the inputs, of the outputs, and of the other inputs that must last."""
        named: dict[str, Register] = {}

        def register(port: Port, value: Operand) -> Register:
            fresh = self._make(interface, port, value)
            if port.location:
                return self._pinned.setdefault(port.location, fresh)
            return named.setdefault(port.name, fresh)

        inputs = list(map(register, interface.inputs, body.params))
        outputs = list(map(register, interface.outputs, body.results))
        return inputs, outputs, [r for r in inputs if interface.keeps_inputs and r not in outputs]
