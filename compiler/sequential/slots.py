"""Gives a slot to every register and constant, once each register has its bank.

Registers are coalesced and then coloured. Constants, and the slots that padding and wiping write,
come from what is left.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

from ...isa.sequential.instructions import Opcode, Slot
from ..machine.coalescing import Groups
from ..machine.code import Branch, MachineCode, Node, Register, walk
from ..machine.colouring import colour
from ..machine.wiping import filled_by
from .code import Constant, ConstantRead, Copy, Source, Step, ends_of, is_padded
from .machine import InstructionSet
from .pressure import live_code


@dataclass(frozen=True)
class Allocation:
    """Code, and the slot of everything that it reads and writes."""

    code: MachineCode
    slots: dict[Source, Slot]
    late: Mapping[Constant, Sequence[Slot]]
    """The slots that hold each of the machine's late constants."""
    scratch: Register | None
    """The register to which padding instructions write their unused results."""
    accumulator: Register | None
    """The register for padding instructions that read their result's slot too. Each entry clears it
    first, so that they never read an unwritten slot."""
    spares: Sequence[Register]
    """A register in each bank, for the result of the product 0 * 0 that wipes the ALU's scratch
    area in that bank. There are none unless the code wipes and the target has such an area."""

    def possible_slots(self, source: Source) -> Sequence[Slot]:
        """The slot of a source; for a late constant, all the slots that hold it."""
        if isinstance(source, ConstantRead) and source not in self.slots:
            return self.late[source.value]
        return [self.slots[source]]


def assign_slots(
    code: MachineCode,
    dearest_copies: Sequence[Copy],
    bank: dict[Source, str],
    machine: InstructionSet,
) -> Allocation | None:
    """The allocation, or None if the slots do not suffice. Each copy of `code` gets its idioms.

    `dearest_copies` have the first chance to be coalesced.
    """
    groups = _coalesced(code, dearest_copies, bank, machine)
    # A status that is the constant OK is preloaded into the status's standard place.
    statuses = [entry.status for entry in code.entries if isinstance(entry.status, ConstantRead)]
    if statuses and not machine.port_slots:
        return None
    slots: dict[Source, Slot] = {}
    for status in statuses:
        slots[status] = machine.port_slots[0]
    open_slots = {
        name: [slot for slot in each if slot not in slots.values()]
        for name, each in machine.slots.items()
    }
    places = colour(groups, lambda register: open_slots[bank[register]])
    if places is None:
        return None
    slots.update(places.items())
    pool = _Pool(machine, set(slots.values()))
    for status in statuses:
        pool.record(status.value, slots[status])
    try:
        allocation = _with_other_slots(code, slots, pool, bank, machine)
    except _Full:
        return None

    def with_idioms(node: Node) -> list[Node]:
        if not isinstance(node, Copy):
            return [node]
        banks = slots[node.result].bank, slots[node.source].bank
        return [replace(node, idioms=machine.idioms_between(machine.copies, *banks))]

    code.transform(with_idioms)
    return allocation


def _coalesced(
    code: MachineCode,
    dearest_copies: Sequence[Copy],
    bank: dict[Source, str],
    machine: InstructionSet,
) -> Groups[Register]:
    """Coalesces the copies within each bank.

    If `_add_detours` then splits any copy in two, the code has new registers, and coalescing is
    done again.
    """
    while True:
        groups = Groups(live_code(code).conflicts)
        copies = [node for node, _ in code.weighted() if isinstance(node, Copy)]
        pairs = ends_of([*dearest_copies, *copies])
        groups.merge_along((a, b) for a, b in pairs if bank[a] == bank[b] and a in groups.leader)
        if not _add_detours(code, groups, bank, machine):
            return groups


def _with_other_slots(
    code: MachineCode,
    slots: dict[Source, Slot],
    pool: "_Pool",
    bank: Mapping[Source, str],
    machine: InstructionSet,
) -> Allocation:
    """Adds to `slots` those of the constants, of padding and of wiping. It may raise `_Full`."""
    late = {value: pool.everywhere(value, banks) for value, banks in machine.late_constants.items()}
    for constant, banks in _banks_open_to_constants(code, bank, machine):
        slots[constant] = pool.constant(constant.value, banks)

    span = code.routines[0].span
    scratch = Register(None, span) if is_padded(code) else None
    accumulator = Register(None, span) if _pads_in_place(code) else None
    for register in (scratch, accumulator):
        if register:
            slots[register] = pool.take(_banks_for_padding(code, machine))

    spares: list[Register] = []
    if code.wipes and "scratch" in machine.target.areas:
        wiped = _wiped_on_every_exit(code, slots)
        for name in machine.slots:
            spare = Register(None, span)
            slots[spare] = next((s for s in wiped if s.bank == name), None) or pool.take(name)
            spares.append(spare)
    return Allocation(code, slots, late, scratch, accumulator, spares)


def _wiped_on_every_exit(code: MachineCode, slots: Mapping[Source, Slot]) -> list[Slot]:
    """The slots that every wiping exit clears in any case, which can serve as `spares`."""
    results = {slots[each] for entry in code.entries for each in entry.results}
    wipers = [entry for entry in code.entries if entry.interface.wipes]
    if len({entry.interface.returns for entry in wipers}) > 1:
        return []  # each kind of exit wipes only what its own entries fill
    return sorted(filled_by(wipers, slots).keys() - results)


