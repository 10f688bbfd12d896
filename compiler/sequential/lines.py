"""The listing: code in its final order, before it has addresses. Also jump threading on it."""

from collections.abc import Set
from dataclasses import dataclass

from ...diagnostics import Span
from ...isa.sequential.meaning import Control
from ..machine.code import RegisterNames
from .code import Copy, Step, step_of
from .machine import InstructionSet


@dataclass(slots=True)
class WordLine:
    """One word of the ROM.

    A read of a constant that allocation gave no slot is a late constant, whose slot emission picks.
    """

    step: Step
    frequency: float
    """How many times a run passes the word, on average."""
    target: str | None = None
    """The label to which the word jumps, or which it calls."""
    taken: float = 1
    """The share of those times in which a branch is taken."""
    copy: Copy | None = None
    """The copy that the word stands for, if it only copies or clears."""
    is_jump: bool = False
    """Whether the word always goes to its target, and does not come back."""
    is_padding: bool = False
    is_balanced: bool = False
    """Whether the word lies in a balanced arm, where no word can be added."""
    is_backstop: bool = False
    """Whether the word is a spare copy of the word before it, such as a second stop in case a fault
    skips the first. It must not be removed as unreachable."""
    before: tuple[RegisterNames, ...] = ()
    """The source's names that hold from just before the word."""
    after: tuple[RegisterNames, ...] = ()
    """The source's names that hold from just after the word."""
    parallel: tuple[Step, ...] = ()
    """The other instructions of a bundle."""
    other_bits: int = 0
    """Control bits of a bundle that belong to none of its instructions."""
    duration: int | None = None
    """The word's cycles with any stall, once the scheduler has placed it."""
    computes: Step | None = None
    """For a word that starts a unit, the whole operation with its result, for the word's comment.
    """

    @property
    def leaves(self) -> bool:
        """Whether control never falls through to the next word."""
        return self.is_jump or self.step.opcode.control in (Control.RETURN, Control.STOP)

    def cycles(self, machine: InstructionSet) -> float:
        """The cycles that a run spends on this word, on average."""
        opcode = self.step.opcode
        duration = machine.cycles[opcode] if self.duration is None else self.duration
        return self.frequency * (duration + self.taken * opcode.taken_cycles)


Listing = list[WordLine | str]
"""Words, and the labels between them."""


def words_of(listing: Listing) -> list[WordLine]:
    return [line for line in listing if isinstance(line, WordLine)]


def control_line(
    machine: InstructionSet,
    control: Control,
    span: Span,
    frequency: float,
    target: str | None = None,
) -> WordLine:
    """A plain jump, call, return or stop."""
    if control is Control.JUMP and machine.jumps:
        return WordLine(step_of(machine.jumps[0], {}, span), frequency, target, is_jump=True)
    if (opcode := machine.control(control)) is None:
        raise machine.lacks(control, span, f"an instruction whose `does` is just `{control}`")
    return WordLine(Step(opcode, (0,) * len(opcode.operands), span), frequency, target)


def thread_jumps(listing: Listing, starts: Set[str]) -> Listing:
    """Replaces each jump to a jump, a return or a stop by that instruction.

    Code that the labels in `starts` then no longer lead to is removed. Whether a jump is replaced
    depends only on the opcodes along its path, so balanced arms stay balanced.
    """
    listing = _without_idle_jumps(listing)
    word_at = _labelled_words(listing)
    for line in words_of(listing):
        while line.is_jump:
            assert line.target
            landing = word_at[line.target]
            if not landing.leaves:
                break
            line.step = Step(landing.step.opcode, landing.step.operands, line.step.span)
            line.target, line.is_jump = landing.target, landing.is_jump
            landing.frequency -= line.frequency
    return _without_unreached(listing, starts)


def _labelled_words(listing: Listing) -> dict[str, WordLine]:
    """The word that follows each label."""
    word_at: dict[str, WordLine] = {}
    following: WordLine | None = None
    for line in reversed(listing):
        if isinstance(line, WordLine):
            following = line
        elif following:
            word_at[line] = following
    return word_at


def _without_idle_jumps(listing: Listing) -> Listing:
    """Removes each jump to the next word, unless a balanced arm needs its time."""
    remaining: Listing = []
    labels_ahead: set[str] = set()
    for line in reversed(listing):
        if isinstance(line, str):
            labels_ahead.add(line)
        elif line.is_jump and line.target in labels_ahead and not line.is_balanced:
            continue
        else:
            labels_ahead = set()
        remaining.append(line)
    return remaining[::-1]


def _without_unreached(listing: Listing, starts: Set[str]) -> Listing:
    """Removes unused labels and unreachable words, until there are none."""
    targets = {line.target for line in words_of(listing)} | starts
    remaining: Listing = []
    is_reached = True
    for line in listing:
        if isinstance(line, str):
            if line in targets:
                remaining.append(line)
                is_reached = True
        elif is_reached or line.is_backstop:
            remaining.append(line)
            is_reached = not line.leaves
    if len(remaining) == len(listing):
        return remaining
    return _without_unreached(remaining, starts)


def check_flags(listing: Listing, machine: InstructionSet) -> None:
    """Refuses code in which a copy overwrites a flag that a later instruction reads."""
    clobbered: set[str] = set()
    for line in words_of(listing):
        opcode = line.step.opcode
        lost = clobbered.intersection(opcode.registers_read)
        if lost and not line.is_padding:
            what = f"copy a value here and keep `{min(lost)}`"
            raise machine.lacks(what, line.step.span, "a copy that writes no register of the core")
        if line.copy:
            clobbered.update(opcode.registers_written)
        else:
            clobbered.difference_update(opcode.registers_written)
