"""The ways out of the entries: their ends, rejection, and the wiping that all may share."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ...diagnostics import Span
from ...isa import Status
from ...isa.microecc.instructions import Opcode, Slot
from .code import Code, Constant, Copy, Entry, Node, Register, Reject, Source, reached, writes
from .lines import Line, Listing


@dataclass
class Wiping:
    """Registers that stand for the slots to clear."""

    at_end: dict[Entry, list[Register]] = field(default_factory=dict[Entry, list[Register]])
    """The outputs and the status of the others."""
    outputs: list[Register] = field(default_factory=list[Register])
    always: list[Register] = field(default_factory=list[Register])
    products: Sequence[Register] = ()
    """One in each bank. A product of zeros clears the ALU's scratch space there."""


def plan_wiping(
    entries: Sequence[Entry], slots: Mapping[Source, Slot], spares: Sequence[Register]
) -> Wiping:
    """For entries that end alike. It clears all that they may write, secret or not."""

    def places(registers: Iterable[Register]) -> dict[Slot, Register]:
        return {slots[register]: register for register in registers if register in slots}

    def without(whole: dict[Slot, Register], part: Iterable[Slot]) -> list[Register]:
        return [whole[slot] for slot in sorted(whole.keys() - set(part))]

    wipers = [entry for entry in entries if entry.interface.wipes]
    written = (r for entry in wipers for node in reached(entry.body) for r in writes(node))
    used = places([*written, *(param for entry in wipers for param in entry.params)])
    outputs = places(register for entry in wipers for register in entry.outputs)
    statuses = places(e.status for e in entries if isinstance(e.status, Register))
    at_end = {entry: without(outputs | statuses, places(entry.results)) for entry in wipers}
    always = without(used, [*outputs, *statuses])
    return Wiping(at_end, without(outputs, statuses), always, spares) if wipers else Wiping()


class Exits:
    """Those of the entries that end with one opcode."""

    def __init__(
        self, code: Code, last: Opcode, copies: Sequence[Opcode], wiping: Wiping | None
    ) -> None:
        self.entries = [entry for entry in code.entries if entry.last is last]
        suffix = "" if last is Opcode.END else "_call"
        self.rejected, self._wipe = f"rejected{suffix}", f"wipe{suffix}"
        self._last = last
        self._copy, self._subtraction = copies[0], copies[-1]
        self._wiping = wiping or Wiping()

    def end_of(self, entry: Entry) -> Listing:
        lines: Listing = []
        last = Line(self._last, entry.span, 1)
        if entry in self._wiping.at_end:
            lines += self._cleared(self._wiping.at_end[entry], entry.span, 1)
            last = Line(Opcode.JMP, entry.span, 1, target=self._wipe)
        lines.append(last)
        if entry.has_check:  # if a fault skips the way out, the next entry must not run
            lines.append(replace(last, often=0, is_backstop=True))
        return lines

    def shared(self) -> Iterator[Line | str]:
        """What follows the entries."""
        wiping, rejecting = self._wiping, [e for e in self.entries if _rejects(e.body)]
        if not rejecting and not wiping.at_end:
            return
        span, often = (rejecting or self.entries)[0].span, len(wiping.at_end)
        if rejecting:
            status = rejecting[0].status
            assert isinstance(status, Register)
            yield self.rejected
            # A slot less itself: a sum of zeros would be OK if a fault had made one of them 1.
            yield Line(self._subtraction, span, 0, Copy(status, Constant(Status.REJECTED), span))
            yield from self._cleared(wiping.outputs, span, 0)
        yield self._wipe
        yield from self._cleared(wiping.always, span, often)
        for register in wiping.products:
            yield Line(Opcode.MUL, span, often, Copy(register, Constant(0), span))
        yield Line(self._last, span, often)

    def _cleared(self, registers: Sequence[Register], span: Span, often: float) -> list[Line]:
        return [Line(self._copy, span, often, Copy(r, Constant(0), span)) for r in registers]


def _rejects(nodes: Sequence[Node]) -> bool:
    return any(isinstance(node, Reject) for node in reached(nodes))
