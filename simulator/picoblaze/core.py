"""A controller alone: runs blocks of generated code, and watches for interrupts."""

from collections.abc import Mapping, Sequence

from ...isa import Entry, Image, Location
from ...isa.picoblaze.instructions import PicoblazeInstruction
from ...isa.picoblaze.target import CLOCKS, PicoblazeTarget
from ...isa.refusals import Fault
from ..fetching import still_running
from ..result import Result
from ..tracing import Listener
from .controller import Controller, FaultAt
from .peripheral import Peripheral
from .ports import Ports

_LONGEST_BLOCK = 64


class PicoblazeCore(Controller):
    def __init__(self, image: Image[PicoblazeTarget]) -> None:
        super().__init__(image.target, image.program)
        self.peripheral: Peripheral | None = None
        self._origins = image.origins
        self._cycle = 0
        # Whatever may let an interrupt in is left to a single step, which looks for it.
        self._quiet_blocks = self.blocks(_LONGEST_BLOCK, _enables)
        self._wary_blocks = self.blocks(_LONGEST_BLOCK, lambda i: _enables(i) or _uses_port(i))

    def run(
        self,
        entry: Entry,
        inputs: Mapping[str, int | Sequence[int]],
        max_cycles: int,
        listener: Listener | None = None,
    ) -> Result:
        peripheral = self.peripheral or Peripheral()
        ports = Ports(inputs, peripheral)
        self.read, self.write, self.write_constant = ports.read, ports.write, ports.write_constant
        self.reset(entry)
        self._cycle = 0
        try:
            self._execute(peripheral, max_cycles, listener)
        except Fault as fault:
            address = self.pc = fault.address if isinstance(fault, FaultAt) else self.pc
            origin = self._origins.get(address % len(self._words))
            return Result("error", {}, self._cycle, str(fault), address, origin, self.snapshot())
        return Result("ok", ports.outputs, self._cycle, controller=self.snapshot())

    def peek(self, location: Location) -> None:
        """It has no data memory."""

    def constant_cycles(self, entry: Entry) -> None:
        """They depend on what is attached."""

    def certain_error(self, entry: Entry) -> None:
        return None

    def clobbered(self, entry: Entry) -> list[Location]:
        return []

    def _execute(self, peripheral: Peripheral, max_cycles: int, listener: Listener | None) -> None:
        while True:
            if not listener:
                self._run_blocks(peripheral, max_cycles)
            began = self._cycle, self.pc % len(self._words)
            is_seen = self.pc >= 0 and self._step(peripheral, max_cycles)
            if listener:
                listener(self.step_event(*began))
            is_stuck, self.pc = self.pc < 0, max(self.pc, ~self.pc)
            raised = peripheral.interrupt_at if self.interrupts_enabled else None
            if is_seen and self.interrupts_enabled:
                self._cycle += CLOCKS
                self.take_interrupt()
                peripheral.acknowledge(self._cycle - 1)
            elif is_stuck and raised is None:
                return
            elif is_stuck and raised is not None and not listener:
                self._cycle = max(self._cycle, min(raised, max_cycles) // CLOCKS * CLOCKS)

    def _step(self, peripheral: Peripheral, max_cycles: int) -> bool:
        """One instruction. Gives the interrupt line as it was in the first clock."""
        start, raised = self._cycle, peripheral.interrupt_at
        if start + CLOCKS > max_cycles:
            raise still_running(max_cycles)
        self._cycle += CLOCKS
        self.pc = self.steps[self.pc][0](start)
        return raised is not None and raised <= start

    def _run_blocks(self, peripheral: Peripheral, max_cycles: int) -> None:
        """For as long as no instruction in the next block can meet the interrupt or the limit."""
        pc, cycle, quiet, wary = self.pc, self._cycle, self._quiet_blocks, self._wary_blocks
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
            self.pc, self._cycle = pc, cycle


def _enables(instruction: PicoblazeInstruction) -> bool:
    return instruction.form.mnemonic in ("ENABLE", "RETURNI")


def _uses_port(instruction: PicoblazeInstruction) -> bool:
    return instruction.form.mnemonic in ("INPUT", "OUTPUT", "OUTPUTK")
