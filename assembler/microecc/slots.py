"""The slots of the two banks."""

import re
from collections.abc import Sequence
from itertools import product
from typing import Any

from ...diagnostics import Span, UserError, brief, plural
from ...isa import Location, Memory
from ...isa.microecc.instructions import BANKS, Form, Opcode, Slot
from ...isa.microecc.setup import setup_data
from ...isa.microecc.target import MicroeccTarget
from ..data import DataMemory, Reservation, Reserved, take_run
from ..parser import Term
from ..symbols import Literal

Place = Slot | Reserved


class Banks(DataMemory[MicroeccTarget]):
    PLACE = (Slot, Reserved)
    BANK_USAGE = "BANK, "
    INPUT_FLAGS = ("secret", "random", "checked", "montgomery", "default")

    def __init__(self, target: MicroeccTarget) -> None:
        super().__init__(target)
        self._named: set[Slot] = set()
        self._reservations: list[Reservation] = []
        self._contents: dict[Place, tuple[int, Span]] = {}

    @property
    def is_montgomery(self) -> bool:
        return self.target.alu == "montgomery"

    def place_named(self, name: str) -> Slot | None:
        match = re.fullmatch(r"([ABab])(\d{1,6})|([AB])", name)
        return match and Slot(BANKS.index(name[0].upper()), int(match[2] or 0))

    def offset(self, place: Any, distance: int, span: Span) -> Place:
        if isinstance(place, Slot) and abs(distance) < 1 << 20:
            return Slot(place.bank, place.number + distance)
        if isinstance(place, Reserved) and (later := place.later(distance)):
            return later
        hint = "index a bank, as in A[3], or stay within an array from `.var A, table[8]`"
        raise UserError("this is not a slot", span, hint)

    def bank_in(self, term: Term) -> int | None:
        is_bank = term.kind == "name" and term.value.upper() in tuple(BANKS)
        return BANKS.index(term.value.upper()) if is_bank else None

    def split_bank(self, terms: Sequence[Term]) -> tuple[int, Sequence[Term]]:
        if (bank := self.bank_in(terms[0])) is None:
            raise UserError("expected a bank", terms[0].span, "the banks are A and B")
        return bank, terms[1:]

    def is_stream(self, term: Term) -> bool:
        return term.kind == "name" and term.value.lower() == "stream"

    def reserve(self, bank: int, size: int, span: Span) -> Reserved:
        if not 1 <= size <= self.target.data.slots:
            hint = f"a bank has {self.target.data.slots} slots"
            raise UserError(f"an array cannot have {brief(size)} slots", span, hint)
        self._reservations.append(Reservation(span, size, bank))
        return Reserved(self._reservations[-1])

    def use(self, value: Any, span: Span) -> Place:
        if not isinstance(value, Slot | Reserved):
            hint = "name a slot, such as A3; an instruction may also read a constant, such as #1"
            raise UserError("expected a slot", span, hint)
        if isinstance(value, Slot):
            if reason := self.target.slot_objection(value):
                raise UserError(reason, span, "choose another, or let `.var` choose")
            self._named.add(value)
        return value

    def initialise(self, place: Place, value: int, span: Span) -> None:
        if place in self._contents and self._contents[place][0] != value:
            hint = f"the first is at {self._contents[place][1]}"
            raise UserError("this slot is given a value twice", span, hint)
        self._contents[place] = self.storable(value, span), span

    def operands(self, opcode: Opcode, values: list[Any], spans: list[Span]) -> list[Place]:
        """An instruction's slots, with its constants in banks that the bank rule allows."""
        choices: list[list[int]] = []
        for role, value, span in zip(opcode.form.value, values, spans, strict=True):
            if isinstance(value, Literal) and role != "result":
                choices.append([1, 0] if (value.value, 1) in self._literals else [0, 1])
            else:
                choices.append([self.use(value, span).bank])
        options = list(product(*choices))
        legal = [o for o in options if opcode.form is not Form.ARITHMETIC or self.target.allows(*o)]
        return [
            self.literal(value.value, bank, span) if isinstance(value, Literal) else value
            for value, bank, span in zip(values, (legal or options)[0], spans, strict=True)
        ]

    def lay_out(self, memories: dict[str, Memory]) -> None:
        self._place_reservations()
        setup = setup_data(self.field, self.target) if self.field else {}
        values = {Slot(b, n): value for b in range(len(BANKS)) for n, value in setup.items()}
        values |= {slot_of(place): value for place, (value, _) in self._contents.items()}
        for slot, value in values.items():
            name, address, words = self.location(slot)
            memories[name].write(address, words, value)

    def location(self, place: Place) -> Location:
        return self.target.location(slot_of(place))

    def _place_reservations(self) -> None:
        free = [
            {n for n in self.target.general_slots if Slot(bank, n) not in self._named}
            for bank in range(len(BANKS))
        ]
        for index, wanted in enumerate(self._reservations):
            room = free[wanted.bank]
            if (first := take_run(room, wanted.size)) is None:
                left = sum(r.size for r in self._reservations[index:] if r.bank == wanted.bank)
                excess = plural(max(1, left - len(room)), "slot")
                message = f"bank {BANKS[wanted.bank]} is full: it is {excess} too small"
                raise UserError(message, wanted.span, "move some to the other bank, or reuse slots")
            wanted.first = first


def slot_of(place: Place) -> Slot:
    return Slot(place.bank, place.number)
