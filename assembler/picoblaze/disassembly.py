"""PicoBlaze words as PSM that Xilinx's assembler takes too."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

from ...diagnostics import printable
from ...isa import PROGRAM, CoprocessorTarget, Entry, Image, Location, Origin
from ...isa.picoblaze import text as psm
from ...isa.picoblaze.coprocessor import DATA
from ...isa.picoblaze.instructions import CONDITIONS, OperandField
from ...isa.picoblaze.target import CLOCKS, PicoblazeTarget
from ...isa.text import data_line, entry_lines, header_lines
from ..disassembly import Disassembly, ListingRow, Reading
from ..including import Naming, RoutineNames
from .names import is_xilinx_label


class PicoblazeDisassembly(Disassembly[PicoblazeTarget]):
    NAMING = Naming("_", r"(?i)[0-9a-f]{1,4}|s[0-9a-f]|N?[ZC]")

    def read(self, word: int, address: int) -> Reading | None:
        if (instruction := self._image.target.decode(word)) is None:
            return None
        form, text = instruction.form, str(instruction)
        return Reading(
            text,
            CLOCKS,
            jumps_to=instruction.operands[0] if OperandField.ADDRESS in form.roles else None,
            with_label=lambda label: text if label.upper() in CONDITIONS else form.formatted(label),
        )

    def _label_names(self) -> dict[str, int]:
        """The labels, with new names for those that only opbasm takes, such as `main.loop`."""
        labels = self._image.labels
        named: dict[str, int] = {}
        for label, address in labels.items():
            name = label
            if not is_xilinx_label(label, self._image.target.is_kcpsm6):
                name = label.replace(".", "_") if "." in label else f"{label}_"
                while name in labels or name in named:
                    name += "_"
            named[name] = address
        return named

    def _header_lines(self) -> Iterator[str]:
        yield f"; For target {printable(self._image.target.name)}"
        if filler := self._image.program.filler:
            yield f"DEFAULT_JUMP {filler & 0xFFF:03X}"

    def _entry_lines(self, entry: Entry) -> list[str]:
        return []

    def _address_line(self, address: int) -> str:
        return f"ADDRESS {address:03X}"

    def _origin_line(self, origin: Origin) -> str:
        return psm.origin_line(origin)

    def _raw(self, word: int) -> str:
        return f"INST {word:05X}"

    def address_text(self, address: int) -> str:
        return f"{address:03X}"


class CoprocessorDisassembly(PicoblazeDisassembly):
    """Writes the first controller's program, with the second's and the declarations as comments."""

    def __init__(self, image: Image) -> None:
        super().__init__(image)
        self._target: CoprocessorTarget = image.target

    def _header_lines(self) -> Iterator[str]:
        image, data = self._image, self._image.memories[DATA]
        yield from super()._header_lines()
        lines = header_lines(image.target, image.field)[1:]  # the first is written above
        lines += [data_line(f"r{number}", data.words[number]) for number in sorted(data.written)]
        yield from map(psm.declaration_line, lines)

    def _entry_lines(self, entry: Entry) -> list[str]:
        return ["", *map(psm.declaration_line, entry_lines(entry, self._place_text))]

    def address_text(self, address: int) -> str:
        controller, address = divmod(address, self._target.program.depth)
        text = super().address_text(address)
        return f"{text} of the second controller" if controller else text

    def assembly(self) -> str:
        return super().assembly() + (_in_comments(self._second.assembly()) if self._second else "")

    def other_assemblies(self) -> dict[str, str]:
        files = super().other_assemblies()
        if self._second:
            note = f"; A copy of the second controller's part of {self._target.ASSEMBLY}\n"
            files[f"{self._target.programs[1]}.psm"] = note + self._second.assembly()
        return files

    def _code_to_include(self, names: RoutineNames) -> str:
        second = _in_comments(self._second._code_to_include(names)) if self._second else ""
        return super()._code_to_include(names) + second

    def _definition(self, name: str, location: Location) -> list[str]:
        line = f"CONSTANT {name}, {location.address:02X}"
        return [line, psm.second_line(line)] if self._second else [line]

    def rows(self) -> dict[int, ListingRow]:
        second = self._second.rows() if self._second else {}
        depth = self._target.program.depth
        return super().rows() | {depth + address: row for address, row in second.items()}

    def listing(self, source_line: Callable[[Origin], str]) -> str:
        second = f"\n{self._second.listing(source_line)}" if self._second else ""
        return super().listing(source_line) + second

    @cached_property
    def _second(self) -> PicoblazeDisassembly | None:
        """The disassembly of the second controller's program alone, if there is one."""
        image, depth = self._image, self._target.program.depth
        if len(self._target.programs) == 1:
            return None
        program = image.memories[self._target.programs[1]]
        if not program.written:
            return None
        alone = replace(
            image,
            memories={PROGRAM: program},
            labels={},
            origins={at - depth: origin for at, origin in image.origins.items() if at >= depth},
            names={at - depth: names for at, names in image.names.items() if at >= depth},
        )
        return PicoblazeDisassembly(alone)


def _in_comments(second: str) -> str:
    """The second controller's assembly as comments, without its heading."""
    return "".join(f"{psm.second_line(line)}\n" for line in second.splitlines()[1:])
