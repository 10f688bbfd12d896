"""The code at the start and the end of each entry.

A prologue makes the zeros that the code counts on. An epilogue wipes the slots that may hold
secrets, and stops or returns. The entries share the code that rejects inputs, and most of the
wiping.

This code is made after allocation, when the slots to clear are known, so it uses only idioms.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...diagnostics import Span
from ...fields import BinaryField
from ...isa.sequential.instructions import Slot
from ...isa.sequential.meaning import Control
from ..machine.code import MachineCode, MachineEntry, Register, reached
from ..machine.wiping import all_but, by_place, filled_by
from .code import ConstantRead, Copy, RejectBranch, Step, step_of
from .lines import Listing, WordLine, control_line
from .machine import InstructionSet
from .rules.rule import Rule, RuleStep
from .slots import Allocation


@dataclass
class _Wiping:
    """Registers that stand for the slots to clear."""

    at_end: dict[MachineEntry, list[Register]] = field(
        default_factory=dict[MachineEntry, list[Register]]
    )
    """What each entry that wipes clears at its own end: the other entries' outputs and status."""
    outputs: list[Register] = field(default_factory=list[Register])
    """The outputs of the entries that wipe. A rejection clears these, and the status."""
    always: list[Register] = field(default_factory=list[Register])
    """What every way out clears, in code that the entries share."""


def _wiping(entries: Sequence[MachineEntry], allocation: Allocation) -> _Wiping:
    """The slots to clear, for entries that all return or all stop.

    Every slot that a wiping entry is given or may write is cleared, whether or not it held a
    secret.
    """
    wipers, slots = [entry for entry in entries if entry.interface.wipes], allocation.slots
    outputs = by_place((register for entry in wipers for register in entry.outputs), slots)
    statuses = by_place((entry.status for entry in entries), slots)
    at_end = {e: all_but(outputs | statuses, by_place(e.results, slots)) for e in wipers}
    # The spares need no clearing, since the products of zeros in `Exits._wiped` overwrite them.
    by_products = [slots[spare] for spare in allocation.spares]
    always = all_but(filled_by(wipers, slots), [*outputs, *statuses, *by_products])
    return _Wiping(at_end, all_but(outputs, statuses), always)


