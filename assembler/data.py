"""Data memory as an assembler sees it: named places, and those that it must find room for."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from ..diagnostics import Span, UserError, brief
from ..fields import Field
from ..isa import Location, Memory, Port
from ..isa.description import Description
from .parser import OperandTerm

T = TypeVar("T", bound=Description)

Place = Any
"""Each family has its own."""
Bank = Any
"""A letter; or 0, in a family that has no banks."""


@dataclass(eq=False)
class Reservation:
    """Consecutive slots. They get numbers once every named place is known."""

    span: Span
    size: int
    bank: Bank = 0
    first: int = 0


class Reserved(NamedTuple):
    reservation: Reservation
    offset: int = 0

    @property
    def bank(self) -> Bank:
        return self.reservation.bank

    @property
    def number(self) -> int:
        return self.reservation.first + self.offset

    def later(self, distance: int) -> "Reserved | None":
        is_inside = 0 <= self.offset + distance < self.reservation.size
        return Reserved(self.reservation, self.offset + distance) if is_inside else None


def take_run(free: set[int], size: int) -> int | None:
    """Removes the lowest run of `size` numbers from `free`, and gives its first."""
    first = next((n for n in sorted(free) if free.issuperset(range(n, n + size))), None)
    free.difference_update(() if first is None else range(first, first + size))
    return first


class DataMemory(ABC, Generic[T]):
    PLACE: ClassVar[tuple[type, ...]]
    """The kinds of value that are places in it."""
    HAS_STATUS: ClassVar[bool] = True
    BANK_USAGE: ClassVar[str] = ""
    """What `.var` and `.const` take before their names."""
    INPUT_FLAGS: ClassVar[tuple[str, ...]] = ("secret", "random", "montgomery", "default")
    SETTINGS: ClassVar[tuple[str, ...]] = ()
    """The names that may follow a place, as in `cluster = 1`."""

    def __init__(self, target: T) -> None:
        self.target = target
        self.field: Field | None = None
        self._literals: dict[tuple[int, Bank], Place] = {}

    @property
    def is_montgomery(self) -> bool:
        return True

    def function(self, name: str, argument: int, span: Span) -> int:
        if name != "element":
            raise UserError(f"unknown function `{name}`", span, "the only one is element(n)")
        if self.field is None:
            raise UserError("no field is named yet", span, "put `.curve` or `.prime` first")
        factor = self.target.radix(self.field) if self.is_montgomery else 1
        return self.field.multiply(self.field.element(argument), factor)

    def storable(self, value: int, span: Span) -> int:
        bits = self.target.slot_bits
        if not 0 <= value < 1 << bits:
            hint = "element(n) takes any integer into the field"
            raise UserError(f"{brief(value)} does not fit a slot of {bits} bits", span, hint)
        return value

    def literal(self, value: int, bank: Bank, span: Span) -> Place:
        """The place of `#value`, which all its uses in a bank share."""
        if (value, bank) not in self._literals:
            self._literals[value, bank] = self.reserve(bank, 1, span)
            self.initialise(self._literals[value, bank], value, span)
        return self._literals[value, bank]

    def split_bank(self, terms: Sequence[OperandTerm]) -> tuple[Bank, Sequence[OperandTerm]]:
        """The bank that a `.var` or `.const` names, and its other operands."""
        return 0, terms

    def is_stream(self, term: OperandTerm) -> bool:
        return False

    def port_place(self, value: Any, span: Span) -> Place:
        """As `use`. A port may also lie where no instruction can reach."""
        return self.use(value, span)

    def refined(self, place: Place, setting: OperandTerm, value: Any) -> Place:
        """`place` with one of the `SETTINGS` applied."""
        raise NotImplementedError

    def scalar_widths(self, place: Place) -> tuple[int, int]:
        """The usual and the greatest width of a scalar port there."""
        return self.target.slot_bits, self.target.slot_bits

    @abstractmethod
    def place_named(self, name: str) -> Place | None: ...

    @abstractmethod
    def offset(self, place: Any, distance: int, span: Span) -> Place: ...

    @abstractmethod
    def bank_in(self, term: OperandTerm) -> Bank | None:
        """The bank, if a port's place asks for any free slot of one."""

    @abstractmethod
    def reserve(self, bank: Bank, size: int, span: Span) -> Place: ...

    @abstractmethod
    def use(self, value: Any, span: Span) -> Place:
        """The place that an expression's value names; no reservation will get it."""

    @abstractmethod
    def initialise(self, place: Place, value: int, span: Span) -> None: ...

    @abstractmethod
    def lay_out(self, memories: dict[str, Memory]) -> None:
        """Place the reservations, and write the initial contents."""

    @abstractmethod
    def location(self, place: Place) -> Location:
        """Only after `lay_out`."""

    def placed(self, port: Port, place: Place, span: Span) -> Port:
        return replace(port, location=self.location(place))
