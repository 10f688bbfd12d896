"""A line of a controller's program."""

from typing import NamedTuple

from ...diagnostics import Span
from ...isa import Location
from ...isa.picoblaze.instructions import REGISTERS
from ..ir import Bindings
from .code import ByteCounter

ZERO, SCRATCH = 0, REGISTERS - 1
"""Two registers with fixed roles. ZERO always holds 00. SCRATCH counts down waits, and receives the
datapath's flag."""


Places = tuple[tuple[Location | int, Bindings], ...]
"""What holds each of the source's names: a place, or a constant."""


class ControllerLine(NamedTuple):
    """An instruction, a label, or both."""

    mnemonic: str = ""
    register: int | None = None
    operand: int | str | None = None
    """A byte, or a label. A LOAD without one loads its register from itself, and does nothing."""
    holds: int | ByteCounter | None = None
    """What a LOAD puts into the register, or what another instruction expects to find there."""
    condition: str = ""
    controller: int = 0
    span: Span | None = None
    comment: str = ""
    label: str = ""
    before: Places = ()
    """The source's names that hold from just before the line."""
    after: Places = ()
    """The source's names that hold once the line's command is done."""

    @property
    def is_padding(self) -> bool:
        return self.mnemonic == "LOAD" and self.operand is None

    @property
    def text(self) -> str:
        register = "" if self.register is None else f"s{self.register:X}"
        if self.is_padding:
            operand = register
        elif isinstance(self.operand, int):
            operand = f"{self.operand:02X}"
        else:
            operand = self.operand
        operands = ", ".join(filter(None, (self.condition, register, operand)))
        return f"{self.mnemonic} {operands}".rstrip()


def jump(label: str, condition: str = "") -> ControllerLine:
    return ControllerLine("JUMP", operand=label, condition=condition)
