"""Chooses banks, adds the copies that the bank rule forces, and then has slots assigned."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from ...diagnostics import plural
from .. import overflow
from ..backend import CodeCandidate
from ..machine.audit import audit_allocation
from ..machine.code import (
    MachineCode,
    MachineInstruction,
    Mark,
    Node,
    ParallelCopy,
    Register,
    inner_blocks,
    written_by,
)
from ..machine.naming import check_marks
from .code import Copy, Source, Squarings, Step, is_padded
from .machine import InstructionSet
from .pressure import Pressure
from .slots import Allocation, assign_slots
from .squarings import use_squaring_routine

_HOPELESS = 1.25
_MARGINS = range(4)
"""The forced copies need slots too, so each retry leaves the solver one fewer in each bank."""


def slots_short(code: MachineCode, pressure: Pressure, machine: InstructionSet) -> int:
    """At least this many slots are missing; zero or less if the code may fit."""
    needed = len(pressure.peak[0]) + len(stored_constants(pressure, machine)) + is_padded(code)
    return needed - sum(_rooms(machine).values())


def stored_constants(pressure: Pressure, machine: InstructionSet) -> list[int]:
    """The constants that take a slot of their own."""
    return [
        value
        for value in pressure.constants
        if all(machine.needs_slot(value, bank) for bank in machine.banks_of(value))
    ]


def crowded(
    draft: CodeCandidate, pressure: Pressure, excess: int, machine: InstructionSet
) -> CodeCandidate:
    """The draft, with the error that so many slots are missing."""
    stored, room = stored_constants(pressure, machine), sum(map(len, machine.slots.values()))
    constants = plural(len(stored), "constant")
    # A plan changes counters and bit positions, but hardly the constants that fill a slot.
    is_hopeless = sum(value >> 64 > 0 for value in stored) > _HOPELESS * room
    rule = " for the bank rule" if len(machine.slots) > 1 else ""
    error = overflow.too_many_values(
        *pressure.peak,
        machine.target.name,
        room=room,
        excess=excess,
        place="slot",
        others=f"{constants}, zeros, and copies{rule}",
        remedy="reserve fewer slots" if machine.placement.reserved else "raise `data.slots`",
    )
    return replace(draft, excess=draft.excess + excess, why_not=error, is_hopeless=is_hopeless)


def finished_allocation(
    code: MachineCode, pressure: Pressure, machine: InstructionSet
) -> Allocation | None:
    """An allocation that has been checked, and whose code has no needless copies."""
    allocation = _allocate(code, pressure, machine)
    if allocation is None:
        return None
    code, slots = allocation.code, allocation.slots
    audit_allocation(code, slots)
    check_marks(code, slots)
    code.remove(lambda node: isinstance(node, Copy) and slots[node.result] == slots[node.source])
    return allocation


def _allocate(
    original: MachineCode, pressure: Pressure, machine: InstructionSet
) -> Allocation | None:
    registers, rooms = list(pressure.groups.leader), _rooms(machine)
    if len(rooms) == 1:
        bank: dict[Source, str] = dict.fromkeys(registers, machine.target.data.banks)
        use_squaring_routine(code := original.clone(), bank, machine)
        return assign_slots(code, pressure.copies, bank, machine)

    from .banks import choose_banks  # the solver is slow to import

    lasting = {
        c for c in pressure.copies if isinstance(c.source, Register) and not pressure.removes(c)
    }
    crowds, reads = pressure.largest_crowds(), _shared_reads(original)
    for margin in _MARGINS:
        # A SAT solver takes very long to find that n + 1 values do not fit n slots.
        needed = max(map(len, crowds), default=0) + len(stored_constants(pressure, machine))
        if needed > sum(rooms.values()) - margin * len(rooms):
            return None
        less = {bank: room - margin for bank, room in rooms.items()}
        banks = choose_banks(
            machine, pressure.prices, lasting, reads, registers, crowds, less, original.wipes
        )
        if banks is None:
            return None
        code = original.clone()
        code.transform(_Mover(banks.wanted, banks.of, reads).with_moves)
        use_squaring_routine(code, banks.of, machine)
        if allocation := assign_slots(code, pressure.copies, banks.of, machine):
            return allocation
        reads = {}  # a copy that serves several reads holds its slot for longer
    return None


def _rooms(machine: InstructionSet) -> dict[str, int]:
    """The slots of each bank, less those of the constants that copies and padding read."""
    late = "".join(machine.late_constants.values())
    return {bank: len(slots) - late.count(bank) for bank, slots in machine.slots.items()}


def _shared_reads(code: MachineCode) -> dict[tuple[Node, Register], Hashable]:
    """For each read of a register, the first that finds the same value in straight-line code."""
    reads: dict[tuple[Node, Register], Hashable] = {}
    blocks = [block for node, _ in code.weighted() for block in inner_blocks(node)]
    for block in (*(routine.body for routine in code.routines), *blocks):
        firsts: dict[Register, Hashable] = {}
        for node in block:
            if not isinstance(node, MachineInstruction | ParallelCopy | Mark):
                firsts = {}
            for source in node.read() if isinstance(node, MachineInstruction) else ():
                if isinstance(source, Register):
                    reads[node, source] = firsts.setdefault(source, (node, source))
            for register in written_by(node):
                firsts.pop(register, None)
    return reads


class _Mover:
    def __init__(
        self,
        wanted: Mapping[Node, tuple[str, ...]],
        bank: dict[Source, str],
        reads: Mapping[tuple[Node, Register], Hashable],
    ) -> None:
        self._wanted = wanted
        self._bank = bank
        self._reads = reads
        self._moved: dict[tuple[Hashable, str], Register] = {}

    def with_moves(self, node: Node) -> Sequence[Node]:
        if not isinstance(node, Step | Squarings) or node not in self._wanted:
            return [node]
        if isinstance(node, Step):
            operands = list(node.operands)
            reads, writes = node.opcode.source_positions, node.opcode.result_positions
        else:
            operands, reads, writes = [node.result, node.source], [1], [0]
        before, after, banks = list[Node](), list[Node](), iter(self._wanted[node])
        for position, operand in enumerate(operands):
            bank = "" if isinstance(operand, int) else next(banks)
            if not isinstance(operand, Register) or self._bank[operand] == bank:
                continue
            key = self._reads.get((node, operand), (node, operand)), bank
            if position not in writes and key in self._moved:
                operands[position] = self._moved[key]
                continue
            operands[position] = moved = Register(operand.name, operand.span)
            self._bank[moved] = bank
            if position in reads:
                before.append(Copy(moved, operand, node.span))
            if position in writes:
                after.append(Copy(operand, moved, node.span))
            else:
                self._moved[key] = moved
        if isinstance(node, Step):
            return [*before, replace(node, operands=tuple(operands)), *after]
        return [*before, replace(node, result=operands[0], source=operands[1]), *after]
