"""Gives a slot to every register and constant, once each has its bank."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...isa.microecc.instructions import Slot
from ..coalescing import Groups
from .code import Code, Constant, Copy, Register, Source, Step, ends_of
from .liveness import Liveness
from .machine import Machine

_EITHER_BANK = (0, 1)


@dataclass(frozen=True)
class Allocation:
    code: Code
    slots: dict[Source, Slot]
    zeros: tuple[Slot, Slot]
    scratch: Slot | None
    """Where padding writes."""
    spares: Sequence[Register]
    """For wiping, one in each bank."""


def assign_slots(
    code: Code, dearest_copies: Sequence[Copy], bank: Mapping[Source, int], machine: Machine
) -> Allocation | None:
    liveness = Liveness(code)
    code.remove(liveness.dead_copies.__contains__)
    groups = Groups(liveness.conflicts)
    copies = [*dearest_copies, *(node for node, _ in code.weighted() if isinstance(node, Copy))]
    groups.merge_along((a, b) for a, b in ends_of(copies) if bank[a] == bank[b])
    try:
        slots = _colour(groups, bank, machine.slots)
        pool = _Pool(machine.slots, set(slots.values()))
        zeros = pool.constant(0, [0]), pool.constant(0, [1])
        for constant, banks in _banks_open_to_constants(code, bank, machine):
            slots[constant] = pool.constant(constant.value, banks)
        scratch = pool.take(_EITHER_BANK) if code.is_padded else None
        spares = {
            Register(None, code.routines[0].span): pool.take([n]) for n in range(2 * code.wipes)
        }
        return Allocation(code, {**slots, **spares}, zeros, scratch, list(spares))
    except _Full:
        return None


class _Full(Exception):
    pass


def _colour(
    groups: Groups[Register], bank: Mapping[Source, int], usable: Sequence[list[Slot]]
) -> dict[Source, Slot]:
    """First fit, in the order of the code: the best order for straight-line lifetimes."""
    slots = {leader: register.pin for register, leader in groups.leader.items() if register.pin}
    pinned = set(slots.values())
    for leader in dict.fromkeys(r for r in groups.leader.values() if r not in slots):
        taken = {slots[other] for other in groups.conflicts[leader] if other in slots}
        candidates = (slot for slot in usable[bank[leader]] if slot not in pinned)
        if (free := next((slot for slot in candidates if slot not in taken), None)) is None:
            raise _Full
        slots[leader] = free
    return {register: slots[leader] for register, leader in groups.leader.items()}


class _Pool:
    """The slots that no register uses. Constants fill each bank from the top."""

    def __init__(self, banks: Sequence[list[Slot]], taken: set[Slot]) -> None:
        self._free = [[slot for slot in slots if slot not in taken] for slots in banks]
        self._constants: dict[tuple[int, int], Slot] = {}

    def take(self, banks: Sequence[int]) -> Slot:
        roomiest = max((self._free[bank] for bank in banks), key=len)
        if not roomiest:
            raise _Full
        return roomiest.pop()

    def constant(self, value: int, banks: Sequence[int]) -> Slot:
        for bank in banks:
            if (value, bank) in self._constants:
                return self._constants[value, bank]
        slot = self.take(banks)
        self._constants[value, slot.bank] = slot
        return slot


def _banks_open_to_constants(
    code: Code, bank: Mapping[Source, int], machine: Machine
) -> list[tuple[Constant, Sequence[int]]]:
    """Reads that the bank rule pins come first, so that the others can reuse their slots."""
    options: dict[Constant, Sequence[int]] = dict.fromkeys(code.constants(), _EITHER_BANK)
    for node, _ in code.weighted():
        if isinstance(node, Step) and node.result:
            constants = [source for source in node.sources if isinstance(source, Constant)]
            flipped = tuple(bank[x] ^ isinstance(x, Constant) for x in (node.result, *node.sources))
            if len(constants) > 1 or not machine.permits(node.opcode, flipped):
                options |= {constant: [bank[constant]] for constant in constants}
    return sorted(options.items(), key=lambda option: len(option[1]))