class Exits:
    """Makes the prologues, epilogues and shared exits for one kind of entry.

    `returns` chooses the entries that return to a caller, or else those that stop the core. Without
    an `allocation` the code is only a sketch, and nothing is wiped.
    """

    def __init__(
        self,
        code: MachineCode,
        returns: bool,
        machine: InstructionSet,
        allocation: Allocation | None,
    ) -> None:
        self.entries = [entry for entry in code.entries if entry.interface.returns == returns]
        suffix = "_call" if returns else ""
        self.rejected, self._wipe = f"rejected{suffix}", f"wipe{suffix}"
        self._last = Control.RETURN if returns else Control.STOP
        self._machine = machine
        self._allocation = allocation
        self._wiping = _wiping(self.entries, allocation) if allocation else _Wiping()
        steps = (node for node, _ in code.weighted() if isinstance(node, Step))
        self._has_residues = any(step.opcode.meaning.moduli for step in steps)

    def prologue(self, entry: MachineEntry) -> Iterator[WordLine]:
        """Makes the zeros that an entry needs: in RAM that is not preloaded, and for padding."""
        allocation = self._allocation
        if allocation and not self._machine.target.data.preloaded:
            yield from _zeroing(entry, allocation, self._machine)
        if allocation and allocation.accumulator:
            yield from self._cleared([allocation.accumulator], entry.span, 1)

    def epilogue(self, entry: MachineEntry) -> Listing:
        """The lines that wipe, if the entry does, and then stop or return."""
        lines: Listing = []
        machine, span = self._machine, entry.span
        if entry not in self._wiping.at_end:
            last = control_line(machine, self._last, span, 1)
        else:
            lines += self._cleared(self._wiping.at_end[entry], span, 1)
            if self._shares_wiping:
                last = control_line(machine, Control.JUMP, span, 1, self._wipe)
            else:
                lines += self._wiped(span, 1)
                last = control_line(machine, self._last, span, 1)
        lines.append(last)
        if entry.has_check:  # if a fault skips the way out, the next entry must not run
            lines.append(replace(last, frequency=0, is_backstop=True))
        return lines

    def shared(self) -> Iterator[WordLine | str]:
        """The code that the entries share: the wiping, and then the rejection.

        Layout puts this after the entries, so that the last one can fall through into the wiping.
        """
        machine, frequency = self._machine, len(self._wiping.at_end)
        if self._shares_wiping:
            span = self.entries[0].span
            yield self._wipe
            yield from self._wiped(span, frequency)
            yield control_line(machine, self._last, span, frequency)
        entry = next(filter(_may_reject, self.entries), None)
        if entry:
            yield self.rejected
            yield from self._cleared([entry.status, *self._wiping.outputs], entry.span, 0)
            if self._shares_wiping:
                yield control_line(machine, Control.JUMP, entry.span, 0, self._wipe)
            else:
                yield control_line(machine, self._last, entry.span, 0)

    @property
    def _shares_wiping(self) -> bool:
        return bool(self._wiping.at_end and self._machine.jumps)

    def _wiped(self, span: Span, frequency: float) -> Iterator[WordLine]:
        """The wiping that every way out needs.

        The ALU may keep intermediate values in a scratch area of data memory (`map.scratch`), in
        the bank of its result. So the wiping ends by computing 0 * 0 into each bank, which
        overwrites those areas.
        """
        assert self._allocation
        yield from self._cleared(self._wiping.always, span, frequency)
        for spare in self._allocation.spares:
            rule, zero = self._scratch_product(), ConstantRead(0)
            for switch in self._machine.switches_in(rule):
                yield WordLine(step_of(switch, {}, span), frequency)
            step = step_of(rule.steps[-1], {"r": spare, "x": zero, "y": ConstantRead(0)}, span)
            yield WordLine(step, frequency, copy=Copy(spare, zero, span))

    def _scratch_product(self) -> Rule:
        """The product that overwrites the ALU's scratch space.

        A product in GF(2^m) leaves that space as it is, so code that has used residues there needs
        a product of residues.
        """
        machine = self._machine
        if self._has_residues and isinstance(machine.field, BinaryField):
            rule = machine.residue_rule("field.mul", machine.second_modulus)
        else:
            rule = machine.rule("field.mul")
        assert rule
        return rule

    def _cleared(
        self, registers: Sequence[Register], span: Span, frequency: float
    ) -> Iterator[WordLine]:
        """The lines that clear these registers.

        The idiom is a difference x - x where the core has one, since that is 0 whatever x holds.
        With 0 + 0, a fault that turned one zero into 1 would write 1, which as a status means OK.
        """
        machine, allocation = self._machine, self._allocation
        for register in registers:
            idioms = machine.clearings
            if allocation:
                idioms = machine.idioms_between(
                    idioms, allocation.slots[register].bank, machine.banks_of(0)
                )
            if not idioms:
                raise machine.lacks("clear a slot", span, "an instruction that can give 0")
            copy = Copy(register, ConstantRead(0), span)
            step = step_of(idioms[0], {"r": register, "x": copy.source}, span)
            yield WordLine(step, frequency, copy=copy)


def _may_reject(entry: MachineEntry) -> bool:
    return any(isinstance(node, RejectBranch) for node in reached(entry.body))


def _zeroing(
    entry: MachineEntry, allocation: Allocation, machine: InstructionSet
) -> Iterator[WordLine]:
    """The lines that make the zeros which later code counts on, where memory is not preloaded.

    A zero is made from an earlier zero if possible, then from a public input, then from a secret
    one, and last from nothing.
    """
    slots, span = allocation.slots, entry.span
    wanted = [
        slot for slot in allocation.late.get(0, ()) if slot not in machine.target.fixed_values
    ]
    pairs = zip(entry.interface.inputs, entry.params, strict=True)
    readable = [param for _, param in sorted(pairs, key=lambda pair: pair[0].secret)]

    def next_zero() -> tuple[Slot, Register | None, RuleStep]:
        for source in (*readable, None):
            source_bank = slots[source].bank if source else ""
            for slot in wanted:
                if idioms := machine.idioms_between(machine.zeroings, slot.bank, source_bank):
                    return slot, source, idioms[0]
        raise machine.lacks("make a zero", span, "`data.preloaded`, or a zero in `constants`")

    while wanted:
        slot, source, idiom = next_zero()
        zero = Register("0", span)
        slots[zero] = slot
        yield WordLine(step_of(idiom, {"r": zero, "x": source or zero}, span), 1)
        wanted.remove(slot)
        readable.insert(0, zero)
