"""The words of a core under a fixed controller as text."""

from functools import cached_property

from ...isa import Entry, FixedControlTarget, Image
from ...isa.fixed_control.text import bundle_text
from ...isa.fixed_control.timeline import Timelines
from ...isa.refusals import Fault
from ..disassembly import Reading
from ..sequential.disassembly import SequentialDisassembly


class FixedControlDisassembly(SequentialDisassembly):
    def __init__(self, image: Image[FixedControlTarget]) -> None:
        super().__init__(image)
        self._target = image.target

    def read(self, word: int, address: int) -> Reading | None:
        target = self._target
        if not target.has_bundles:
            return super().read(word, address)
        try:
            instructions = target.issuing.instructions_in(word)
        except Fault:
            return None
        rest = word  # the set bits that the text does not yet account for
        for instruction in instructions:
            rest &= ~target.encode(instruction)
        settings: dict[str, int] = {}
        for name, field in target.word_fields.items():
            if rest & field.mask:
                settings[name] = field.extract(word)
                rest &= ~field.mask
        if rest:
            return None
        return Reading(bundle_text(instructions, settings), self._cycles.get(address))

    def _header_lines(self) -> list[str]:
        """The header, followed by the declarations of all the entries.

        They cannot stand before their first instructions, as on other cores: several commands may
        begin at one address, and the entries' order need not be that of their addresses.
        """
        lines = list(super()._header_lines())
        for entry in self._image.entries:
            lines += super()._entry_lines(entry)
        return lines

    def _entry_lines(self, entry: Entry) -> list[str]:
        return []

    @cached_property
    def _cycles(self) -> dict[int, int]:
        """The cycles of the word at each address.

        A word may stall, depending on the word that ran before it. So the cycles come from
        following each command's route.
        """
        timelines = Timelines(self._target, self._image.program.words)
        cycles: dict[int, int] = {}
        for command in self._target.commands:
            for run in dict.fromkeys(leg.run for leg in timelines.of(command)):
                spent: dict[int, int] = {}
                for tick in run.ticks:
                    spent[tick.address] = spent.get(tick.address, 0) + tick.cycles
                cycles |= spent
        return cycles
