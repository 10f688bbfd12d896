"""The Kummer accelerator's words and data as text."""

from collections.abc import Iterator

from ...isa import Location, Memory
from ...isa.kummer.instructions import KummerOpcode
from ...isa.kummer.target import KummerTarget
from ...isa.kummer.text import data_lines, place_text
from ..disassembly import Disassembly, Reading


class KummerDisassembly(Disassembly[KummerTarget]):
    def read(self, word: int, address: int) -> Reading | None:
        target = self._image.target
        instruction = target.decode(word)
        if instruction is None or target.violation(instruction):
            return None
        form = instruction.form
        return Reading(
            str(instruction),
            target.duration(instruction),
            stops=form.opcode is KummerOpcode.END,
            jumps_to=instruction.operands[0] if form.opcode is KummerOpcode.JUMP else None,
            with_label=form.formatted,
        )

    def _data_lines(self) -> Iterator[str]:
        target = self._image.target
        clusters = [self._elements(self._image.memories[name]) for name in target.data_memories]
        for address in sorted(set[int]().union(*clusters)):
            yield from data_lines(target, address, [values.get(address) for values in clusters])

    def _place_text(self, location: Location) -> str:
        return place_text(self._image.target, location)

    def _elements(self, memory: Memory) -> dict[int, int]:
        """The values, by address, of slot-sized elements that together cover all written words."""
        size = self._image.target.words_per_slot
        elements: dict[int, int] = {}
        covered_until = 0
        for word in sorted(memory.written):
            if word >= covered_until:
                address = min(word, len(memory.words) - size)
                elements[address] = memory.read(address, size)
                covered_until = address + size
        return elements
