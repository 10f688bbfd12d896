"""PicoBlaze words as PSM that Xilinx's assembler takes too."""

from collections.abc import Iterator

from ...diagnostics import printable
from ...isa import Entry, Origin
from ...isa.picoblaze.instructions import CONDITIONS, Role
from ...isa.picoblaze.target import CLOCKS, PicoblazeTarget
from ...isa.text import quoted
from ..disassembly import Disassembly, Reading


class PicoblazeDisassembly(Disassembly[PicoblazeTarget]):
    def read(self, word: int) -> Reading | None:
        if (instruction := self._image.target.decode(word)) is None:
            return None
        form, text = instruction.form, str(instruction)
        return Reading(
            text,
            CLOCKS,
            jumps_to=instruction.operands[0] if Role.ADDRESS in form.roles else None,
            with_label=lambda label: text if label.upper() in CONDITIONS else form.spelt(label),
        )

    def _header_lines(self) -> Iterator[str]:
        yield f"; For target {printable(self._image.target.name)}"
        if filler := self._image.program.filler:
            yield f"DEFAULT_JUMP {filler & 0xFFF:03X}"

    def _entry_lines(self, entry: Entry) -> list[str]:
        return []

    def _address_line(self, address: int) -> str:
        return f"ADDRESS {address:03X}"

    def _origin_line(self, origin: Origin) -> str:
        return f";@loc {quoted(origin.file)}, {origin.line}"

    def _raw(self, word: int) -> str:
        return f"INST {word:05X}"

    def address_text(self, address: int) -> str:
        return f"{address:03X}"
