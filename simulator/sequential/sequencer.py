"""Jumping, calling, stopping and the units' timing: all that does not depend on data."""

from ...isa import Entry, Image, SequentialTarget
from ...isa.refusals import Fault
from ...isa.sequential.instructions import Instruction
from ...isa.sequential.meaning import Control
from ...isa.sequential.pipeline import Action, actions_of

_HOST = -1
"""The return address of a subroutine that the host has started."""


class Sequencer:
    """The program counter, the call stack and the units' timing.

    A run ends when the program stops or returns to the host. On some cores the host gives the
    program's start and length. There a run also ends when the program counter leaves that range of
    addresses.
    """

    def __init__(self, image: Image[SequentialTarget], entry: Entry) -> None:
        target, last = image.target, max(image.program.written, default=0)
        self._return_levels = target.program.return_levels
        self._has_length = target.program.host_gives_length
        self._last = last if self._has_length else target.program.depth
        self._forbidden = target.forbidden_destinations(last)
        self._pipeline = target.pipeline
        self.has_units = bool(target.units)
        self.begin(entry)

    def begin(self, entry: Entry) -> None:
        self.pc = self._first = entry.address
        self.stack: tuple[int, ...] = (_HOST,) if entry.returns else ()
        self.stopped = False
        self.timing = self._pipeline.settled

    def issue(self, instruction: Instruction, cycles: int) -> tuple[Action, int]:
        """Issues an instruction to the units. Returns its action, and its cycles with any wait."""
        issue = self._pipeline.issue(self.timing, [instruction.opcode], cycles)
        self.timing = issue.timing
        (action,) = actions_of([instruction], issue)
        return action, issue.wait + cycles

    def let_pass(self, cycles: int) -> None:
        """Lets the units work on while nothing is issued, as when a branch is taken."""
        self.timing = self._pipeline.later(self.timing, cycles)

    def proceed(self, address: int, control: Control | None, destination: int | None) -> None:
        """Goes on from the instruction at `address`. `control` is None unless it takes effect."""
        if control is None:
            self.pc = address + 1
            self.stopped = address >= self._last
        elif destination is not None:
            if control is Control.CALL:
                if len(self.stack) == self._return_levels:
                    raise Fault(f"stack overflow: the core has {self._return_levels} return levels")
                self.stack += (address + 1,)
            self.pc = destination
            if self._has_length:
                self.stopped = self.ends_the_run(destination)
            elif destination in self._forbidden:
                raise Fault(f"the core cannot jump to address {destination}")
        elif control is Control.RETURN:
            if not self.stack:
                raise Fault("stack underflow: a return without a call")
            self.pc, self.stack = self.stack[-1], self.stack[:-1]
            self.stopped = self.pc == _HOST or self.pc > self._last
        else:
            self.pc, self.stopped = address + 1, True

    def ends_the_run(self, destination: int) -> bool:
        """Whether a jump to `destination` leaves the range of addresses that the host has given."""
        is_inside = self._first <= destination <= self._last and destination not in self._forbidden
        return self._has_length and not is_inside
