"""Gives every register and constant a slot, and adds the copies that the bank rule forces."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ...diagnostics import Span
from ...isa.microecc.instructions import Opcode, Slot
from .coalescing import Groups
from .code import Code, Constant, Copy, Node, Register, Source, Squarings, Step
from .liveness import Liveness
from .machine import Machine

RESERVED_PER_BANK = 1
"""Each bank keeps a zero, which copies and padding read."""


@dataclass(frozen=True)
class Allocation:
    code: Code
    slots: dict[Source, Slot]
    zeros: tuple[Slot, Slot]
    extra: dict[Source, Slot]


class Pressure:
    """What is known of a program's need for slots before banks are chosen."""

    def __init__(self, code: Code, weigh: Callable[[float], float]) -> None:
        liveness = Liveness(code)
        code.transform(lambda node: [] if node in liveness.dead_copies else [node])
        self.weights = {node: weigh(often) for node, often in code.weighted()}
        self.groups = Groups(liveness)
        self.copies = sorted(
            (node for node in self.weights if isinstance(node, Copy)),
            key=lambda c: -self.weights[c],
        )
        self.groups.merge_along(self.copies)
        self.crowds = liveness.crowds
        self.constants = {source.value for source in constants_read(code)} - {0}

    @property
    def peak(self) -> tuple[list[Register], Span]:
        leader = self.groups.leader
        crowd, span = max(self.crowds, key=lambda entry: len({leader[r] for r in entry[0]}))
        return self.distinct(crowd), span

    def distinct(self, crowd: frozenset[Register]) -> list[Register]:
        """One register for each slot that the crowd needs, in a fixed order."""
        leader = self.groups.leader
        return list({leader[r]: r for r in leader if r in crowd}.values())


def constants_read(code: Code) -> list[Constant]:
    sources = [
        source
        for node, _ in code.weighted()
        if isinstance(node, Step | Copy)
        for source in (node.sources if isinstance(node, Step) else [node.source])
    ]
    return [source for source in sources if isinstance(source, Constant)]


def allocate(
    original: Code, pressure: Pressure, machine: Machine, extra: Sequence[Source]
) -> Allocation | None:
    """`extra` are places that no instruction names yet; each gets a slot to itself."""
    from .banks import choose_banks  # the solver is slow to import

    weights = {
        node: weight
        for node, weight in pressure.weights.items()
        if not (isinstance(node, Copy) and isinstance(node.source, Register))
        or pressure.groups.removes(node)
    }
    room = len(machine.target.general_slots) - RESERVED_PER_BANK
    busiest = dict.fromkeys(
        c for c, _ in pressure.crowds if len(c) + len(pressure.constants) + 4 > room
    )
    crowds = [pressure.distinct(crowd) for crowd in busiest]
    # The copies that the solver asks for need slots too, so leave more room if they find none.
    for margin in range(4):
        banks = choose_banks(machine, weights, list(pressure.groups.leader), crowds, room - margin)
        if banks is None:
            return None
        code = original.clone()
        code.transform(lambda node, banks=banks: _with_moves(node, banks.wanted, banks.of))
        use_squaring_routine(code, banks.of)
        if allocation := _assign_slots(code, pressure.copies, banks.of, machine, extra):
            return allocation
    return None


def _with_moves(
    node: Node, wanted: dict[Node, tuple[int, ...]], bank: dict[Source, int]
) -> list[Node]:
    if not isinstance(node, Step | Squarings) or not node.result:
        return [node]
    operands = [node.result, *(node.sources if isinstance(node, Step) else [node.source])]
    before, after = list[Node](), list[Node]()
    for index, (operand, its_bank) in enumerate(zip(operands, wanted[node], strict=True)):
        if isinstance(operand, Register) and bank[operand] != its_bank:
            operands[index] = moved = Register(operand.name, operand.span)
            bank[moved] = its_bank
            if index:
                before.append(Copy(moved, operand, node.span))
            else:
                after.append(Copy(operand, moved, node.span))
    result, *sources = operands
    changes = {"sources": tuple(sources)} if isinstance(node, Step) else {"source": sources[0]}
    return [*before, replace(node, result=result, **changes), *after]


def use_squaring_routine(code: Code, bank: dict[Source, int]) -> None:
    """Bind every run of squarings to the two registers between which the subroutine alternates.

    The subroutine ends in bank A. A run's first squaring moves its value in, and its last moves
    it out if it belongs in bank B, so neither needs a copy.
    """
    pair = [Register(None, code.main.span) for _ in range(2)]
    bank |= {pair[0]: 0, pair[1]: 1}

    def bound(node: Node) -> list[Node]:
        if not isinstance(node, Squarings):
            return [node]
        start, span = bank.get(node.source, 0), node.span
        ends_in_b = (start + node.count) % 2
        first, end = pair[1 - start], pair[0]
        return [
            Step(Opcode.MUL, first, (node.source, node.source), span),
            Squarings(end, first, node.count - 1 - ends_in_b, span, spare=pair[1]),
            Step(Opcode.MUL, node.result, (end, end), span)
            if ends_in_b
            else Copy(node.result, end, span),
        ]

    code.transform(bound)


def _assign_slots(
    code: Code,
    first_copies: list[Copy],
    bank: dict[Source, int],
    machine: Machine,
    extra: Sequence[Source],
) -> Allocation | None:
    liveness = Liveness(code)
    groups = Groups(liveness)
    copies = [*first_copies, *(node for node, _ in code.weighted() if isinstance(node, Copy))]
    groups.merge_along(copies, lambda a, b: bank[a] == bank[b])
    numbers = machine.target.general_slots
    slots: dict[Source, Slot] = {}
    for leader in dict.fromkeys(groups.leader.values()):
        taken = {slots[other] for other in groups.conflicts[leader] if other in slots}
        free = (slot for number in numbers if (slot := Slot(bank[leader], number)) not in taken)
        if (slot := next(free, None)) is None:
            return None
        slots[leader] = slot
    slots = {register: slots[leader] for register, leader in groups.leader.items()}
    pool = _Pool(
        [[s for n in numbers if (s := Slot(b, n)) not in set(slots.values())] for b in (0, 1)]
    )
    try:
        zeros = pool.constant(0, [0]), pool.constant(0, [1])
        slots |= _place_constants(code, bank, pool, machine)
        places = {
            e: pool.constant(e.value, [0, 1]) if isinstance(e, Constant) else pool.take([0, 1])
            for e in extra
        }
    except _Full:
        return None
    return Allocation(code, slots, zeros, places)


class _Full(Exception):
    pass


class _Pool:
    """The slots that no register uses. Constants fill each bank from the top."""

    def __init__(self, free: list[list[Slot]]) -> None:
        self._free = free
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


def _place_constants(
    code: Code, bank: dict[Source, int], pool: _Pool, machine: Machine
) -> dict[Source, Slot]:
    """Reads that the bank rule pins go first; the others reuse those copies where they can."""
    options: dict[Constant, list[int]] = {constant: [0, 1] for constant in constants_read(code)}
    for node, _ in code.weighted():
        if isinstance(node, Step) and node.result:
            constants = [source for source in node.sources if isinstance(source, Constant)]
            operands = (node.result, *node.sources)
            flipped = tuple(bank[x] ^ isinstance(x, Constant) for x in operands)
            if len(constants) > 1 or not machine.permits(node.opcode, flipped):
                options |= {constant: [bank[constant]] for constant in constants}
    pinned_first = sorted(options, key=lambda constant: len(options[constant]))
    return {constant: pool.constant(constant.value, options[constant]) for constant in pinned_first}
