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
    """A `Core` whose inputs and outputs are ports. A run ends at a jump to itself."""

    def __init__(self, image: Image[PicoblazeTarget]) -> None:
        super().__init__(image.target, image.program)
        self.peripheral: Peripheral | None = None
        self._origins = image.origins
        self._cycle = 0
        # Only a single step checks for an interrupt. So a block leaves out every instruction that
        # may enable interrupts. While they are enabled, it also leaves out every use of a port,
        # since the peripheral may answer by raising one.
        self._blocks_if_disabled = self.blocks(_LONGEST_BLOCK, _enables)
        self._blocks_if_enabled = self.blocks(
            _LONGEST_BLOCK, lambda i: _enables(i) or _uses_port(i)
        )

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
            if isinstance(fault, FaultAt):
                self.pc = fault.address
            origin = self._origins.get(self.pc % len(self._words))
            return Result("error", {}, self._cycle, str(fault), self.pc, origin, self.snapshot())
        return Result("ok", ports.outputs, self._cycle, controller=self.snapshot())

    def peek(self, location: Location) -> None:
        """Gives None, since a PicoBlaze has no data memory that a host can read."""

    def constant_cycles(self, entry: Entry) -> None:
        """Gives None, since the cycles depend on what is attached."""

    def certain_error(self, entry: Entry) -> None:
        return None

    def clobbered(self, entry: Entry) -> list[Location]:
        return []

    def _execute(self, peripheral: Peripheral, max_cycles: int, listener: Listener | None) -> None:
        """Runs until the program jumps to itself, and no interrupt is to come."""
        while True:
            if not listener:
                self._run_blocks(peripheral, max_cycles)
            cycle, address = self._cycle, self.pc % len(self._words)
            saw_interrupt = False
            if self.pc >= 0:
                saw_interrupt = self._step(peripheral, max_cycles)
            if listener:
                listener(self.step_event(cycle, address))
            is_spinning = self.pc < 0
            if is_spinning:
                self.pc = ~self.pc

            if saw_interrupt and self.interrupts_enabled:
                self._cycle += CLOCKS
                self.take_interrupt()
                peripheral.acknowledge(self._cycle - 1)
            elif is_spinning:
                raised = peripheral.interrupt_at if self.interrupts_enabled else None
                if raised is None:
                    return
                if not listener:  # nothing happens until the interrupt, so the clock may leap
                    self._cycle = max(self._cycle, min(raised, max_cycles) // CLOCKS * CLOCKS)

    def _step(self, peripheral: Peripheral, max_cycles: int) -> bool:
        """Runs one instruction. Returns whether the interrupt line was high in its first clock."""
        start, raised = self._cycle, peripheral.interrupt_at
        if start + CLOCKS > max_cycles:
            raise still_running(max_cycles)
        self._cycle += CLOCKS
        self.pc = self.steps[self.pc][0](start)
        return raised is not None and raised <= start

    def _run_blocks(self, peripheral: Peripheral, max_cycles: int) -> None:
        """Runs whole blocks, as long as the next cannot meet an interrupt or the limit."""
        # The limit holds for all the blocks, since none of them enables interrupts, or uses a port
        # while they are enabled.
        blocks, limit = self._blocks_if_disabled, max_cycles
        if self.interrupts_enabled:
            blocks, raised = self._blocks_if_enabled, peripheral.interrupt_at
            if raised is not None:
                limit = min(limit, raised)
        pc, cycle = self.pc, self._cycle
        try:
            while pc >= 0:
                run, cycles = blocks[pc]
                if (end := cycle + cycles) > limit:
                    return
                start, cycle = cycle, end
                pc = run(start)
        finally:
            self.pc, self._cycle = pc, cycle


def _enables(instruction: PicoblazeInstruction) -> bool:
    """Whether an instruction may enable interrupts."""
    return instruction.form.mnemonic in ("ENABLE", "RETURNI")


def _uses_port(instruction: PicoblazeInstruction) -> bool:
    return instruction.form.mnemonic in ("INPUT", "OUTPUT", "OUTPUTK")
