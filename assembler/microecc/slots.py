"""Data memory as the assembler sees it: named slots, and the ones it must find a place for."""

import re
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from ...diagnostics import Span, UserError, brief, plural
from ...fields import Field
from ...isa import Target
from ...isa.microecc import montgomery
from ...isa.microecc.instructions import BANKS, Form, Opcode, Slot
from ..symbols import Literal


@dataclass(eq=False)
class Reservation:
    """Consecutive slots in one bank. They get numbers once every named slot is known."""

    span: Span
    bank: int
    size: int
    first: int = 0


class Reserved(NamedTuple):
    reservation: Reservation
    offset: int

    @property
    def bank(self) -> int:
        return self.reservation.bank


Place = Slot | Reserved


class DataMemory:
    def __init__(self, target: Target) -> None:
        self.field: Field | None = None
        self._target = target
        self._named: set[Slot] = set()
        self._reservations: list[Reservation] = []
        self._literals: dict[tuple[int, int], Reserved] = {}
        self._contents: dict[Place, tuple[int, Span]] = {}

    def place_named(self, name: str) -> Slot | None:
        match = re.fullmatch(r"([ABab])(\d{1,6})|([AB])", name)
        return match and Slot(BANKS.index(name[0].upper()), int(match[2] or 0))

    def offset(self, place: Any, distance: int, span: Span) -> Place:
        if isinstance(place, Slot) and abs(distance) < 1 << 20:
            return Slot(place.bank, place.number + distance)
        if isinstance(place, Reserved) and 0 <= place.offset + distance < place.reservation.size:
            return Reserved(place.reservation, place.offset + distance)
        hint = "index a bank, as in A[3], or stay within an array from `.var A, table[8]`"
        raise UserError("this is not a slot", span, hint)

    def function(self, name: str, argument: int, span: Span) -> int:
        if name != "element":
            raise UserError(f"unknown function `{name}`", span, "the only one is element(n)")
        if self.field is None:
            raise UserError("no field is named yet", span, "put `.curve` or `.prime` first")
        value = self.field.element(argument)
        if self._target.alu == "montgomery":
            return self.field.multiply(value, montgomery.radix(self.field, self._target))
        return value

    def reserve(self, bank: int, size: int, span: Span) -> Reserved:
        if not 1 <= size <= self._target.data.slots:
            hint = f"a bank has {self._target.data.slots} slots"
            raise UserError(f"an array cannot have {brief(size)} slots", span, hint)
        self._reservations.append(Reservation(span, bank, size))
        return Reserved(self._reservations[-1], 0)

    def use(self, value: Any, span: Span) -> Place:
        if not isinstance(value, Slot | Reserved):
            hint = "name a slot, such as A3; an instruction may also read a constant, such as #1"
            raise UserError("expected a slot", span, hint)
        if isinstance(value, Slot):
            if reason := self._target.slot_objection(value):
                raise UserError(reason, span, "choose another, or let `.var` choose")
            self._named.add(value)
        return value

    def initialise(self, place: Place, value: int, span: Span) -> None:
        if place in self._contents:
            hint = f"the first is at {self._contents[place][1]}"
            raise UserError("this slot is given a value twice", span, hint)
        self._contents[place] = self.storable(value, span), span

    def storable(self, value: int, span: Span) -> int:
        bits = self._target.data.element_bits
        if not 0 <= value < 1 << bits:
            hint = "element(n) takes any integer into the field"
            raise UserError(f"{brief(value)} does not fit a slot of {bits} bits", span, hint)
        return value

    def operands(self, opcode: Opcode, values: list[Any], spans: list[Span]) -> list[Place]:
        """An instruction's slots, with its constants in banks that the bank rule allows."""
        choices: list[list[int]] = []
        for role, value, span in zip(opcode.form.value, values, spans, strict=True):
            if isinstance(value, Literal) and role != "result":
                choices.append([1, 0] if (value.value, 1) in self._literals else [0, 1])
            else:
                choices.append([self.use(value, span).bank])
        options = list(product(*choices))
        legal = [
            o for o in options if opcode.form is not Form.ARITHMETIC or self._target.allows(*o)
        ]
        return [
            self._literal(value.value, bank, span) if isinstance(value, Literal) else value
            for value, bank, span in zip(values, (legal or options)[0], spans, strict=True)
        ]

    def lay_out(self) -> dict[Slot, int]:
        """Place the reservations, and give the initial contents."""
        free = [
            {n for n in self._target.general_slots if Slot(bank, n) not in self._named}
            for bank in range(len(BANKS))
        ]
        for index, wanted in enumerate(self._reservations):
            room = free[wanted.bank]
            starts = (n for n in sorted(room) if room.issuperset(range(n, n + wanted.size)))
            if (first := next(starts, None)) is None:
                left = sum(r.size for r in self._reservations[index:] if r.bank == wanted.bank)
                excess = plural(max(1, left - len(room)), "slot")
                message = f"bank {BANKS[wanted.bank]} is full: it is {excess} too small"
                raise UserError(message, wanted.span, "move some to the other bank, or reuse slots")
            wanted.first = first
            room.difference_update(range(first, first + wanted.size))
        return {slot_of(place): value for place, (value, _) in self._contents.items()}

    def _literal(self, value: int, bank: int, span: Span) -> Reserved:
        if (value, bank) not in self._literals:
            self._literals[value, bank] = self.reserve(bank, 1, span)
            self.initialise(self._literals[value, bank], value, span)
        return self._literals[value, bank]


def slot_of(place: Place) -> Slot:
    if isinstance(place, Slot):
        return place
    return Slot(place.bank, place.reservation.first + place.offset)
