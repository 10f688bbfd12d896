"""How a core under a fixed controller issues a word: its instructions, and its cycles.

The target's `bundles.stalls` lists the starts that may stall the core. A word that has such a start
and no other control bit *stalls*: it takes the number of cycles in that list. A word that has such
a start and other control bits too is *mixed*. A mixed word does not stall, but with
`bundles.mixed_repeats_next` it makes the core issue the next word twice.
"""

from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from ..refusals import Fault
from ..sequential.instructions import Instruction, Opcode
from ..sequential.target import SequentialTarget
from .sections import Bundles


class Stall(Enum):
    """How the previous word affects the issue of the next word."""

    NONE = auto()
    STALLED = auto()
    """The previous word stalled, so the next word does not, whatever it holds."""
    MIXED = auto()
    """The previous word was mixed, so the next word is issued twice."""


class Stay(NamedTuple):
    """How long one word stays in the core."""

    cycles: tuple[int, ...]
    """The cycles of each issue of the word: one number, or two if the word is issued twice."""
    stall: Stall
    """The effect of this word on the next."""


class Issuing:
    """Applies the rules of a target's `bundles` table to single words."""

    def __init__(self, target: SequentialTarget, rules: Bundles) -> None:
        self.rules = rules
        self._target = target

    def instructions_in(self, word: int) -> list[Instruction]:
        """The instructions in a word, the starts first. Raises `Fault` if the word is illegal."""
        target = self._target
        instructions = target.words.decode_bundle(word)
        if not instructions and not target.has_bundles:
            raise Fault(f"illegal word {word:#x}: it spells no instruction")
        for instruction in instructions:
            if reason := target.violation(instruction):
                raise Fault(f"illegal word {word:#x}: {reason}")
        return instructions

    def mask_of(self, fields: list[str]) -> int:
        mask = 0
        for name in fields:
            mask |= self._target.word_fields[name].mask
        return mask

    @cached_property
    def late_mask(self) -> int:
        """The bits of the late fields, which a unit reads one cycle after it is started."""
        return self.mask_of(self.rules.late_fields)

    def as_taken(self, word: int, cycles: int, next_word: int) -> int:
        """The word as a unit sees it, given the `cycles` that the word lasts.

        If the word lasts only one cycle, `next_word` has replaced it by the time that the unit
        reads the late fields. Those fields then come from `next_word`.
        """
        if cycles > 1:
            return word
        return (word & ~self.late_mask) | (next_word & self.late_mask)

    def stay(self, word: int, opcodes: list[Opcode], stall: Stall, cycles: int) -> Stay:
        """How long a word stays in the core, and how it affects the next word.

        `opcodes` are those in the word, `stall` is the effect of the previous word, and `cycles` is
        the word's time if it does not stall.
        """
        if stall is Stall.STALLED:
            return Stay((cycles,), Stall.NONE)
        if stall is Stall.MIXED:
            first = self.stay(word, opcodes, Stall.NONE, cycles)
            if first.stall is Stall.MIXED:
                raise Fault("two words in a row mix a start with other control bits, which hangs")
            return Stay((*first.cycles, cycles), Stall.NONE)
        stalling = [opcode for opcode in opcodes if opcode.name in self.rules.stalls]
        if not stalling:
            return Stay((cycles,), Stall.NONE)
        name = stalling[0].name
        if word & self._control_mask == self._target.words.encodings[name].pattern:
            return Stay((self.rules.stalls[name],), Stall.STALLED)
        return Stay((cycles,), Stall.MIXED if self.rules.mixed_repeats_next else Stall.NONE)

    @cached_property
    def _control_mask(self) -> int:
        """The bits that identify any instruction, as opposed to those of operands."""
        mask = 0
        for encoding in self._target.words.encodings.values():
            mask |= encoding.fixed_mask
        return mask
