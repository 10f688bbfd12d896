"""Turns an image back into assembly text, and into a listing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from math import ceil
from typing import Generic, NamedTuple, TypeVar

from ..diagnostics import printable
from ..isa import Entry, Image, Location, Origin
from ..isa.description import Description
from ..isa.names import with_names
from ..isa.text import entry_lines, header_lines, instruction_line, origin_line
from .including import INCLUDE, Naming, RoutineNames

T = TypeVar("T", bound=Description)


class Reading(NamedTuple):
    """One decoded word."""

    text: str
    cycles: int | None
    """The cycles that the word takes; None if they cannot be told."""
    stops: bool = False
    """Whether the instruction ends a run or a routine."""
    jumps_to: int | None = None
    with_label: Callable[[str], str] = str
    """Gives the text of a jump with a label in place of its address."""


class ListingRow(NamedTuple):
    """One word of a listing."""

    word: int
    labels: list[str]
    text: str
    cycles: int | None


class Disassembly(ABC, Generic[T]):
    """The disassembler of one image. An engine decodes its words, and formats its data."""

    NAMING = Naming(".", r"[A-Za-z]\d+|[A-Z]|p|OK|REJECTED|ALARM")
    """The rules for names in the include file. Slots, banks and predefined names are taken."""

    def __init__(self, image: Image[T]) -> None:
        self._image = image

    @abstractmethod
    def read(self, word: int, address: int) -> Reading | None:
        """Decodes the word at an address; None if it must be written as a raw number."""

    def address_text(self, address: int) -> str:
        return str(address)

    def place(self, address: int, origin: Origin | None) -> str:
        """An address and the source line behind it, as a message names them."""
        text = f"address {self.address_text(address)}"
        return printable(f"{text}, {origin}" if origin else text)

    def _header_lines(self) -> Iterable[str]:
        return [*header_lines(self._image.target, self._image.field), *self._data_lines()]

    def _data_lines(self) -> Iterable[str]:
        return []

    def _entry_lines(self, entry: Entry) -> list[str]:
        return ["", *entry_lines(entry, self._place_text)]

    def _place_text(self, location: Location) -> str:
        return self._image.target.name_of(location)

    def _address_line(self, address: int) -> str:
        return f".org {address}"

    def _origin_line(self, origin: Origin) -> str:
        return origin_line(origin)

    def _raw(self, word: int) -> str:
        return f".word {word:#x}"

    def assembly(self) -> str:
        """Assembly that gives the same image again."""
        return self._own_assembly()

    def _own_assembly(self) -> str:
        """The assembly of the first program memory."""
        image = self._image
        origin: Origin | None = None
        following = 0
        lines = list(self._header_lines())
        for address in self._readings:
            if address != following:
                lines += ["", self._address_line(address)]
            following = address + 1
            for entry in image.entries:
                if entry.address == address:
                    lines += self._entry_lines(entry)
            lines += [f"{name}:" for name in self._labels.get(address, ())]
            if image.origins.get(address, origin) != origin:
                origin = image.origins[address]
                lines.append(self._origin_line(origin))
            line, names = instruction_line(self._text(address)), image.names.get(address, ())
            lines.append(with_names(line, names, image.target, origin))
        return "\n".join(lines) + "\n"

    def other_assemblies(self) -> dict[str, str]:
        """Further files, by name: an include file, if the image has routines to call."""
        if not (routines := [entry for entry in self._image.entries if entry.returns]):
            return {}
        names = RoutineNames(routines, self.NAMING)
        definitions: list[str] = []
        for name, location in names.places.items():
            definitions += self._definition(name, location)
        return {INCLUDE: "\n".join([self._code_to_include(names), *definitions, ""])}

    def _code_to_include(self, names: RoutineNames) -> str:
        """The code alone, with labels that will not clash with those of the including file."""
        labels = names.labels(self._labels)
        bare = replace(self._image, entries=[], labels=labels, origins={}, names={})
        return type(self)(bare)._own_assembly()

    def _definition(self, name: str, location: Location) -> list[str]:
        return [f"{name} = {self._place_text(location)}"]

    def rows(self) -> dict[int, ListingRow]:
        """The rows of the listing by address, with a second program numbered after the first."""
        return self._own_rows()

    def _own_rows(self) -> dict[int, ListingRow]:
        rows: dict[int, ListingRow] = {}
        for address, reading in self._readings.items():
            word, labels = self._image.program.words[address], self._labels.get(address, [])
            cycles = reading.cycles if reading else None
            rows[address] = ListingRow(word, labels, self._text(address), cycles)
        return rows

    def listing(self, source_line: Callable[[Origin], str]) -> str:
        """A table of the words, with their cycles, their text and their source lines."""
        rows = self._own_rows()
        origin: Origin | None = None
        digits = max(4, ceil(self._image.program.width / 4))
        width = max([24, *(len(row.text) for row in rows.values())])
        lines = [f"address  {'word':<{digits}}  cycles  {'instruction':<{width}}  source"]
        for address, (word, labels, text, cycles) in rows.items():
            lines += [f"{'':>{digits + 17}}{name}:" for name in labels]
            previous, origin = origin, self._image.origins.get(address)
            source = ""
            if origin and origin != previous:
                source = printable(f"{origin}  {source_line(origin).strip()[:100]}")
            numbers = f"{self.address_text(address):>7}  {word:0{digits}X}  {cycles or '?':>6}"
            lines.append(f"{numbers}  {text:<{width}}  {source}".rstrip())
        return "\n".join(lines) + "\n"

    @cached_property
    def _readings(self) -> dict[int, Reading | None]:
        program = self._image.program
        return {at: self.read(program.words[at], at) for at in sorted(program.written)}

    def _label_names(self) -> dict[str, int]:
        """The image's labels, under the names that the text gives them."""
        return self._image.labels

    @cached_property
    def _labels(self) -> dict[int, list[str]]:
        """The labels at each address. A jump's destination that has none is given one."""
        named = self._label_names()
        labels: dict[int, list[str]] = {}
        for name, address in named.items():
            if address in self._readings:
                labels.setdefault(address, []).append(name)
        for reading in filter(None, self._readings.values()):
            landing = reading.jumps_to
            if landing is not None and landing in self._readings:
                name = f"at_{self.address_text(landing)}"
                if name not in named:
                    labels.setdefault(landing, [name])
        return labels

    def _text(self, address: int) -> str:
        if (reading := self._readings[address]) is None:
            return self._raw(self._image.program.words[address])
        if reading.jumps_to is not None and reading.jumps_to in self._labels:
            return reading.with_label(self._labels[reading.jumps_to][0])
        return reading.text