def _add_detours(
    code: MachineCode, groups: Groups[Register], bank: dict[Source, str], machine: InstructionSet
) -> bool:
    """Splits each copy that no single instruction can make into two, by way of another bank.

    Gives whether there was such a copy.
    """
    count = len(bank)

    def is_direct(result: str, sources: str) -> bool:
        return bool(machine.idioms_between(machine.copies, result, sources))

    def with_detour(node: Node) -> list[Node]:
        if not isinstance(node, Copy):
            return [node]
        result, source = node.result, node.source
        starts = (
            machine.banks_of(source.value) if isinstance(source, ConstantRead) else bank[source]
        )
        vanishes = isinstance(source, Register) and groups.leader[source] is groups.leader[result]
        if vanishes or is_direct(bank[result], starts):
            return [node]
        for name in machine.slots:
            if is_direct(name, starts) and is_direct(bank[result], name):
                between = Register(result.name, node.span)
                bank[between] = name
                return [Copy(between, source, node.span), Copy(result, between, node.span)]
        what = f"copy from bank {starts[0]} to bank {bank[result]}"
        raise machine.lacks(what, node.span, "a looser bank rule, or an instruction that copies")

    code.transform(with_detour)
    return len(bank) > count


class _Full(Exception):
    """No slot is left in the banks that were asked for."""


class _Pool:
    """The slots that no register uses. Constants fill each bank from the top."""

    def __init__(self, machine: InstructionSet, taken: set[Slot]) -> None:
        self._free = {
            name: [s for s in slots if s not in taken] for name, slots in machine.slots.items()
        }
        self._fixed: dict[tuple[Constant, str], Slot] = {}
        """The constants that the hardware provides, by value and bank."""
        self._fixed.update(machine.target.fixed_slots.items())
        self._stored: dict[tuple[Constant, str], Slot] = {}

    def take(self, banks: str) -> Slot:
        """Takes a slot from whichever of these banks has most left."""
        roomiest = max((self._free.get(bank, []) for bank in banks), key=len)
        if not roomiest:
            raise _Full
        return roomiest.pop()

    def record(self, value: Constant, slot: Slot) -> None:
        """Notes that a slot holds a constant, so that later reads can share it."""
        self._stored[value, slot.bank] = slot

    def constant(self, value: Constant, banks: str) -> Slot:
        """A slot with this value in one of the banks: a fixed one if there is one."""
        for bank in banks:
            if (value, bank) in self._fixed:
                return self._fixed[value, bank]
        return self._store(value, banks)

    def everywhere(self, value: Constant, lacking: str) -> list[Slot]:
        """The fixed slots with this value, and one more in each of the `lacking` banks."""
        fixed = sorted(slot for (each, _), slot in self._fixed.items() if each == value)
        return fixed + [self._store(value, bank) for bank in lacking]

    def _store(self, value: Constant, banks: str) -> Slot:
        for bank in banks:
            if (value, bank) in self._stored:
                return self._stored[value, bank]
        slot = self.take(banks)
        self.record(value, slot)
        return slot


def _banks_open_to_constants(
    code: MachineCode, bank: Mapping[Source, str], machine: InstructionSet
) -> list[tuple[ConstantRead, str]]:
    """Each read of a constant, with the banks that it may come from.

    The reads with fewest banks come first, so that the others can reuse their slots.
    """
    options: dict[ConstantRead, str] = {}
    for node, _ in code.weighted():
        if isinstance(node, Copy) and isinstance(node.source, ConstantRead):
            options[node.source] = "".join(
                source_bank
                for source_bank in machine.banks_of(node.source.value)
                if machine.idioms_between(machine.copies, bank[node.result], source_bank)
            )
        elif isinstance(node, Step) and any(isinstance(x, ConstantRead) for x in node.operands):
            options |= _banks_open_in_step(node, bank, machine)
    return sorted(options.items(), key=lambda option: len(option[1]))


def _banks_open_in_step(
    step: Step, bank: Mapping[Source, str], machine: InstructionSet
) -> dict[ConstantRead, str]:
    """The banks from which a step may read each of its constants, given those of its registers.

    If the bank rule ties one constant's bank to another's, they cannot choose separately. Each then
    gets just one bank: the one that `banks.py` chose, if the rule permits that choice.
    """
    slots = step.slots
    open_banks = [
        machine.banks_of(x.value) if isinstance(x, ConstantRead) else bank[x] for x in slots
    ]

    def is_open(choice: tuple[str, ...]) -> bool:
        return all(name in banks for name, banks in zip(choice, open_banks, strict=True))

    choices = sorted(filter(is_open, machine.permitted(step.opcode)))
    constants = {position: x for position, x in enumerate(slots) if isinstance(x, ConstantRead)}
    possible = {
        position: sorted({choice[position] for choice in choices}) for position in constants
    }
    if prod(map(len, possible.values())) == len(choices):  # each can choose for itself
        return {constant: "".join(possible[position]) for position, constant in constants.items()}
    solved = tuple(bank.get(slot, "") for slot in slots)
    choice = solved if solved in choices else choices[0]
    return {constant: choice[position] for position, constant in constants.items()}


def _pads_in_place(code: MachineCode) -> bool:
    """Whether padding may need an instruction that reads the slot which it writes."""
    for branch, _ in code.weighted():
        if isinstance(branch, Branch) and branch.is_balanced:
            for node, _ in walk([*branch.if_set, *branch.if_clear]):
                if isinstance(node, Step) and node.opcode.works_in_place:
                    return True
    return False


def _banks_for_padding(code: MachineCode, machine: InstructionSet) -> str:
    """The banks that all of the code's instructions can write; or all, if there is no such bank."""
    opcodes = {node.opcode for node, _ in code.weighted() if isinstance(node, Step)}

    def can_write(opcode: Opcode, bank: str) -> bool:
        choices = machine.target.bank_choices(opcode)
        return any(all(choice[r.name] == bank for r in opcode.results) for choice in choices)

    writers = [opcode for opcode in opcodes if opcode.results]
    banks = [bank for bank in machine.slots if all(can_write(each, bank) for each in writers)]
    return "".join(banks or machine.slots)
