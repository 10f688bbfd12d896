"""Places in the clusters' data memories, and in the key register."""

import re
from dataclasses import dataclass, replace
from typing import Any

from ...diagnostics import Span, UserError, brief, limits, listed, plural
from ...isa import Location, Memory, Port
from ...isa.kummer.target import KummerTarget
from ...isa.memory import KEY
from ..data import DataMemory, Reservation, Reserved, take_run
from ..parser import OperandTerm
from ..symbols import Literal

_ANY_SLOT = "data"
"""The word that, as a port's place, lets the assembler choose a slot."""


@dataclass(frozen=True)
class Element:
    """The place of an element: the address of its first word, or a reserved slot."""

    at: int | Reserved
    cluster: int | None = None
    """The cluster, if one is named. Otherwise a value goes to all, and a port to the first."""


@dataclass(frozen=True)
class KummerKeyBits:
    """The bits of the key register from `lowest` up."""

    lowest: int
    wiring: tuple[int | None, ...] = ()
    """The bit of the port's value that goes to each of these bits, as in `Port.wiring`."""


class Places(DataMemory[KummerTarget]):
    """The data memories and the key register. Addresses count words, and a slot has several."""

    PLACE = (Element,)
    HAS_STATUS = False
    SETTINGS = ("cluster", "wiring")

    def __init__(self, target: KummerTarget) -> None:
        super().__init__(target)
        self._size = target.words_per_slot
        self._free = set(range(target.data.depth // self._size))
        self._reservations: list[Reservation] = []
        self._contents: list[tuple[Element, int, Span]] = []

    def place_named(self, name: str) -> KummerKeyBits | None:
        return KummerKeyBits(0) if name.lower() == KEY else None

    def bank_in(self, term: OperandTerm) -> int | None:
        return 0 if term.kind == "name" and term.value.lower() == _ANY_SLOT else None

    def offset(self, place: Any, distance: int, span: Span) -> Element | KummerKeyBits:
        match place:
            case KummerKeyBits():
                return KummerKeyBits(place.lowest + distance)
            case int(at) | Element(int(at)):
                return Element(at + distance * self._size)
            case Element(Reserved() as at) if later := at.later(distance):
                return Element(later)
        raise UserError("this is not a slot", span, "stay within an array from `.var table[8]`")

    def reserve(self, bank: int, size: int, span: Span) -> Element:
        slots = self.target.data.depth // self._size
        if not 1 <= size <= slots:
            hint = f"data memory holds {plural(slots, 'element')}"
            raise UserError(f"an array cannot have {brief(size)} slots", span, hint)
        self._reservations.append(Reservation(span, size))
        return Element(Reserved(self._reservations[-1]))

    def use(self, value: Any, span: Span) -> Element | KummerKeyBits:
        return value if isinstance(value, KummerKeyBits) else self.element(value, span)

    def element(self, value: Any, span: Span) -> Element:
        """The element that a value names, which no reservation will get. A number is an address."""
        place = Element(value) if isinstance(value, int) else value
        if not isinstance(place, Element):
            hint = "give a word's address, or a name from `.var`; a READ may also take #1"
            raise UserError("expected a place in data memory", span, hint)
        if isinstance(place.at, int):
            if reason := self.target.address_violation(place.at):
                raise UserError(reason, span, "choose another, or let `.var` choose")
            # An element that is not aligned takes parts of two slots.
            self._free -= {place.at // self._size, (place.at + self._size - 1) // self._size}
        return place

    def operand(self, value: Any, span: Span) -> Element:
        """The element that a READ names, which may also be a literal."""
        if isinstance(value, Literal):
            return self.literal(value.value, 0, span)
        return self.element(value, span)

    def refined(
        self, place: Element | KummerKeyBits, setting: OperandTerm, value: Any
    ) -> Element | KummerKeyBits:
        name, clusters = setting.value.lower(), range(self.target.clusters)
        if name != ("cluster" if isinstance(place, Element) else "wiring"):
            hint = "`cluster` is for data memory, and `wiring` for the key"
            raise UserError(f"`{name}` means nothing for this place", setting.span, hint)
        if isinstance(place, KummerKeyBits):
            return replace(place, wiring=_read_wiring(value, setting.span))
        if value not in clusters:
            hint = f"the clusters of {self.target.name} are: {listed(map(str, clusters))}"
            raise UserError("there is no such cluster", setting.span, hint)
        return replace(place, cluster=value)

    def scalar_widths(self, place: Element | KummerKeyBits) -> tuple[int, int]:
        is_key = isinstance(place, KummerKeyBits)
        usual = self.target.key.bits if is_key else self.target.slot_bits
        return usual, limits.CONSTANT_BITS

    def initialise(self, place: Element | KummerKeyBits, value: int, span: Span) -> None:
        self._contents.append((self.element(place, span), self.storable(value, span), span))

    def lay_out(self, memories: dict[str, Memory]) -> None:
        for wanted in self._reservations:
            if (first := take_run(self._free, wanted.size)) is None:
                raise UserError("data memory is full", wanted.span, "reuse some slots")
            wanted.first = first
        for place, value, span in self._contents:
            for cluster, name in enumerate(self.target.data_memories):
                if place.cluster in (None, cluster):
                    self._write(memories[name], self.address(place), value, span)

    def address(self, place: Element) -> int:
        return place.at if isinstance(place.at, int) else place.at.number * self._size

    def location(self, place: Element) -> Location:
        return self.target.location(self.address(place), place.cluster or 0)

    def placed(self, port: Port, place: Element | KummerKeyBits, span: Span) -> Port:
        if isinstance(place, Element):
            if port.encoding == "plain" and port.bits > (room := self.target.slot_bits):
                hint = f"a slot holds {room} bits; the key register is called `{KEY}`"
                raise UserError(f"`{port.name}` does not fit a slot", span, hint)
            return replace(port, location=self.location(place))
        location = Location(KEY, place.lowest, len(place.wiring) or port.bits)
        if port.type == "field" or port.encoding != "plain" or not self.target.holds(location):
            hint = f"it takes a plain scalar or bit, within its {self.target.key.bits} bits"
            raise UserError(f"the key register cannot hold `{port.name}` there", span, hint)
        if (highest := max(filter(None, place.wiring), default=0)) >= port.bits:
            hint = f"it has {plural(port.bits, 'bit')}, counted from 0"
            raise UserError(f"`{port.name}` has no bit {highest} to wire", span, hint)
        return replace(port, location=location, wiring=place.wiring)

    def _write(self, memory: Memory, address: int, value: int, span: Span) -> None:
        """Writes an element, which may overlap an earlier one only where they agree."""
        words = range(address, address + self._size)
        before = {word: memory.words[word] for word in words if word in memory.written}
        memory.write(address, self._size, value)
        if clash := [word for word, old in before.items() if memory.words[word] != old]:
            hint = f"an element takes {plural(self._size, 'word')}, and addresses count words"
            raise UserError(f"word {clash[0]} of data memory is given two values", span, hint)


def _read_wiring(text: Any, span: Span) -> tuple[int | None, ...]:
    """Parses a wiring as `isa.text.wiring_text` writes it.

    The text lists the value's bits from the top of the register down, with `-` for none. The result
    is lowest first: "3:2 - 0" gives (0, None, 2, 3).
    """
    bits: list[int | None] = []
    words = text.split() if isinstance(text, str) else []
    for word in words or [""]:  # the empty word is refused below
        match = re.fullmatch(r"(\d{1,5})(?::(\d{1,5}))?|-", word)
        if not match or len(bits) > limits.CONSTANT_BITS:
            hint = 'list bits and runs from the top place down, as in wiring = "254:3 - 0"'
            raise UserError("this is not a wiring", span, hint)
        if word == "-":
            bits.append(None)
        else:
            first, last = int(match[1]), int(match[2] or match[1])
            step = 1 if first <= last else -1
            bits += range(first, last + step, step)
    return tuple(reversed(bits))
