"""Gives a slot to every register and constant, once each has its bank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

from ...isa.sequential.instructions import Slot
from ..machine.coalescing import Groups
from ..machine.code import Branch, MachineCode, Node, Register, walk
from ..machine.colouring import colour
from ..machine.wiping import filled_by
from .code import ConstantRead, Copy, Source, Step, ends_of, is_padded
from .machine import InstructionSet
from .pressure import live_code


@dataclass(frozen=True)
class Allocation:
    code: MachineCode
    slots: dict[Source, Slot]
    late: Mapping[int, Sequence[Slot]]
    """Where each of the machine's late constants lies."""
    scratch: Register | None
    """Where padding writes."""
    accumulator: Register | None
    """Where it writes if it also reads that slot. Each entry clears it first."""
    spares: Sequence[Register]
    """A register in each bank, for wiping the ALU's scratch space."""


def assign_slots(
    code: MachineCode,
    dearest_copies: Sequence[Copy],
    bank: dict[Source, str],
    machine: InstructionSet,
) -> Allocation | None:
    """The allocation, if the slots suffice. Each copy that remains gets its ways."""
    while True:
        groups = Groups(live_code(code).conflicts)
        copies = [node for node, _ in code.weighted() if isinstance(node, Copy)]
        pairs = ends_of([*dearest_copies, *copies])
        groups.merge_along((a, b) for a, b in pairs if bank[a] == bank[b] and a in groups.leader)
        if not _add_detours(code, groups, bank, machine):
            break
    statuses = [entry.status for entry in code.entries if isinstance(entry.status, ConstantRead)]
    slots: dict[Source, Slot] = {each: s for each in statuses for s in machine.port_slots[:1]}
    open_slots = {
        name: [slot for slot in each if slot not in slots.values()]
        for name, each in machine.slots.items()
    }
    places = colour(groups, lambda register: open_slots[bank[register]])
    if places is None or (statuses and not slots):
        return None
    pool, span = _Pool(machine, {*places.values(), *slots.values()}), code.routines[0].span
    for status in statuses:
        pool.holds(status.value, slots[status])
    slots.update(places.items())
    scratch = Register(None, span) if is_padded(code) else None
    accumulator = Register(None, span) if _pads_in_place(code) else None
    spares: list[Register] = []
    try:
        late = {
            value: pool.everywhere(value, banks) for value, banks in machine.late_constants.items()
        }
        for constant, banks in _banks_open_to_constants(code, bank, machine):
            slots[constant] = pool.constant(constant.value, banks)
        for register in filter(None, (scratch, accumulator)):
            slots[register] = pool.take(_banks_for_padding(code, machine))
        if code.wipes and "scratch" in machine.target.areas:
            wiped = _wiped_on_every_exit(code, slots)
            for name in machine.slots:
                spares.append(spare := Register(None, span))
                slots[spare] = next((s for s in wiped if s.bank == name), None) or pool.take(name)
    except _Full:
        return None

    def with_ways(node: Node) -> list[Node]:
        if not isinstance(node, Copy):
            return [node]
        banks = slots[node.result].bank, slots[node.source].bank
        return [replace(node, ways=machine.ways_between(machine.copies, *banks))]

    code.transform(with_ways)
    return Allocation(code, slots, late, scratch, accumulator, spares)


def _wiped_on_every_exit(code: MachineCode, slots: Mapping[Source, Slot]) -> list[Slot]:
    results = {slots[each] for entry in code.entries for each in entry.results}
    wipers = [entry for entry in code.entries if entry.interface.wipes]
    if len({entry.interface.returns for entry in wipers}) > 1:
        return []  # each kind of exit wipes only what its own entries fill
    return sorted(filled_by(wipers, slots).keys() - results)


