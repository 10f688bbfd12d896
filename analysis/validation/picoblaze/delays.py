"""Speeds up the busy-wait loops in which the controllers wait for a product.

If the multiplier takes few bits per cycle, those loops are most of a run. A stretch in which all
controllers count down is run once for each set of counter values, and its effect is cached.
"""

from collections.abc import Callable, Hashable
from functools import cache
from typing import NamedTuple

from ....isa.picoblaze.instructions import (
    Keyword,
    OperandField,
    PicoblazeForm,
    PicoblazeInstruction,
)
from ..machine import Cell, SymbolicMachine, SymbolicState, items_of
from .controller import ControllersState

_SUBTRACT = PicoblazeForm("SUB", None, (OperandField.X, OperandField.BYTE))
_REPEAT = PicoblazeForm("JUMP", Keyword.NZ, (OperandField.ADDRESS,))


class _Countdown(NamedTuple):
    """A loop of two instructions: `head: SUB counter, 01` and `JUMP NZ, head`."""

    head: int
    counter: int


class _Delay(NamedTuple):
    """The effect of a stretch of countdowns: the state after it, and what an observer sees."""

    end: SymbolicState
    opcodes: list[Hashable]
    addresses: list[Hashable]


class Delays:
    """Skips a machine's countdowns, given its functions that fetch and that run instructions."""

    def __init__(
        self,
        machine: SymbolicMachine,
        instruction: Callable[[int, int], PicoblazeInstruction | None],
        take_turns: Callable[[], None],
    ) -> None:
        self._machine = machine
        self._instruction = instruction
        self._take_turns = take_turns
        self._countdown = cache(self._countdown)
        self._delay = cache(self._delay)

    def skip(self) -> bool:
        """Advances the state while all controllers are in countdowns. Says whether it advanced."""
        state = self._machine.state
        known: list[tuple[Cell, int]] = []
        for number, (pc, _, bank) in enumerate(state.control.sequences):
            countdown = self._countdown(number, pc)
            # The first controller must be at its JUMP, because the explorer expects a loop to be
            # left from that address.
            if not countdown or (number == 0 and pc == countdown.head):
                return False
            for cell in ((number, bank, countdown.counter), (number, "Z")):
                if not isinstance(value := state.cells.get(cell), int):
                    return False
                known.append((cell, value))
        end, opcodes, addresses = self._delay(state.control, tuple(known))
        state.cells |= end.cells
        state.control, state.cycles = end.control, state.cycles + end.cycles
        state.last_address = self._machine.address = end.last_address
        for opcode, address in zip(opcodes, addresses, strict=True):
            state.opcodes, state.addresses = (state.opcodes, opcode), (state.addresses, address)
        self._machine.skipped_steps += len(opcodes) // len(end.control.sequences)
        return True

    def _delay(self, control: ControllersState, known: tuple[tuple[Cell, int], ...]) -> _Delay:
        """Runs the countdowns on a state with only the `known` cells, which are all they read."""
        machine, loops = self._machine, self._countdowns(control)
        actual = machine.state
        machine.state = state = SymbolicState(control, dict(known))
        try:
            while self._countdowns(state.control) == loops:
                self._take_turns()
        finally:
            machine.state = actual
        return _Delay(state, items_of(state.opcodes), items_of(state.addresses))

    def _countdowns(self, control: ControllersState) -> list[_Countdown | None]:
        return [self._countdown(number, each.pc) for number, each in enumerate(control.sequences)]

    def _countdown(self, controller: int, address: int) -> _Countdown | None:
        """The countdown that the instruction at this address is part of, if any."""
        for head in (address, address - 1):
            first = self._instruction(controller, head)
            if not first or first.form != _SUBTRACT or first.operands[1] != 1:
                continue
            if self._instruction(controller, head + 1) == (_REPEAT, (head,)):
                return _Countdown(head, first.operands[0])
        return None
