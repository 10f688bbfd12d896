"""Code in its final order, before it has addresses."""

from collections.abc import Set
from dataclasses import dataclass

from ...diagnostics import Span
from ...isa.sequential.meaning import Control
from ..machine.code import RegisterNames
from .code import Copy, Step, step_of
from .machine import InstructionSet


@dataclass(slots=True)
class WordLine:
    """One word. A constant of its step that has no slot is one of the machine's late ones."""

    step: Step
    frequency: float
    """How many times a run passes it, on average."""
    target: str | None = None
    taken: float = 1
    """The share of those times in which a branch is taken."""
    copy: Copy | None = None
    """What it stands for, if it only copies or clears."""
    is_jump: bool = False
    """Whether the word always goes to its target, and does not come back."""
    is_padding: bool = False
    is_balanced: bool = False
    """Whether the word lies in a balanced arm, where no word can be added."""
    is_backstop: bool = False
    """Only a fault reaches it, and it stays all the same."""
    before: tuple[RegisterNames, ...] = ()
    after: tuple[RegisterNames, ...] = ()
    parallel: tuple[Step, ...] = ()
    """The other instructions of a bundle."""
    other_bits: int = 0
    """Control bits of a bundle that belong to none of its instructions."""
    duration: int | None = None
    """Its cycles with any stall, once the scheduler has placed it."""
    computes: Step | None = None
    """The whole operation, if the word starts it."""

    @property
    def leaves(self) -> bool:
        """Whether the next word never follows it."""
        return self.is_jump or self.step.opcode.control in (Control.RETURN, Control.STOP)

    def cycles(self, machine: InstructionSet) -> float:
        opcode = self.step.opcode
        duration = machine.cycles[opcode] if self.duration is None else self.duration
        return self.frequency * (duration + self.taken * opcode.taken_cycles)


Listing = list[WordLine | str]
"""A string is a label."""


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
    """A jump to a jump, a return or a stop becomes that instruction.

    Whether this applies depends only on the opcodes along a path, so balanced arms stay balanced.
    """
    listing, at = _without_idle_jumps(listing), dict[str, WordLine]()
    following: WordLine | None = None
    for line in reversed(listing):
        if isinstance(line, WordLine):
            following = line
        elif following:
            at[line] = following

    for line in words_of(listing):
        while line.is_jump and (landing := at[line.target or ""]).leaves:
            line.step = Step(landing.step.opcode, landing.step.operands, line.step.span)
            line.target, line.is_jump = landing.target, landing.is_jump
            landing.frequency -= line.frequency
    return _without_unreached(listing, starts)


def _without_idle_jumps(listing: Listing) -> Listing:
    """A jump to the next word goes, unless it is there for its time."""
    kept: Listing = []
    ahead: set[str] = set()
    for line in reversed(listing):
        if isinstance(line, str):
            ahead.add(line)
        elif line.is_jump and line.target in ahead and not line.is_balanced:
            continue
        else:
            ahead = set()
        kept.append(line)
    return kept[::-1]


def _without_unreached(listing: Listing, starts: Set[str]) -> Listing:
    targets = {line.target for line in words_of(listing)} | starts
    kept: Listing = []
    is_reached = True
    for line in listing:
        if isinstance(line, str):
            kept += [line] if line in targets else []
            is_reached |= line in targets
        elif is_reached or line.is_backstop:
            kept.append(line)
            is_reached = not line.leaves
    return kept if len(kept) == len(listing) else _without_unreached(kept, starts)


def check_flags(listing: Listing, machine: InstructionSet) -> None:
    """Refuses code in which a copy has come between a flag and the instruction that reads it."""
    spoilt: set[str] = set()
    for line in words_of(listing):
        opcode = line.step.opcode
        if not line.is_padding and (lost := spoilt.intersection(opcode.registers_read)):
            what = f"copy a value here and keep `{min(lost)}`"
            raise machine.lacks(what, line.step.span, "a copy that writes no register of the core")
        if line.copy:
            spoilt.update(opcode.registers_written)
        else:
            spoilt.difference_update(opcode.registers_written)
