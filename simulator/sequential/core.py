"""A sequential core, which fetches its words one after another and follows their jumps.

It interprets single instructions at first, and compiles each basic block that turns out to be hot.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ...isa import Entry, Image, Location, SequentialTarget
from ...isa.refusals import Fault
from ...isa.sequential.instructions import Instruction
from ...isa.sequential.meaning import SENT, TAKEN, Control
from ..fetching import Fetcher, still_running
from ..tracing import Executed, Listener
from . import survey
from .blocks import Cells, compile_block
from .datapath import SequentialDatapath
from .sequencer import Sequencer

_HOT = 8
"""The number of visits after which generating code for an address is likely to pay."""


class _Executable(NamedTuple):
    """An instruction or a basic block, ready to run.

    `address` and the fields after it describe the last instruction.
    """

    run: Callable[[Cells], int] | None
    """Does the work, and returns whether `control` takes effect. A plain jump has no work."""
    cycles: int
    address: int
    control: Control | None
    destination: int | None
    taken_cycles: int
    """The further cycles if `control` takes effect."""


class SequentialCore(SequentialDatapath, Sequencer):
    """A datapath that is steered by the jumps and calls of its own program."""

    def __init__(self, image: Image[SequentialTarget]) -> None:
        Sequencer.__init__(self, image, image.entries[0])
        SequentialDatapath.__init__(self, image)
        self._rom = Fetcher[Instruction](image)
        self._surveyed: dict[Entry, int | None] = {}

    def constant_cycles(self, entry: Entry) -> int | None:
        if entry not in self._surveyed:
            self._surveyed[entry] = survey.constant_cycles(self._image, entry)
        return self._surveyed[entry]

    def certain_error(self, entry: Entry) -> None:
        return None

    def clobbered(self, entry: Entry) -> list[Location]:
        return survey.clobbered(self._image, entry)

    def _begin(self, entry: Entry) -> None:
        self.begin(entry)

    def _execute(self, max_cycles: int) -> None:
        self._run_blocks(max_cycles)
        while not self.stopped:
            self._take_step(max_cycles)

    def _run_blocks(self, limit: int) -> None:
        """Runs until the program stops, or until the next block might reach the cycle `limit`."""
        # With functional units, an instruction's time depends on the instructions before it, so a
        # block has no fixed cycles.
        if self.has_units:
            return
        cells = self._cells
        while not self.stopped:
            block = self._hot.get(self.pc) or self._visit(self.pc)
            if self._cycles + (block or self._single(self.pc)).cycles >= limit:
                return
            if block is None:
                self._take_step(None)
                continue
            run, cycles, address, control, destination, taken_cycles = block
            try:
                is_taken = run(cells) if run else True
            except Fault:  # the block has stored nothing, so single steps can find the cause
                del self._hot[self.pc]
                self._visits[self.pc] = 0
                self._take_step(None)
                continue
            self._address = address
            if is_taken:
                self._cycles += cycles + taken_cycles
                self.proceed(address, control, destination)
            else:
                self._cycles += cycles
                self.proceed(address, None, None)

    def _take_step(self, max_cycles: int | None) -> None:
        """Runs one instruction."""
        run, cycles, address, control, destination, taken_cycles = self._single(self.pc)
        self._address = address
        if self.has_units:
            action, cycles = self.issue(self._rom.fetch(address), cycles)
            if run:
                run = partial(self._carry_out, action, self._alu.unit(action))
        self._cycles += cycles
        if max_cycles is not None and self._cycles > max_cycles:
            raise still_running(max_cycles)
        is_taken = run(self._cells) if run else True
        if is_taken:
            self._cycles += taken_cycles
            self.let_pass(taken_cycles)
        self.proceed(address, control if is_taken else None, destination)

    def _trace(self, max_cycles: int, listener: Listener) -> None:
        while not self.stopped:
            began, address = self._cycles, self.pc
            self._take_step(max_cycles)
            instruction = self._rom.fetch(address)
            effect = {str(cell): self.held(cell) for cell in instruction.written}
            if SENT in instruction.opcode.meaning.results:
                effect["sent"] = self._outgoing[-1]
            listener(Executed(began, address, effect))

    def _visit(self, address: int) -> _Executable | None:
        """Counts a visit to an address. Returns its basic block if that has just become hot."""
        self._visits[address] += 1
        if self._visits[address] != _HOT:
            return None
        block = compile_block(self._rom, address, self._alu, self._index)
        if block is None:
            return None
        last = self._single(block.last)
        is_plain_jump = block.last == address and last.run is None
        run = None if is_plain_jump else block.run
        self._hot[address] = last._replace(run=run, cycles=block.cycles)
        return self._hot[address]

    def _single(self, address: int) -> _Executable:
        """The one instruction at an address."""
        if address not in self._singles:
            instruction = self._fetch(address)
            opcode = instruction.opcode
            run = partial(self._carry_out, instruction, self._alu.unit(instruction))
            only_steers = opcode.exact.results.keys() == {TAKEN} and not opcode.exact.is_conditional
            self._singles[address] = _Executable(
                None if only_steers else run,
                self._alu.cycles(instruction),
                address,
                opcode.control,
                self._image.target.destination(instruction, address),
                opcode.taken_cycles,
            )
        return self._singles[address]

    def _fetch(self, address: int) -> Instruction:
        """Fetches an instruction. An illegal word takes the target's `illegal` cycles first."""
        if self._rom.is_code(address):  # otherwise blame the instruction that led here
            self._address = address
            illegal_cycles = self._image.target.cycles.get("illegal")
            if isinstance(illegal_cycles, int) and not self._rom.peek(address):
                self._cycles += illegal_cycles
        return self._rom.fetch(address)

    def _reconfigure(self) -> None:
        """Sets up the ALU anew, and drops all code that was made for the old one."""
        super()._reconfigure()
        self._hot: dict[int, _Executable] = {}
        self._singles: dict[int, _Executable] = {}
        self._visits: Counter[int] = Counter()
