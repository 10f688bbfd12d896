"""The ways into and out of the entries: zeros, ends, rejection, and the wiping they share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...diagnostics import Span
from ...fields import BinaryField
from ...isa.sequential.meaning import Control
from ..machine.code import MachineCode, MachineEntry, Register, reached
from ..machine.wiping import all_but, by_place, filled_by
from .code import ConstantRead, Copy, RejectBranch, Step, step_of
from .lines import Listing, WordLine, control_line
from .machine import InstructionSet
from .rules.rule import Rule
from .slots import Allocation


@dataclass
class _Wiping:
    """Registers that stand for the slots to clear."""

    at_end: dict[MachineEntry, list[Register]] = field(
        default_factory=dict[MachineEntry, list[Register]]
    )
    """The outputs and the status of the others."""
    outputs: list[Register] = field(default_factory=list[Register])
    always: list[Register] = field(default_factory=list[Register])


def _wiping(entries: Sequence[MachineEntry], allocation: Allocation) -> _Wiping:
    """The wiping of entries that end alike: all that they may write, secret or not."""
    wipers, slots = [entry for entry in entries if entry.interface.wipes], allocation.slots
    outputs = by_place((register for entry in wipers for register in entry.outputs), slots)
    statuses = by_place((entry.status for entry in entries), slots)
    at_end = {e: all_but(outputs | statuses, by_place(e.results, slots)) for e in wipers}
    by_products = [slots[spare] for spare in allocation.spares]
    always = all_but(filled_by(wipers, slots), [*outputs, *statuses, *by_products])
    return _Wiping(at_end, all_but(outputs, statuses), always)


class Exits:
    """The exits of the entries that return, or of those that stop. Only allocated code is wiped."""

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

    def start_of(self, entry: MachineEntry) -> Iterator[WordLine]:
        allocation = self._allocation
        if allocation and not self._machine.target.data.preloaded:
            yield from _zeroing(entry, allocation, self._machine)
        if allocation and allocation.accumulator:
            yield from self._cleared([allocation.accumulator], entry.span, 1)

    def end_of(self, entry: MachineEntry) -> Listing:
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
        """What follows the entries. The last of them can run straight into the wiping."""
        machine, frequency = self._machine, len(self._wiping.at_end)
        if self._shares_wiping:
            yield self._wipe
            yield from self._wiped(span := self.entries[0].span, frequency)
            yield control_line(machine, self._last, span, frequency)
        for entry in self._rejecting[:1]:
            yield self.rejected
            yield from self._cleared([entry.status, *self._wiping.outputs], entry.span, 0)
            if self._shares_wiping:
                yield control_line(machine, Control.JUMP, entry.span, 0, self._wipe)
            else:
                yield control_line(machine, self._last, entry.span, 0)

    @property
    def _rejecting(self) -> list[MachineEntry]:
        return [
            e for e in self.entries if any(isinstance(n, RejectBranch) for n in reached(e.body))
        ]

    @property
    def _shares_wiping(self) -> bool:
        return bool(self._wiping.at_end and self._machine.jumps)

    def _wiped(self, span: Span, frequency: float) -> Iterator[WordLine]:
        """A product of zeros clears the ALU's scratch space in its result's bank."""
        assert self._allocation
        yield from self._cleared(self._wiping.always, span, frequency)
        for spare in self._allocation.spares:
            rule, zero = self._scratch_product(), ConstantRead(0)
            for switch in self._machine.switches_in(rule):
                yield WordLine(step_of(switch, {}, span), frequency)
            step = step_of(rule.steps[-1], {"r": spare, "x": zero, "y": ConstantRead(0)}, span)
            yield WordLine(step, frequency, copy=Copy(spare, zero, span))

    def _scratch_product(self) -> Rule:
        """A product in GF(2^m) leaves the scratch space as it is, with what residues left there."""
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
        """By a slot less itself, if it can: a sum of zeros would be OK if a fault made one 1."""
        machine, allocation = self._machine, self._allocation
        for register in registers:
            ways = machine.clearings
            if allocation:
                ways = machine.ways_between(
                    ways, allocation.slots[register].bank, machine.banks_of(0)
                )
            if not ways:
                raise machine.lacks("clear a slot", span, "an instruction that can give 0")
            copy = Copy(register, ConstantRead(0), span)
            yield WordLine(
                step_of(ways[0], {"r": register, "x": copy.source}, span), frequency, copy=copy
            )


def _zeroing(
    entry: MachineEntry, allocation: Allocation, machine: InstructionSet
) -> Iterator[WordLine]:
    """Without preloaded memory, an entry first makes the zeros that later code counts on."""
    slots, span = allocation.slots, entry.span
    wanted = [
        slot for slot in allocation.late.get(0, ()) if slot not in machine.target.fixed_values
    ]
    pairs = zip(entry.interface.inputs, entry.params, strict=True)
    readable = [param for _, param in sorted(pairs, key=lambda pair: pair[0].secret)]
    while wanted:
        options = (
            (slot, source, way)
            for source in (*readable, None)
            for slot in wanted
            for way in machine.ways_between(
                machine.zeroings, slot.bank, slots[source].bank if source else ""
            )
        )
        if (option := next(options, None)) is None:
            raise machine.lacks("make a zero", span, "`data.preloaded`, or a zero in `constants`")
        slot, source, way = option
        slots[zero := Register("0", span)] = slot
        yield WordLine(step_of(way, {"r": zero, "x": source or zero}, span), 1)
        wanted.remove(slot)
        readable.insert(0, zero)
