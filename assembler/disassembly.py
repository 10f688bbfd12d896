"""Image to assembly text, and to a listing."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Generic, NamedTuple, TypeVar

from ..diagnostics import printable
from ..isa import Entry, Image, Location, Origin
from ..isa.description import Description
from ..isa.text import entry_lines, header_lines, instruction_line, origin_line

T = TypeVar("T", bound=Description)

INCLUDE = "program.inc"


class Reading(NamedTuple):
    """What a legal word says."""

    text: str
    cycles: int | None
    stops: bool = False
    jumps_to: int | None = None
    with_label: Callable[[str], str] = str


class Disassembly(ABC, Generic[T]):
    def __init__(self, image: Image[T]) -> None:
        self._image = image

    @abstractmethod
    def read(self, word: int) -> Reading | None: ...

    def address_text(self, address: int) -> str:
        return str(address)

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
            lines.append(instruction_line(self._text(address)))
        return "\n".join(lines) + "\n"

    def other_assemblies(self) -> dict[str, str]:
        """By file name: parts of `assembly` that are wanted in a file of their own."""
        routines = [entry for entry in self._image.entries if entry.returns]
        return {INCLUDE: self._to_include(routines)} if routines else {}

    def _to_include(self, routines: Sequence[Entry]) -> str:
        """No entries, but a name for each routine and for the place of each of its ports."""
        places: dict[str, Location | None] = {}
        for entry in routines:
            ports = {port.name: port.location for port in (*entry.inputs, *entry.outputs)}
            for name, location in ({"status": entry.status} | ports).items():
                places[self._symbol(f"{entry.name}.{name}")] = location
        names = [line for n, at in places.items() if at for line in self._definition(n, at)]
        return self._code_to_include(routines) + "\n" + "".join(f"{line}\n" for line in names)

    def _code_to_include(self, routines: Sequence[Entry]) -> str:
        labels = {self._symbol(entry.name): entry.address for entry in routines}
        for address, (name, *_) in self._labels.items():
            if address not in labels.values():
                labels[self._symbol(f"{routines[0].name}.{name}")] = address
        bare = type(self)(replace(self._image, entries=[], labels=labels, origins={}))
        return bare._own_assembly()

    def _symbol(self, name: str) -> str:
        return name.replace("[", ".").replace("]", "")

    def _definition(self, name: str, location: Location) -> list[str]:
        return [f"{name} = {self._place_text(location)}"]

    def listing(self, source_line: Callable[[Origin], str]) -> str:
        program, origin = self._image.program, None
        texts = {address: self._text(address) for address in self._readings}
        digits, width = max(4, -(-program.width // 4)), max(24, *map(len, texts.values()))
        lines = [f"address  {'word':<{digits}}  cycles  {'instruction':<{width}}  source"]
        for address, reading in self._readings.items():
            lines += [f"{'':>{digits + 17}}{name}:" for name in self._labels.get(address, ())]
            previous, origin = origin, self._image.origins.get(address)
            source = ""
            if origin and origin != previous:
                source = printable(f"{origin}  {source_line(origin).strip()[:100]}")
            word, cycles = program.words[address], reading and reading.cycles or "?"
            numbers = f"{self.address_text(address):>7}  {word:0{digits}X}  {cycles:>6}"
            lines.append(f"{numbers}  {texts[address]:<{width}}  {source}".rstrip())
        return "\n".join(lines) + "\n"

    @cached_property
    def _readings(self) -> dict[int, Reading | None]:
        program, read = self._image.program, cache(self.read)
        return {address: read(program.words[address]) for address in sorted(program.written)}

    @cached_property
    def _labels(self) -> dict[int, list[str]]:
        named, labels = self._image.labels, dict[int, list[str]]()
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
