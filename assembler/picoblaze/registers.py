"""The coprocessor's register array, as its declarations see it."""

import re
from typing import Any, NamedTuple

from ...diagnostics import Span, UserError
from ...isa import CoprocessorTarget, Location, Memory
from ...isa.picoblaze.coprocessor import DATA
from ..data import DataMemory
from ..parser import OperandTerm


class RegisterOperand(NamedTuple):
    number: int


class Registers(DataMemory[CoprocessorTarget]):
    """The datapath's registers.

    The assembler never chooses a register: the program's commands hold register numbers as plain
    bytes, so the source must name each one.
    """

    PLACE = (RegisterOperand,)
    INPUT_FLAGS = ("secret", "random", "checked", "default")

    def __init__(self, target: CoprocessorTarget) -> None:
        super().__init__(target)
        self.field = target.field
        self._contents: dict[RegisterOperand, tuple[int, Span]] = {}

    @property
    def is_montgomery(self) -> bool:
        return False

    def place_named(self, name: str) -> RegisterOperand | None:
        match = re.fullmatch(r"[rR](\d{1,6})", name)
        return match and RegisterOperand(int(match[1]))

    def offset(self, place: Any, distance: int, span: Span) -> RegisterOperand:
        return self.use(RegisterOperand(self.use(place, span).number + distance), span)

    def bank_in(self, term: OperandTerm) -> None:
        return None

    def reserve(self, bank: int, size: int, span: Span) -> RegisterOperand:
        raise UserError("registers are not chosen for you", span, "name one, as in `.data r5, 1`")

    def use(self, value: Any, span: Span) -> RegisterOperand:
        if not isinstance(value, RegisterOperand) or not self.target.holds(self.location(value)):
            hint = f"they are r1 to r{self.target.datapath.registers - 1}"
            raise UserError("expected one of the datapath's registers", span, hint)
        return value

    def initialise(self, place: RegisterOperand, value: int, span: Span) -> None:
        if place in self._contents and self._contents[place][0] != value:
            hint = f"the first is at {self._contents[place][1]}"
            raise UserError("this register is given a value twice", span, hint)
        self._contents[place] = self.storable(value, span), span

    def lay_out(self, memories: dict[str, Memory]) -> None:
        for place, (value, _) in self._contents.items():
            memories[DATA].write(place.number, 1, value)

    def location(self, place: RegisterOperand) -> Location:
        return self.target.location(place.number)
