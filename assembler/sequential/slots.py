"""The slots of a sequential core's banks, and its tables of constants."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...diagnostics import Span, UserError, brief, listed, plural
from ...isa import Location, Memory, SequentialTarget
from ...isa.sequential.instructions import Opcode, Operand, Slot
from ...isa.sequential.setup import second_setup_data, setup_data
from ...isa.sequential.tables import BankChoice
from ..data import DataMemory, Reservation, Reserved, take_run
from ..parser import OperandTerm
from ..symbols import Literal, SymbolScope

Place = Slot | Reserved

_IMPOSSIBLE = 100
"""The cost of a constant in a bank that cannot hold it: more than all others together."""


class BankedMemory(DataMemory[SequentialTarget]):
    PLACE = (Slot, Reserved)
    BANK_USAGE = "BANK, "
    INPUT_FLAGS = ("secret", "random", "checked", "montgomery", "default")

    def __init__(self, target: SequentialTarget) -> None:
        super().__init__(target)
        self._banks = target.data.banks
        self._named: set[Slot] = set()
        """The slots that the program names, and that no reservation may take."""
        self._reservations: list[Reservation] = []
        self._contents: dict[Place, tuple[int, Span]] = {}
        self._fixed = target.fixed_slots
        """The slots in which the hardware provides a constant, by the value and the bank."""
        self.second_modulus: int | None = None

    @property
    def is_montgomery(self) -> bool:
        return self.target.is_montgomery

    def place_named(self, name: str) -> Slot | None:
        is_bank = len(name) == 1 and name in self.target.all_banks
        return Slot(name, 0) if is_bank else self.target.slot_named(name)

    def offset(self, place: Any, distance: int, span: Span) -> Place:
        if isinstance(place, Slot) and abs(distance) < 1 << 20:
            return Slot(place.bank, place.number + distance)
        if isinstance(place, Reserved) and (later := place.later(distance)):
            return later
        bank = self._banks[0]
        hint = (
            f"index a bank, as in {bank}[3], or stay within an array from `.var {bank}, table[8]`"
        )
        raise UserError("this is not a slot", span, hint)

    def bank_in(self, term: OperandTerm) -> str | None:
        is_bank = term.kind == "name" and term.value.upper() in tuple(self._banks)
        return term.value.upper() if is_bank else None

    def split_bank(self, terms: Sequence[OperandTerm]) -> tuple[str, Sequence[OperandTerm]]:
        if (bank := self.bank_in(terms[0])) is None:
            raise UserError("expected a bank", terms[0].span, f"choose from {listed(self._banks)}")
        return bank, terms[1:]

    def is_stream(self, term: OperandTerm) -> bool:
        return term.kind == "name" and term.value.lower() == "stream"

    def reserve(self, bank: str, size: int, span: Span) -> Reserved:
        if not 1 <= size <= self.target.data.slots:
            hint = f"a bank has {self.target.data.slots} slots"
            raise UserError(f"an array cannot have {brief(size)} slots", span, hint)
        self._reservations.append(Reservation(span, size, bank))
        return Reserved(self._reservations[-1])

    def use(self, value: Any, span: Span, is_written: bool = True) -> Place:
        if not isinstance(value, Slot | Reserved):
            example = f"name a slot, such as {self._banks[0]}3"
            hint = f"{example}; an instruction may also read a constant, such as #1"
            raise UserError("expected a slot", span, hint)
        if isinstance(value, Slot):
            if reason := self.target.slot_violation(value, is_written):
                raise UserError(reason, span, "choose another, or let `.var` choose")
            self._named.add(value)
        return value

    def initialise(self, place: Place, value: int, span: Span) -> None:
        if not self.target.data.preloaded:
            hint = "make the value an `.input`, or compute it"
            raise UserError(f"the data memory of {self.target.name} is not preloaded", span, hint)
        if place in self._contents and self._contents[place][0] != value:
            hint = f"the first is at {self._contents[place][1]}"
            raise UserError("this slot is given a value twice", span, hint)
        self._contents[place] = self.storable(value, span), span

    def operands(
        self, opcode: Opcode, terms: Mapping[Operand, OperandTerm], scope: SymbolScope, span: Span
    ) -> dict[Operand, Place]:
        """An instruction's slots, with its constants in banks that the bank rule allows."""
        places: dict[Operand, Place] = {}
        literals: dict[Operand, int] = {}
        for operand, term in terms.items():
            value = scope.evaluate(term)
            if isinstance(value, Literal) and operand not in opcode.results:
                literals[operand] = value.value
            else:
                places[operand] = self.use(value, term.span, operand in opcode.results)
        given = {operand.name: place.bank for operand, place in places.items()}
        choices = [
            choice for choice in self.target.bank_choices(opcode) if given.items() <= choice.items()
        ]
        if not choices:
            guess = {operand.name: self._banks[0] for operand in literals} | given
            reason = self.target.bank_violation(opcode, guess)
            raise UserError(reason or "", span, "move the result or an operand to another bank")

        def cost(choice: BankChoice) -> int:
            return sum(self._cost(value, choice[each.name]) for each, value in literals.items())

        best = min(choices, key=cost)
        for operand, value in literals.items():
            places[operand] = self._literal_in(value, best[operand.name], terms[operand].span)
        return places

    def _cost(self, value: int, bank: str) -> int:
        """The cost of a constant in a bank: 0 if it is there already, and 1 for a new slot."""
        if (value, bank) in self._fixed or (value, bank) in self._literals:
            return 0
        return 1 if self.target.data.preloaded and bank in self._banks else _IMPOSSIBLE

    def _literal_in(self, value: int, bank: str, span: Span) -> Place:
        """The slot that holds a constant in a bank: the hardware's own, or a preloaded one."""
        if slot := self._fixed.get((value, bank)):
            return slot
        if bank not in self._banks or not self.target.data.preloaded:
            known = listed(dict.fromkeys(brief(each) for each in self.target.fixed_values.values()))
            hint = f"its constants are {known}" if known else "make it an `.input`, or compute it"
            raise UserError(f"this operand cannot read the constant {brief(value)}", span, hint)
        return self.literal(value, bank, span)

    def lay_out(self, memories: dict[str, Memory]) -> None:
        self._place_reservations()
        setup = setup_data(self.field, self.target) if self.field else {}
        if self.second_modulus:
            setup |= second_setup_data(self.second_modulus, self.target)
        values = {Slot(bank, n): value for bank in self._banks for n, value in setup.items()}
        values |= {slot_of(place): value for place, (value, _) in self._contents.items()}
        for slot, value in values.items():
            name, address, words = self.location(slot)
            memories[name].write(address, words, value)

    def location(self, place: Place) -> Location:
        return self.target.location(slot_of(place))

    def _place_reservations(self) -> None:
        """Gives each reservation the lowest run of free slots in its bank: first fit."""
        unnamed = [slot for slot in self.target.general_slots if slot not in self._named]
        free = {bank: {s.number for s in unnamed if s.bank == bank} for bank in self._banks}
        for index, wanted in enumerate(self._reservations):
            room = free[wanted.bank]
            if (first := take_run(room, wanted.size)) is None:
                left = sum(r.size for r in self._reservations[index:] if r.bank == wanted.bank)
                excess = plural(max(1, left - len(room)), "slot")
                message = f"bank {wanted.bank} is full: it is {excess} too small"
                raise UserError(message, wanted.span, "move some to another bank, or reuse slots")
            wanted.first = first


def slot_of(place: Place) -> Slot:
    return Slot(place.bank, place.number)
