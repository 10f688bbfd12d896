"""Register allocation: takes code on virtual registers, and gives each register a slot.

A core's bank rule limits the banks that one instruction's operands may have together. So allocation
has three steps: `banks.py` chooses a bank for each register, this module adds the copies that the
rule still forces, and `slots.py` colours each bank. An independent audit checks the result.
"""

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
    registers_in,
    written_by,
)
from ..machine.naming import check_marks
from .code import Constant, Copy, Source, Squarings, Step, is_padded
from .machine import InstructionSet
from .pressure import Pressure
from .slots import Allocation, assign_slots
from .squarings import use_squaring_routine

_HOPELESS = 1.25
"""If the constants of over 64 bits outnumber the slots by more than this factor, no plan can make
the program fit, and the search is skipped."""
_MARGINS = range(4)
"""How many slots of each bank are withheld from the bank solver, in each successive attempt. The
solver does not count the slots of the copies that its choice forces, so its choice may not fit."""


def slots_short(code: MachineCode, pressure: Pressure, machine: InstructionSet) -> int:
    """A lower bound on the slots that are missing: zero or less if the code may fit."""
    needed = len(pressure.peak.registers) + len(_stored_constants(pressure, machine))
    if is_padded(code):
        needed += 1  # padding writes to a slot of its own
    return needed - sum(_rooms(machine).values())


def _stored_constants(pressure: Pressure, machine: InstructionSet) -> list[Constant]:
    """The constants that need a slot of their own, whichever bank they are read from."""
    return [
        value
        for value in pressure.constants
        if all(machine.needs_slot(value, bank) for bank in machine.banks_of(value))
    ]


def with_slot_overflow(
    candidate: CodeCandidate, pressure: Pressure, excess: int, machine: InstructionSet
) -> CodeCandidate:
    """The candidate, with the error that `excess` slots are missing."""
    stored, room = _stored_constants(pressure, machine), sum(map(len, machine.slots.values()))
    constants = plural(len(stored), "constant")
    # A plan changes counters and bit positions, but hardly the constants that fill a slot.
    wide = [value for value in stored if isinstance(value, tuple) or value.bit_length() > 64]
    is_hopeless = len(wide) > _HOPELESS * room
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
    return replace(
        candidate, excess=candidate.excess + excess, why_not=error, is_hopeless=is_hopeless
    )


def finished_allocation(
    code: MachineCode, pressure: Pressure, machine: InstructionSet
) -> Allocation | None:
    """Allocates a copy of the code, audits it, and removes its needless copies.

    Gives None if the slots do not suffice.
    """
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
    """Chooses banks and slots for a copy of the code, or gives None if the slots do not suffice."""
    rooms = _rooms(machine)
    if len(rooms) == 1:
        bank: dict[Source, str] = dict.fromkeys(pressure.groups.leader, machine.target.data.banks)
        code = original.clone()
        use_squaring_routine(code, bank, machine)
        return assign_slots(code, pressure.copies, bank, machine)

    from .banks import choose_banks  # the solver is slow to import

    live_sets, reads = pressure.largest_live_sets(), _shared_reads(original)
    needed = max(map(len, live_sets), default=0) + len(_stored_constants(pressure, machine))
    for margin in _MARGINS:
        smaller_rooms = {name: room - margin for name, room in rooms.items()}
        # A SAT solver takes very long to find that n + 1 values do not fit n slots.
        if needed > sum(smaller_rooms.values()):
            return None
        banks = choose_banks(machine, pressure, reads, smaller_rooms, saves_slots=original.wipes)
        if banks is None:
            return None
        code = original.clone()
        code.transform(_CopyInserter(banks.wanted, banks.of, reads).with_copies)
        use_squaring_routine(code, banks.of, machine)
        if allocation := assign_slots(code, pressure.copies, banks.of, machine):
            return allocation
        # The next attempt shares no copies, since a shared copy holds its slot for longer.
        reads = {}
    return None


def _rooms(machine: InstructionSet) -> dict[str, int]:
    """How many slots each bank has for the code's values, after the late constants have theirs."""
    late = "".join(machine.late_constants.values())
    return {bank: len(slots) - late.count(bank) for bank, slots in machine.slots.items()}


def _shared_reads(code: MachineCode) -> dict[tuple[Node, Register], Hashable]:
    """Maps each read of a register to the first read of the same value in its basic block.

    A read is a node and a register that it reads. If several reads of one value need it in another
    bank, one copy can serve them all. That first read is the key by which they find the copy.
    """
    reads: dict[tuple[Node, Register], Hashable] = {}
    blocks = [block for node, _ in code.weighted() for block in inner_blocks(node)]
    for block in (*(routine.body for routine in code.routines), *blocks):
        firsts: dict[Register, Hashable] = {}
        for node in block:
            if isinstance(node, MachineInstruction):
                for source in registers_in(node.read()):
                    reads[node, source] = firsts.setdefault(source, (node, source))
            elif not isinstance(node, ParallelCopy | Mark):  # control flow ends the basic block
                firsts = {}
            for register in written_by(node):
                firsts.pop(register, None)
    return reads


class _CopyInserter:
    """Copies each operand that lies in the wrong bank to a new register in the right one.

    `wanted` has the banks in which each instruction needs its operands, and `bank` the bank of each
    register. The new registers are added to `bank`. `reads` is the result of `_shared_reads`.
    """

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
        """The copies that later reads can use again, by the key of the read and by bank."""

    def with_copies(self, node: Node) -> Sequence[Node]:
        """A node, with the copies that must come before and after it."""
        if not isinstance(node, Step | Squarings) or node not in self._wanted:
            return [node]
        if isinstance(node, Step):
            operands = list(node.operands)
            reads, writes = node.opcode.source_positions, node.opcode.result_positions
        else:
            operands, reads, writes = [node.result, node.source], [1], [0]
        before: list[Node] = []
        after: list[Node] = []
        slots = [(at, each) for at, each in enumerate(operands) if not isinstance(each, int)]
        for (position, operand), bank in zip(slots, self._wanted[node], strict=True):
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