def _add_detours(
    code: MachineCode, groups: Groups[Register], bank: dict[Source, str], machine: InstructionSet
) -> bool:
    """A copy that no instruction makes goes by way of another bank. Says if there was one."""
    count = len(bank)

    def is_direct(result: str, sources: str) -> bool:
        return bool(machine.ways_between(machine.copies, result, sources))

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
                bank[between := Register(result.name, node.span)] = name
                return [Copy(between, source, node.span), Copy(result, between, node.span)]
        what = f"copy from bank {starts[0]} to bank {bank[result]}"
        raise machine.lacks(what, node.span, "a looser bank rule, or an instruction that copies")

    code.transform(with_detour)
    return len(bank) > count


class _Full(Exception):
    pass


class _Pool:
    """The slots that no register uses. Constants fill each bank from the top."""

    def __init__(self, machine: InstructionSet, taken: set[Slot]) -> None:
        self._free = {
            name: [s for s in slots if s not in taken] for name, slots in machine.slots.items()
        }
        self._fixed = machine.target.fixed_slots
        self._stored: dict[tuple[int, str], Slot] = {}

    def take(self, banks: str) -> Slot:
        roomiest = max((self._free.get(bank, []) for bank in banks), key=len)
        if not roomiest:
            raise _Full
        return roomiest.pop()

    def holds(self, value: int, slot: Slot) -> None:
        self._stored[value, slot.bank] = slot

    def constant(self, value: int, banks: str) -> Slot:
        fixed = (self._fixed[value, bank] for bank in banks if (value, bank) in self._fixed)
        return next(fixed, None) or self.stored(value, banks)

    def stored(self, value: int, banks: str) -> Slot:
        for bank in banks:
            if (value, bank) in self._stored:
                return self._stored[value, bank]
        slot = self.take(banks)
        self._stored[value, slot.bank] = slot
        return slot

    def everywhere(self, value: int, lacking: str) -> list[Slot]:
        fixed = sorted(slot for (each, _), slot in self._fixed.items() if each == value)
        return fixed + [self.stored(value, bank) for bank in lacking]


def _banks_open_to_constants(
    code: MachineCode, bank: Mapping[Source, str], machine: InstructionSet
) -> list[tuple[ConstantRead, str]]:
    """Reads that the bank rule pins come first, so that the others can reuse their slots."""
    options: dict[ConstantRead, str] = {}
    for node, _ in code.weighted():
        if isinstance(node, Copy) and isinstance(constant := node.source, ConstantRead):
            banks, to = machine.banks_of(constant.value), bank[node.result]
            options[constant] = "".join(
                b for b in banks if machine.ways_between(machine.copies, to, b)
            )
        elif isinstance(node, Step) and any(
            isinstance(each, ConstantRead) for each in node.operands
        ):
            options |= _open_in(node, bank, machine)
    return sorted(options.items(), key=lambda option: len(option[1]))


def _open_in(
    step: Step, bank: Mapping[Source, str], machine: InstructionSet
) -> dict[ConstantRead, str]:
    slots = step.slots
    open_banks = [
        machine.banks_of(x.value) if isinstance(x, ConstantRead) else bank[x] for x in slots
    ]
    choices = sorted(
        c for c in machine.permitted(step.opcode) if all(map(str.count, open_banks, c))
    )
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
    branches = (
        node for node, _ in code.weighted() if isinstance(node, Branch) and node.is_balanced
    )
    inside = (node for each in branches for node, _ in walk([*each.if_set, *each.if_clear]))
    return any(isinstance(node, Step) and node.opcode.works_in_place for node in inside)


def _banks_for_padding(code: MachineCode, machine: InstructionSet) -> str:
    """The banks that all of the code's instructions can write."""
    opcodes = {node.opcode for node, _ in code.weighted() if isinstance(node, Step)}
    choices = [(o.results, machine.target.bank_choices(o)) for o in opcodes if o.results]
    return "".join(
        name
        for name in machine.slots
        if all(
            any(all(c[r.name] == name for r in results) for c in each) for results, each in choices
        )
    ) or "".join(machine.slots)
