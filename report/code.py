"""Ties each word to its source line, and each line to its formula."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import TypeVar

from ..analysis.outline import routines_in
from ..assembler import Disassembly
from ..build_folder.provenance import Provenance
from ..isa import Image, Origin

K = TypeVar("K", bound=Hashable)


class AnnotatedCode:
    """A ROM's words with their source lines and formulas.

    In a ROM without formulas, as from assembly, each word belongs to the nearest label above it.
    """

    def __init__(self, image: Image, provenance: Provenance, disassembly: Disassembly) -> None:
        self.rows = disassembly.rows()
        self.texts = {address: row.text for address, row in self.rows.items()}
        self.origins = image.origins
        self.address_text = disassembly.address_text
        names = dict.fromkeys(origin.file for origin in image.origins.values())
        self.files = {
            name: provenance.sources[name] for name in names if name in provenance.sources
        }
        """The source files that have words, in the order of their first words."""
        self._numbers = {name: number for number, name in enumerate(self.files)}
        self.declared_at: dict[tuple[str, str], Origin] = {}
        """The first line of each formula, by its file and name."""
        self._formulas: dict[Origin, str] = {}
        if provenance.recipe.source:
            for name, source in self.files.items():
                for formula, routine in routines_in(name, source.text):
                    self.declared_at.setdefault((name, formula), routine.start)
                    self._formulas |= {Origin(name, line): formula for line in routine.lines}
        self.has_formulas = bool(self._formulas)
        starts = {entry.address: entry.name for entry in image.entries}
        self._labels = sorted((starts | {at: name for name, at in image.labels.items()}).items())

    def formula_of(self, origin: Origin | None) -> str | None:
        return origin and self._formulas.get(origin)

    def formula_at(self, address: int) -> str:
        if formula := self.formula_of(self.origins.get(address)):
            return formula
        index = bisect_right(self._labels, address, key=lambda label: label[0])
        return self._labels[index - 1][1] if index and not self.has_formulas else "(no source)"

    def by_formula(self, amounts: Mapping[int, float]) -> Counter[str]:
        """Given an amount for each address, such as its cycles, give each formula's total."""
        return _summed(amounts, self.formula_at)

    def by_line(self, amounts: Mapping[int, float]) -> Counter[Origin | None]:
        """Given an amount for each address, give each source line's total."""
        return _summed(amounts, self.origins.get)

    def addresses_by_formula(self) -> dict[str, list[int]]:
        addresses = defaultdict[str, list[int]](list)
        for address in self.rows:
            addresses[self.formula_at(address)].append(address)
        return addresses

    def anchor(self, origin: Origin | None) -> str:
        """The HTML id of a source line, which holds none of the user's text."""
        if origin and origin.file in self._numbers:
            return f"l{self._numbers[origin.file]}-{origin.line}"
        return ""

    def lines_of(self, file: str) -> Iterator[tuple[Origin, str]]:
        lines = self.files[file].text.removesuffix("\n").split("\n")
        return ((Origin(file, number), text) for number, text in enumerate(lines, 1))

    def line_text(self, origin: Origin | None) -> str:
        source = origin and self.files.get(origin.file)
        return source.line_text(origin.line).strip() if origin and source else ""


def _summed(amounts: Mapping[int, float], key: Callable[[int], K]) -> Counter[K]:
    sums = Counter[K]()
    for address, amount in amounts.items():
        sums.update({key(address): amount})
    return sums
