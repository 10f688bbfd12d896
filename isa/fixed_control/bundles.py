"""How a core under a fixed controller issues a word: what it holds, and for how long it stays."""

from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from ..refusals import Fault
from ..sequential.instructions import Instruction, Opcode
from ..sequential.target import SequentialTarget
from .sections import Bundles


class Stall(Enum):
    """What the last word means for the next."""

    NONE = auto()
    STALLED = auto()
    """The last word stalled, so the next does not."""
    MIXED = auto()
    """The last word could have stalled but had other control bits, so the next is issued twice."""


class Stay(NamedTuple):
    """The cycles of each time that a word is issued, and the state after the last."""

    cycles: tuple[int, ...]
    stall: Stall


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
        """The bits that a unit takes from the cycle after its start."""
        return self.mask_of(self.rules.late_fields)

    def as_taken(self, word: int, cycles: int, next_word: int) -> int:
        """The word as a unit sees it. After a word of one cycle, the late fields are the next's."""
        if cycles > 1:
            return word
        return (word & ~self.late_mask) | (next_word & self.late_mask)

    def stay(self, word: int, opcodes: list[Opcode], stall: Stall, cycles: int) -> Stay:
        """How a word is issued, after one that left `stall`. Without a stall it takes `cycles`."""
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
