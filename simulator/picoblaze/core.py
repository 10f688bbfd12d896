"""One controller: runs blocks of generated code, and keeps the stack and the interrupts."""

from collections.abc import Callable, Mapping, Sequence

from ...isa import Entry, Image, Location
from ...isa.faults import Fault
from ...isa.picoblaze.instructions import REGISTERS, Instruction
from ...isa.picoblaze.target import CLOCKS, PicoblazeTarget
from ..fetching import still_running
from ..result import ControllerState, Result
from .blocks import CARRY, ZERO, BlockWriter
from .peripheral import Peripheral
from .ports import Ports

_LONGEST_BLOCK = 64


_Block = tuple[Callable[[int], int], int]
"""A function from `BlockWriter`, and its cycles. Plain tuples are the quickest to take apart."""
_Frame = tuple[int, Sequence[int], int]
"""An address, and for KCPSM6 the flags and the bank."""
_SINGLE_STEP: _Block = int, 1 << 62
"""Too long for any limit."""


class _Blocks(dict[int, _Block]):
    def __init__(self, make: Callable[[int], _Block]) -> None:
        self._make = make

    def __missing__(self, address: int) -> _Block:
        return self.setdefault(address, self._make(address))


class _FaultAt(Fault):
    def __init__(self, address: int, message: str) -> None:
        super().__init__(message)
        self.address = address


