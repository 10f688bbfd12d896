"""One controller's state and stack, and the generated code that works on them."""

from collections.abc import Callable, Sequence
from typing import Any

from ...isa import Entry, Memory
from ...isa.picoblaze.instructions import REGISTERS, PicoblazeInstruction
from ...isa.picoblaze.target import CLOCKS, PicoblazeTarget
from ...isa.refusals import Fault
from ..result import ControllerState
from ..tracing import Executed
from .blocks import CARRY, ZERO, PicoblazeBlockWriter

Block = tuple[Callable[[int], int], int]
"""A generated function, and its cycles. Plain tuples are the quickest to take apart."""
_Frame = tuple[int, Sequence[int], int]
"""An address, and for KCPSM6 the flags and the bank."""
_SINGLE_STEP: Block = int, 1 << 62
"""Too long for any limit."""


class FaultAt(Fault):
    def __init__(self, address: int, message: str) -> None:
        super().__init__(message)
        self.address = address


class _Blocks(dict[int, Block]):
    def __init__(self, make: Callable[[int], Block]) -> None:
        self._make = make

    def __missing__(self, address: int) -> Block:
        return self.setdefault(address, self._make(address))


class Controller:
    """Whoever runs it sets `read`, `write` and `write_constant`, as a `Peripheral` has them."""

    read: Callable[[int, int], int]
    write: Callable[[int, int, int], None]
    write_constant: Callable[[int, int, int], None]

    def __init__(self, target: PicoblazeTarget, program: Memory) -> None:
        self.pc = 0
        self.interrupts_enabled = False
        self._target = target
        self._words = program.words
        self._last = (1 << target.address_bits) - 1
        self._levels = target.return_levels
        self.state, self._other_bank = [0] * (CARRY + 1), [0] * REGISTERS
        self.scratchpad = [0] * target.controller.scratchpad
        self._stack: list[_Frame] = []
        self._saved_flags: Sequence[int] = (0, 0)
        self._bank = 0
        self._was_called = False
        self._scope = {"core": self, "state": self.state, "other_bank": self._other_bank}
        self._scope["scratchpad"] = self.scratchpad
        self.steps = self.blocks(1, lambda _: False)

    def power_up(self) -> None:
        for part in (self.state, self._other_bank, self.scratchpad):
            part[:] = [0] * len(part)

    def reset(self, entry: Entry) -> None:
        """The registers and the scratchpad keep their values."""
        self.pc = self.select_bank(0, entry.address)
        self.state[ZERO:], self.interrupts_enabled = (0, 0), False
        self._stack = [(self._last, (0, 0), 0)] * entry.returns
        self._was_called = entry.returns

    @property
    def has_returned(self) -> bool:
        """From an entry that is a subroutine."""
        return self._was_called and not self._stack

    def blocks(
        self, most: int, needs_step: Callable[[PicoblazeInstruction], bool]
    ) -> dict[int, Block]:
        """Code for each address: up to `most` instructions, and none that needs a single step."""

        def make(address: int) -> Block:
            writer = PicoblazeBlockWriter(self._target, address)
            while not writer.is_closed and writer.cycles < most * CLOCKS:
                instruction = self.instruction(writer.address)
                if writer.cycles and (not instruction or needs_step(instruction)):
                    break
                if not instruction:
                    word = self._words[address % len(self._words)]
                    raise FaultAt(address, f"illegal word {word:05X}: it spells no instruction")
                if needs_step(instruction):
                    return _SINGLE_STEP
                writer.add(instruction)
            return writer.function(self._scope), writer.cycles

        return _Blocks(make)

    def instruction(self, address: int) -> PicoblazeInstruction | None:
        return self._target.decode(self._words[address % len(self._words)])

    def pass_over(self) -> None:
        self.pc = self.pc + 1 & self._last

    def take_interrupt(self) -> None:
        """Its slot takes the place of the instruction at the program counter."""
        self._saved_flags, self.interrupts_enabled = self.state[ZERO:], False
        address = self.pc
        self.pc = self.call(address, self._target.controller.interrupt_vector)
        abandoned = self.instruction(address)
        if not abandoned:
            return
        # Xilinx's cores let a part of the abandoned instruction through, after saving their state.
        if not self._target.is_kcpsm6:
            PicoblazeBlockWriter(self._target, address).flags_function(abandoned, self._scope)(0)
        elif abandoned.form.mnemonic == "REGBANK":
            self.steps[address][0](0)

    def call(self, address: int, target: int) -> int:
        if len(self._stack) == self._levels:
            problem = f"stack overflow: the controller has {self._levels} levels"
            raise FaultAt(address, problem + ", and would reset" * self._target.is_kcpsm6)
        self._stack.append((address, self.state[ZERO:], self._bank))
        return target

    def resume(self, address: int) -> int:
        return self._pop(address)[0] + 1 & self._last

    def leave_interrupt(self, address: int, enables: bool) -> int:
        (abandoned, flags, bank), self.interrupts_enabled = self._pop(address), enables
        self.state[ZERO:] = flags if self._target.is_kcpsm6 else self._saved_flags
        return self.select_bank(bank, abandoned)

    def select_bank(self, bank: int, following: int) -> int:
        if bank != self._bank:
            state, other = self.state, self._other_bank
            self._bank, state[:REGISTERS], other[:] = bank, other[:], state[:REGISTERS]
        return following

    def _pop(self, address: int) -> _Frame:
        if not self._stack:
            problem = "stack underflow: there is no call to return from"
            raise FaultAt(
                address, problem + "; the controller would reset" * self._target.is_kcpsm6
            )
        return self._stack.pop()

    def snapshot(self) -> ControllerState:
        banks = [bytes(self.state[:REGISTERS]), bytes(self._other_bank)][:: -1 if self._bank else 1]
        return ControllerState(
            address=self.pc,
            banks=tuple(banks[: 1 + self._target.is_kcpsm6]),
            bank=self._bank,
            zero=bool(self.state[ZERO]),
            carry=bool(self.state[CARRY]),
            interrupts_enabled=self.interrupts_enabled,
            scratchpad=bytes(self.scratchpad),
        )

    def step_event(self, cycle: int, address: int) -> Executed:
        registers = int.from_bytes(bytes(self.state[:REGISTERS]), "little")
        values = {"sF..s0": registers, "Z": self.state[ZERO], "C": self.state[CARRY]}
        return Executed(cycle, address, values)

    @property
    def calls(self) -> tuple[int, ...]:
        return tuple(address for address, _, _ in self._stack)

    @property
    def contents(self) -> tuple[Any, ...]:
        """A copy of all that it holds."""
        lists = self.state[:], self._other_bank[:], self.scratchpad[:], self._stack[:]
        modes = self._bank, self.interrupts_enabled, self._was_called
        return self.pc, self._saved_flags, modes, lists

    @contents.setter
    def contents(self, saved: tuple[Any, ...]) -> None:
        self.pc, self._saved_flags, modes, lists = saved
        self._bank, self.interrupts_enabled, self._was_called = modes
        self.state[:], self._other_bank[:], self.scratchpad[:], self._stack[:] = lists

    @property
    def future(self) -> object:
        """Equal for two controllers that will do the same from now on."""
        stack = [(address, *flags, bank) for address, flags, bank in self._stack]
        return self.snapshot(), *stack, *self._saved_flags
