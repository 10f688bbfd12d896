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
"""The value of an expression that names a place in memory. Each engine has its own types."""
Bank = Any
"""The letter of a bank; or 0, for an engine that has no banks."""


@dataclass(eq=False)
class Reservation:
    """A request for consecutive slots, as from `.var` or a literal.

    The assembler chooses the slots last, when it knows which others the program names itself.
    """

    span: Span
    size: int
    bank: Bank = 0
    first: int = 0
    """The number of the first slot, which `lay_out` sets."""


class Reserved(NamedTuple):
    """One slot of a reservation."""

    reservation: Reservation
    offset: int = 0

    @property
    def bank(self) -> Bank:
        return self.reservation.bank

    @property
    def number(self) -> int:
        return self.reservation.first + self.offset

    def later(self, distance: int) -> "Reserved | None":
        """The slot so many further on; None if that lies outside the reservation."""
        is_inside = 0 <= self.offset + distance < self.reservation.size
        return Reserved(self.reservation, self.offset + distance) if is_inside else None


def take_run(free: set[int], size: int) -> int | None:
    """Removes the lowest run of `size` numbers from `free`, and gives its first."""
    for first in sorted(free):
        run = range(first, first + size)
        if free.issuperset(run):
            free.difference_update(run)
            return first
    return None


class DataMemory(ABC, Generic[T]):
    """The interface through which directives use an engine's data memory, with its defaults."""

    PLACE: ClassVar[tuple[type, ...]]
    """The types of the values that are places in this memory."""
    HAS_STATUS: ClassVar[bool] = True
    """Whether an entry may have a `.status`."""
    BANK_USAGE: ClassVar[str] = ""
    """The bank operand in the usage text of `.var` and `.const`; empty if there are no banks."""
    INPUT_FLAGS: ClassVar[tuple[str, ...]] = ("secret", "random", "montgomery", "default")
    """The flags that an `.input` may have."""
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
        """The value of a call in an expression. `element(n)` is n as the ALU represents it."""
        if name != "element":
            raise UserError(f"unknown function `{name}`", span, "the only one is element(n)")
        if self.field is None:
            raise UserError("no field is named yet", span, "put `.curve` or `.prime` first")
        factor = self.target.radix(self.field) if self.is_montgomery else 1
        return self.field.multiply(self.field.element(argument), factor)

    def storable(self, value: int, span: Span) -> int:
        """Gives back the value if it fits a slot, and raises `UserError` if not."""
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
        """Whether a port's place says that it travels through the core's own I/O."""
        return False

    def port_place(self, value: Any, span: Span) -> Place:
        """The place of a port. Unlike with `use`, it may be one that no instruction reaches."""
        return self.use(value, span)

    def refined(self, place: Place, setting: OperandTerm, value: Any) -> Place:
        """`place` with one of the `SETTINGS` applied."""
        raise NotImplementedError

    def scalar_widths(self, place: Place) -> tuple[int, int]:
        """The default and the greatest width, in bits, of a scalar port in that place."""
        return self.target.slot_bits, self.target.slot_bits

    @abstractmethod
    def place_named(self, name: str) -> Place | None:
        """The place that a name such as `A3` means without being defined, if any."""

    @abstractmethod
    def offset(self, place: Any, distance: int, span: Span) -> Place:
        """The place so many slots after another, as in `table[2]` or `table + 2`."""

    @abstractmethod
    def bank_in(self, term: OperandTerm) -> Bank | None:
        """The bank that a term names, or None. As a port's place, it means any free slot there."""

    @abstractmethod
    def reserve(self, bank: Bank, size: int, span: Span) -> Place:
        """Reserves consecutive slots, and gives the first."""

    @abstractmethod
    def use(self, value: Any, span: Span) -> Place:
        """The place that an expression's value names. No reservation will get that place."""

    @abstractmethod
    def initialise(self, place: Place, value: int, span: Span) -> None:
        """Gives a place its value at power-up."""

    @abstractmethod
    def lay_out(self, memories: dict[str, Memory]) -> None:
        """Places the reservations, and writes the initial contents."""

    @abstractmethod
    def location(self, place: Place) -> Location:
        """The location of a place, which is known only after `lay_out`."""

    def placed(self, port: Port, place: Place, span: Span) -> Port:
        """The port with its location, which is known only after `lay_out`."""
        return replace(port, location=self.location(place))