class PicoblazeCore:
    """A run is a reset: the registers and the scratchpad keep their values."""

    def __init__(self, image: Image[PicoblazeTarget]) -> None:
        self.peripheral: Peripheral | None = None
        self.interrupts_enabled = False
        self._image = image
        self._target = target = image.target
        self._last = (1 << target.address_bits) - 1
        self._levels = target.return_levels
        self._state, self._other_bank = [0] * (CARRY + 1), [0] * REGISTERS
        self._scratchpad = [0] * target.controller.scratchpad
        self._stack: list[_Frame] = []
        self._saved_flags: Sequence[int] = (0, 0)
        self._bank = self._pc = self._cycle = 0
        self._scope = {"core": self, "state": self._state, "other_bank": self._other_bank}
        self._scope["scratchpad"] = self._scratchpad
        self._quiet_blocks = _Blocks(lambda address: self._block(address, _LONGEST_BLOCK, False))
        self._wary_blocks = _Blocks(lambda address: self._block(address, _LONGEST_BLOCK, True))
        self._steps = _Blocks(lambda address: self._block(address, 1, True))

    def run(
        self,
        entry: Entry,
        inputs: Mapping[str, int | Sequence[int]],
        max_cycles: int,
    ) -> Result:
        peripheral = self.peripheral or Peripheral()
        ports = Ports(inputs, peripheral)
        self.read, self.write, self.write_constant = ports.read, ports.write, ports.write_constant
        self._pc, self._cycle = self.select_bank(0, entry.address), 0
        self._state[ZERO:], self._stack, self.interrupts_enabled = (0, 0), [], False
        try:
            self._execute(peripheral, max_cycles)
        except Fault as fault:
            address = self._pc = fault.address if isinstance(fault, _FaultAt) else self._pc
            origin = self._image.origins.get(address % len(self._image.program.words))
            return Result("error", {}, self._cycle, str(fault), address, origin, self._snapshot())
        return Result("ok", ports.outputs, self._cycle, controller=self._snapshot())

    def constant_cycles(self, entry: Entry) -> None:
        """They depend on what is attached."""

    def certain_error(self, entry: Entry) -> None:
        return None

    def clobbered(self, entry: Entry) -> list[Location]:
        return []

    def _execute(self, peripheral: Peripheral, max_cycles: int) -> None:
        while True:
            self._run_blocks(peripheral, max_cycles)
            is_seen = self._pc >= 0 and self._step(peripheral, max_cycles)
            is_stuck, self._pc = self._pc < 0, max(self._pc, ~self._pc)
            raised = peripheral.interrupt_at if self.interrupts_enabled else None
            if is_seen and self.interrupts_enabled:
                self._interrupt(peripheral)
            elif is_stuck and raised is None:
                return
            elif is_stuck and raised is not None:
                self._cycle = max(self._cycle, min(raised, max_cycles) // CLOCKS * CLOCKS)

    def _step(self, peripheral: Peripheral, max_cycles: int) -> bool:
        """One instruction. Gives the interrupt line as it was in the first clock."""
        start, raised = self._cycle, peripheral.interrupt_at
        if start + CLOCKS > max_cycles:
            raise still_running(max_cycles)
        self._cycle += CLOCKS
        self._pc = self._steps[self._pc][0](start)
        return raised is not None and raised <= start

    def _run_blocks(self, peripheral: Peripheral, max_cycles: int) -> None:
        """For as long as no instruction in the next block can meet the interrupt or the limit."""
        pc, cycle, quiet, wary = self._pc, self._cycle, self._quiet_blocks, self._wary_blocks
        try:
            # Only a single step enables interrupts, or lets the peripheral raise one that counts.
            blocks, raised = (
                (wary, peripheral.interrupt_at) if self.interrupts_enabled else (quiet, None)
            )
            limit = max_cycles if raised is None else min(max_cycles, raised)
            while pc >= 0:
                run, cycles = blocks[pc]
                if (end := cycle + cycles) > limit:
                    return
                start, cycle = cycle, end
                pc = run(start)
        finally:
            self._pc, self._cycle = pc, cycle

    def _block(self, address: int, most: int, is_wary: bool) -> _Block:
        """Whatever may let an interrupt in is left to a single step, which looks for it."""
        writer = BlockWriter(self._target, address)
        while not writer.is_closed and writer.cycles < most * CLOCKS:
            instruction = self._instruction(writer.address)
            if writer.cycles and (not instruction or _may_admit(instruction, is_wary)):
                break
            if not instruction:
                word = self._image.program.words[address % len(self._image.program.words)]
                raise _FaultAt(address, f"illegal word {word:05X}: it spells no instruction")
            if most > 1 and _may_admit(instruction, is_wary):
                return _SINGLE_STEP
            writer.add(instruction)
        return writer.function(self._scope), writer.cycles

    def _instruction(self, address: int) -> Instruction | None:
        words = self._image.program.words
        return self._target.decode(words[address % len(words)])

    def _interrupt(self, peripheral: Peripheral) -> None:
        """Its slot takes the place of the instruction at the program counter."""
        self._saved_flags, self.interrupts_enabled = self._state[ZERO:], False
        address, self._cycle = self._pc, self._cycle + CLOCKS
        self._pc = self.call(address, self._target.controller.interrupt_vector)
        if not self._target.is_kcpsm6 and (abandoned := self._instruction(address)):
            BlockWriter(self._target, address).flags_function(abandoned, self._scope)(0)
        peripheral.acknowledge(self._cycle - 1)

    def call(self, address: int, target: int) -> int:
        if len(self._stack) == self._levels:
            problem = f"stack overflow: the controller has {self._levels} levels"
            raise _FaultAt(address, problem + ", and would reset" * self._target.is_kcpsm6)
        self._stack.append((address, self._state[ZERO:], self._bank))
        return target

    def resume(self, address: int) -> int:
        return self._pop(address)[0] + 1 & self._last

    def leave_interrupt(self, address: int, enables: bool) -> int:
        (abandoned, flags, bank), self.interrupts_enabled = self._pop(address), enables
        self._state[ZERO:] = flags if self._target.is_kcpsm6 else self._saved_flags
        return self.select_bank(bank, abandoned)

    def select_bank(self, bank: int, following: int) -> int:
        if bank != self._bank:
            state, other = self._state, self._other_bank
            self._bank, state[:REGISTERS], other[:] = bank, other[:], state[:REGISTERS]
        return following

    def _pop(self, address: int) -> _Frame:
        if not self._stack:
            problem = "stack underflow: there is no call to return from"
            raise _FaultAt(
                address, problem + "; the controller would reset" * self._target.is_kcpsm6
            )
        return self._stack.pop()

    def _snapshot(self) -> ControllerState:
        banks = [bytes(self._state[:REGISTERS]), bytes(self._other_bank)][
            :: -1 if self._bank else 1
        ]
        return ControllerState(
            address=self._pc,
            banks=tuple(banks[: 1 + self._target.is_kcpsm6]),
            bank=self._bank,
            zero=bool(self._state[ZERO]),
            carry=bool(self._state[CARRY]),
            interrupts_enabled=self.interrupts_enabled,
            scratchpad=bytes(self._scratchpad),
        )


def _may_admit(instruction: Instruction, are_enabled: bool) -> bool:
    """Whether it enables interrupts, or while they are enabled runs the peripheral's code."""
    mnemonic = instruction.form.mnemonic
    return mnemonic in ("ENABLE", "RETURNI") or (are_enabled and "PUT" in mnemonic)
