"""The loops in which the controllers wait for a product: with small digits, most of a run."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ....isa.picoblaze.instructions import Keyword, OperandField, PicoblazeForm
from ..machine import Cell, SymbolicState, items_of

if TYPE_CHECKING:
    from .machine import ControllersState, CoprocessorMachine

_SUBTRACT = PicoblazeForm("SUB", None, (OperandField.X, OperandField.BYTE))
_REPEAT = PicoblazeForm("JUMP", Keyword.NZ, (OperandField.ADDRESS,))


class _Countdown(NamedTuple):
    """`head: SUB counter, 01` and `JUMP NZ, head`."""

    head: int
    counter: int


class _Delay(NamedTuple):
    end: SymbolicState
    opcodes: list[Hashable]
    addresses: list[Hashable]


class Delays:
    """It runs each stretch once for the values of its counters, and from then on repeats that."""

    def __init__(self, machine: CoprocessorMachine) -> None:
        self._machine = machine
        self._countdown = cache(self._countdown)
        self._rehearsed = cache(self._rehearsed)

    def skip(self) -> bool:
        """Goes on for as long as all controllers count down, and says whether they did."""
        state, known = self._machine.state, list[tuple[Cell, int]]()
        for number, (pc, _, bank) in enumerate(state.control.sequences):
            countdown = self._countdown(number, pc)
            # From the jump, since that is where the explorer expects a loop to be left.
            if not countdown or (number == 0 and pc == countdown.head):
                return False
            for cell in ((number, bank, countdown.counter), (number, "Z")):
                if not isinstance(value := state.cells.get(cell), int):
                    return False
                known.append((cell, value))
        end, opcodes, addresses = self._rehearsed(state.control, tuple(known))
        state.cells |= end.cells
        state.control, state.cycles = end.control, state.cycles + end.cycles
        state.last_address = self._machine.address = end.last_address
        for opcode, address in zip(opcodes, addresses, strict=True):
            state.opcodes, state.addresses = (state.opcodes, opcode), (state.addresses, address)
        self._machine.skipped_steps += len(opcodes) // len(end.control.sequences)
        return True

    def _rehearsed(self, control: ControllersState, known: tuple[tuple[Cell, int], ...]) -> _Delay:
        """Such loops read nothing but what is `known`."""
        machine, loops = self._machine, self._countdowns(control)
        actual, machine.state = machine.state, (state := SymbolicState(control, dict(known)))
        try:
            while self._countdowns(state.control) == loops:
                machine.take_turns()
        finally:
            machine.state = actual
        return _Delay(state, items_of(state.opcodes), items_of(state.addresses))

    def _countdowns(self, control: ControllersState) -> list[_Countdown | None]:
        return [self._countdown(number, each.pc) for number, each in enumerate(control.sequences)]

    def _countdown(self, controller: int, address: int) -> _Countdown | None:
        """The one that the address is part of."""
        for head in (address, address - 1):
            first, second = (self._machine.instruction(controller, head + n) for n in (0, 1))
            counts = first and first.form == _SUBTRACT and first.operands[1] == 1
            if first and counts and second == (_REPEAT, (head,)):
                return _Countdown(head, first.operands[0])
        return None
