"""Image to assembly text, and to a listing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

from ..diagnostics import printable
from ..isa import Entry, Image, Location, Origin
from ..isa.description import Description
from ..isa.names import with_names
from ..isa.text import entry_lines, header_lines, instruction_line, origin_line
from .including import INCLUDE, Naming, RoutineNames

T = TypeVar("T", bound=Description)


class Reading(NamedTuple):
    """What a legal word says."""

    text: str
    cycles: int | None
    stops: bool = False
    jumps_to: int | None = None
    with_label: Callable[[str], str] = str


class ListingRow(NamedTuple):
    """One word of a listing."""

    word: int
    labels: list[str]
    text: str
    cycles: int | None


class Disassembly(ABC, Generic[T]):
    NAMING = Naming(".", r"[A-Za-z]\d+|[A-Z]|p|OK|REJECTED|ALARM")

    def __init__(self, image: Image[T]) -> None:
        self._image = image

    @abstractmethod
    def read(self, word: int, address: int) -> Reading | None: ...

    def address_text(self, address: int) -> str:
        return str(address)

    def place(self, address: int, origin: Origin | None) -> str:
        """For a message."""
        return printable(f"address {self.address_text(address)}" + f", {origin}" * bool(origin))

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
        """Of the first program memory."""
        image, origin, following = self._image, None, 0
        lines = list(self._header_lines())
        for address in self._readings:
            if address != following:
                lines += ["", self._address_line(address)]
            following = address + 1
            for entry in image.entries:
                lines += self._entry_lines(entry) if entry.address == address else []
            lines += [f"{name}:" for name in self._labels.get(address, ())]
            if image.origins.get(address, origin) != origin:
                origin = image.origins[address]
                lines.append(self._origin_line(origin))
            line, names = instruction_line(self._text(address)), image.names.get(address, ())
            lines.append(with_names(line, names, image.target, origin))
        return "\n".join(lines) + "\n"

    def other_assemblies(self) -> dict[str, str]:
        """By file name: parts of `assembly` that are wanted in a file of their own."""
        if not (routines := [entry for entry in self._image.entries if entry.returns]):
            return {}
        names = RoutineNames(routines, self.NAMING)
        places = [line for place in names.places.items() for line in self._definition(*place)]
        return {INCLUDE: "\n".join([self._code_to_include(names), *places, ""])}

    def _code_to_include(self, names: RoutineNames) -> str:
        labels = names.labels(self._labels)
        bare = replace(self._image, entries=[], labels=labels, origins={}, names={})
        return type(self)(bare)._own_assembly()

    def _definition(self, name: str, location: Location) -> list[str]:
        return [f"{name} = {self._place_text(location)}"]

    def rows(self) -> dict[int, ListingRow]:
        """By address, with a second program numbered after the first."""
        return self._own_rows()

    def _own_rows(self) -> dict[int, ListingRow]:
        words, labels = self._image.program.words, self._labels
        return {
            at: ListingRow(
                words[at], labels.get(at, []), self._text(at), reading and reading.cycles
            )
            for at, reading in self._readings.items()
        }

    def listing(self, source_line: Callable[[Origin], str]) -> str:
        rows, origin = self._own_rows(), None
        digits = max(4, -(-self._image.program.width // 4))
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
        named, labels = self._label_names(), dict[int, list[str]]()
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
