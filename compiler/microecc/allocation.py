"""Chooses banks, adds the copies that the bank rule forces, and then has slots assigned."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from .code import Code, Copy, Node, Register, Source, Squarings, Step
from .machine import Machine
from .pressure import Pressure
from .slots import Allocation, assign_slots
from .squarings import use_squaring_routine

_MARGINS = range(4)
"""The forced copies need slots too, so each retry leaves the solver one fewer in each bank."""


def slots_short(code: Code, pressure: Pressure, machine: Machine) -> int:
    """At least this many slots are missing; zero or less if the code may fit."""
    needed = len(pressure.peak[0]) + len(pressure.constants) + code.is_padded + 2 * code.wipes
    return needed - sum(_rooms(machine))


def allocate(original: Code, pressure: Pressure, machine: Machine) -> Allocation | None:
    from .banks import choose_banks  # the solver is slow to import

    prices = {
        node: price
        for node, price in pressure.prices.items()
        if not _is_copied_anyway(node, pressure)
    }
    registers, rooms = list(pressure.groups.leader), _rooms(machine)
    always_fits = min(rooms) - _MARGINS[-1] - len(pressure.constants)
    busy = dict.fromkeys(crowd for crowd, _ in pressure.crowds if len(crowd) > always_fits)
    crowds = [pressure.distinct(crowd) for crowd in busy]
    for margin in _MARGINS:
        banks = choose_banks(machine, prices, registers, crowds, [room - margin for room in rooms])
        if banks is None:
            return None
        code = original.clone()
        code.transform(partial(_with_moves, wanted=banks.wanted, bank=banks.of))
        use_squaring_routine(code, banks.of)
        if allocation := assign_slots(code, pressure.copies, banks.of, machine):
            return allocation
    return None


def _rooms(machine: Machine) -> list[int]:
    """In each bank, besides the zero that copies and padding read."""
    return [len(slots) - 1 for slots in machine.slots]


def _is_copied_anyway(node: Node, pressure: Pressure) -> bool:
    if not isinstance(node, Copy) or not isinstance(node.source, Register):
        return False
    return not pressure.removes(node)


def _with_moves(
    node: Node, wanted: dict[Node, tuple[int, ...]], bank: dict[Source, int]
) -> Sequence[Node]:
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
