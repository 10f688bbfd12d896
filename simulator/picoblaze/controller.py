"""A controller's state and stack, and the generated code that works on them."""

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
"""An entry of the call stack: the call's address, and for KCPSM6 the flags and the bank."""
ControllerContents = tuple[Any, ...]
"""A copy of all that a controller holds. A plain tuple makes a probe's checkpoints quickest."""
_SINGLE_STEP: Block = (lambda cycle: 0), 1 << 62
"""The mark of an instruction that must be stepped: a block that is too long for any limit."""


class FaultAt(Fault):
    """A fault that knows its address. Within a block, the program counter does not."""

    def __init__(self, address: int, message: str) -> None:
        super().__init__(message)
        self.address = address


class _Blocks(dict[int, Block]):
    """A cache that compiles each block when it is first needed."""

    def __init__(self, make: Callable[[int], Block]) -> None:
        self._make = make

    def __missing__(self, address: int) -> Block:
        return self.setdefault(address, self._make(address))


class Controller:
    """A PicoBlaze, without what is attached to it.

    Its owner sets `read`, `write` and `write_constant`, which work as a `Peripheral`'s do. The
    generated code calls those, and `call`, `resume`, `leave_interrupt` and `select_bank`, which
    return the next address.
    """

    read: Callable[[int, int], int]
    write: Callable[[int, int, int], None]
    write_constant: Callable[[int, int, int], None]

    def __init__(self, target: PicoblazeTarget, program: Memory) -> None:
        self.pc = 0
        """The next address. Just after a jump to itself it is `~address`, which is negative."""
        self.interrupts_enabled = False
        self._target = target
        self._words = program.words
        self._address_mask = (1 << target.address_bits) - 1
        self._levels = target.return_levels
        # The generated code holds on to these three lists, so they change only in place.
        self.state = [0] * (CARRY + 1)
        """The active bank's registers, and then the flags."""
        self._other_bank = [0] * REGISTERS
        self.scratchpad = [0] * target.controller.scratchpad
        self._stack: list[_Frame] = []
        self._saved_flags: Sequence[int] = (0, 0)
        """The flags at the last interrupt. KCPSM3 keeps them apart from the stack."""
        self._bank = 0
        self._was_called = False
        self._scope = {
            "core": self,
            "state": self.state,
            "other_bank": self._other_bank,
            "scratchpad": self.scratchpad,
        }
        self.steps = self.blocks(1, lambda _: False)
        """A block of one instruction for each address."""

    def reset(self, entry: Entry) -> None:
        """Goes to an entry's first word. The registers and the scratchpad keep their values."""
        self.pc = self.select_bank(0, entry.address)
        self.state[ZERO:] = 0, 0
        self.interrupts_enabled = False
        self._stack = []
        if entry.returns:  # as if the last address had called it
            self._stack.append((self._address_mask, (0, 0), 0))
        self._was_called = entry.returns

    @property
    def has_returned(self) -> bool:
        """Whether an entry that is a subroutine has returned to the host."""
        return self._was_called and not self._stack

    def blocks(
        self, most: int, needs_step: Callable[[PicoblazeInstruction], bool]
    ) -> dict[int, Block]:
        """A table of the block at each address, in which a block is compiled on first use.

        A block has up to `most` instructions, and ends before any for which `needs_step` holds. The
        address of such an instruction gets `_SINGLE_STEP`.
        """

        def make(address: int) -> Block:
            writer = PicoblazeBlockWriter(self._target, address)
            while not writer.is_closed and writer.cycles < most * CLOCKS:
                instruction = self.instruction(writer.address)
                if instruction and not needs_step(instruction):
                    writer.add(instruction)
                elif writer.cycles:
                    break
                elif instruction:
                    return _SINGLE_STEP
                else:
                    word = self._words[address % len(self._words)]
                    raise FaultAt(address, f"illegal word {word:05X}: it spells no instruction")
            return writer.function(self._scope), writer.cycles

        return _Blocks(make)

    def instruction(self, address: int) -> PicoblazeInstruction | None:
        return self._target.decode(self._words[address % len(self._words)])

    def pass_over(self) -> None:
        """Skips the next instruction."""
        self.pc = (self.pc + 1) & self._address_mask

    def take_interrupt(self) -> None:
        """Calls the interrupt vector, in the place of the instruction at the program counter."""
        self._saved_flags = self.state[ZERO:]
        self.interrupts_enabled = False
        address = self.pc
        self.pc = self.call(address, self._target.controller.interrupt_vector)
        abandoned = self.instruction(address)
        if not abandoned:
            return
        # The interrupt abandons the instruction at `address`, but on Xilinx's cores a part of it
        # still takes effect, after the state is saved. KCPSM3 sets the instruction's flags, and
        # KCPSM6 carries out a REGBANK.
        if not self._target.is_kcpsm6:
            writer = PicoblazeBlockWriter(self._target, address)
            set_flags = writer.flags_function(abandoned, self._scope)
            set_flags(0)
        elif abandoned.form.mnemonic == "REGBANK":
            switch_bank, _ = self.steps[address]
            switch_bank(0)

    def call(self, address: int, target: int) -> int:
        if len(self._stack) == self._levels:
            problem = f"stack overflow: the controller has {self._levels} levels"
            if self._target.is_kcpsm6:
                problem += ", and would reset"
            raise FaultAt(address, problem)
        self._stack.append((address, self.state[ZERO:], self._bank))
        return target

    def resume(self, address: int) -> int:
        """Returns from a call."""
        call_address, _, _ = self._pop(address)
        return (call_address + 1) & self._address_mask

    def leave_interrupt(self, address: int, enables: bool) -> int:
        abandoned, flags, bank = self._pop(address)
        self.interrupts_enabled = enables
        self.state[ZERO:] = flags if self._target.is_kcpsm6 else self._saved_flags
        return self.select_bank(bank, abandoned)

    def select_bank(self, bank: int, following: int) -> int:
        if bank != self._bank:
            state, other = self.state, self._other_bank
            state[:REGISTERS], other[:] = other[:], state[:REGISTERS]
            self._bank = bank
        return following

    def _pop(self, address: int) -> _Frame:
        if not self._stack:
            problem = "stack underflow: there is no call to return from"
            if self._target.is_kcpsm6:
                problem += "; the controller would reset"
            raise FaultAt(address, problem)
        return self._stack.pop()

    def snapshot(self) -> ControllerState:
        """The controller's state, as a job's result shows it."""
        active, other = bytes(self.state[:REGISTERS]), bytes(self._other_bank)
        if not self._target.is_kcpsm6:
            banks = (active,)
        elif self._bank == 0:
            banks = (active, other)
        else:
            banks = (other, active)
        return ControllerState(
            address=self.pc,
            banks=banks,
            bank=self._bank,
            zero=bool(self.state[ZERO]),
            carry=bool(self.state[CARRY]),
            interrupts_enabled=self.interrupts_enabled,
            scratchpad=bytes(self.scratchpad),
        )

    def step_event(self, cycle: int, address: int) -> Executed:
        """The event of the instruction that has just run. It has all registers and flags."""
        registers = int.from_bytes(bytes(self.state[:REGISTERS]), "little")
        values = {"sF..s0": registers, "Z": self.state[ZERO], "C": self.state[CARRY]}
        return Executed(cycle, address, values)

    @property
    def calls(self) -> tuple[int, ...]:
        return tuple(address for address, _, _ in self._stack)

    @property
    def contents(self) -> ControllerContents:
        return (
            self.pc,
            self.state[:],
            self._other_bank[:],
            self.scratchpad[:],
            self._stack[:],
            self._saved_flags,
            self._bank,
            self.interrupts_enabled,
            self._was_called,
        )

    @contents.setter
    def contents(self, saved: ControllerContents) -> None:
        (
            self.pc,
            self.state[:],
            self._other_bank[:],
            self.scratchpad[:],
            self._stack[:],
            self._saved_flags,
            self._bank,
            self.interrupts_enabled,
            self._was_called,
        ) = saved

    @property
    def future(self) -> object:
        """A hashable value that is equal for two controllers that will do the same from now on."""
        stack = [(address, *flags, bank) for address, flags, bank in self._stack]
        return self.snapshot(), *stack, *self._saved_flags
