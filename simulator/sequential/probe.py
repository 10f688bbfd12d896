"""The probe of a sequential core.

A fault or leakage campaign spends most of its time multiplying, so the probe's ALU works on GMP's
integers. The probe still gives out plain `int`s.
"""

from collections import deque
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from gmpy2 import mpz  # pyright: ignore[reportAttributeAccessIssue]

from ...isa import Entry, Image, Location, Port, SequentialTarget
from ...isa.sequential.alu import Alu
from ...isa.sequential.expressions import Expression, WordOperator, variables_in
from ...isa.sequential.instructions import Instruction
from ...isa.sequential.meaning import RECEIVED, TAKEN
from ...isa.sequential.memory import preloaded_slots
from ...isa.sequential.pipeline import PipelineState, actions_of
from ...isa.sequential.target import slot_at
from ..probing import Access, Checkpoint, Probe, ProbedStep, Storage, powered_up
from .core import SequentialCore
from .places import cell_at_place, place_of_cell

_INPUT = Storage("input")
"""The next element of the host's stream."""


class _Footprint(NamedTuple):
    """The places that an instruction uses, as `ProbedStep` has them but without values."""

    reads: list[Storage]
    writes: list[Storage]
    bit_of: Storage | None
    steered_by: Storage | None


class _Control(NamedTuple):
    """A probe's state, apart from its entry and its cells."""

    pc: int
    stack: tuple[int, ...]
    stopped: bool
    cycles: int
    alu_setup: list[int | None]
    """The values of the ALU's own slots, such as the modulus."""
    timing: PipelineState
    incoming: tuple[int, ...]
    outgoing: tuple[int, ...]


class SequentialProbe(SequentialCore, Probe):
    def __init__(self, image: Image[SequentialTarget]) -> None:
        given, target = preloaded_slots(image), image.target
        self.presets = frozenset(map(place_of_cell, given))
        self.settings = [place_of_cell(slot) for slot in given if slot.number in target.alu_numbers]
        super().__init__(powered_up(image))
        self._footprint = cache(self._footprint)
        self.load_job(Entry("", 0), {})

    def load_job(self, entry: Entry, inputs: Mapping[str, int]) -> None:
        self._load(entry, inputs)
        self._entry = entry
        for name in self._image.target.registers:
            self.store(name, 0)

    @property
    def has_ended(self) -> bool:
        return self.stopped

    @property
    def point(self) -> tuple[int, object]:
        return self.pc, self.stack

    @property
    def control(self) -> _Control:
        return _Control(
            self.pc,
            self.stack,
            self.stopped,
            self._cycles,
            self._alu_setup,
            self.timing,
            tuple(self._incoming),
            tuple(self._outgoing),
        )

    def checkpoint(self) -> Checkpoint:
        return self.control, self._entry, self._cells[:]

    def restore(self, checkpoint: Checkpoint) -> None:
        control, self._entry, self._cells[:] = checkpoint
        self.begin(self._entry)
        self.pc, self.stack, self.stopped = control.pc, control.stack, control.stopped
        self._cycles, self.timing = control.cycles, control.timing
        self._incoming, self._outgoing = deque(control.incoming), deque(control.outgoing)
        if control.alu_setup != self._alu_setup:
            self._reconfigure()

    def run_until(self, cycle: int) -> None:
        if self._cycles < cycle:
            self._run_blocks(cycle)
        while not self.stopped and self._cycles < cycle:
            self._take_step(None)

    def step(self) -> ProbedStep:
        cycle, address = self._cycles, self.pc
        sources, results, bit_of, steered_by = self._footprint(self._next_action())
        reads: list[Access] = []
        for place in sources:
            if place == _INPUT:
                place = Storage(_INPUT.memory, len(self._incoming))  # numbered as in `place_of`
            reads.append((place, self.inspect(place)))
        self._take_step(None)
        writes = [(place, self.inspect(place)) for place in results]
        return ProbedStep(cycle, address, reads, writes, (), bit_of, steered_by)

    def skip(self) -> None:
        cycles = self._single(self.pc).cycles
        self._cycles += cycles
        self.let_pass(cycles)
        self.proceed(self.pc, None, None)

    def missteer(self, step: ProbedStep) -> None:
        """Sends the next instruction the other way.

        A branch has its outcome inverted directly. It may test a whole slot, and then flipping bit
        0 of the slot need not change the outcome.
        """
        run, cycles, address, control, destination, taken_cycles = self._single(self.pc)
        if control is None:
            super().missteer(step)
            return
        assert run
        is_taken = not run(self._cells)
        if is_taken:
            cycles += taken_cycles
        self._cycles += cycles
        self.let_pass(cycles)
        self.proceed(address, control if is_taken else None, destination)

    def inspect(self, place: Storage) -> int:
        if place.memory == _INPUT.memory:
            return next(iter(self._incoming), 0)
        return self.held(cell_at_place(place)) or 0

    def alter(self, place: Storage, value: int) -> None:
        self.store(cell_at_place(place), value)

    def width(self, place: Storage) -> int:
        target = self._image.target
        return target.slot_bits if place.number is not None else target.register_bits[place.memory]

    def place_at(self, location: Location) -> Storage:
        return place_of_cell(slot_at(location))

    def place_of(self, port: Port) -> Storage:
        """The place of a port. The elements of the input stream are numbered down to 1."""
        if port.location:
            return self.place_at(port.location)
        stream = [each for each in self._entry.inputs if not each.location]
        return Storage(_INPUT.memory, len(stream) - stream.index(port))

    def _outputs(self) -> dict[str, int]:
        sent = self._outgoing.copy()  # collecting empties the stream
        outputs = self._collect(self._entry).outputs
        self._outgoing = sent
        return {name: int(value) for name, value in outputs.items()}

    def _reconfigure(self) -> None:
        super()._reconfigure()
        target = self._image.target
        self._alu = Alu(target, self._image.field, self.held, mpz)
        own = (slot for slot in target.memory_slots if slot.number in target.alu_numbers)
        self._alu_setup = [self._cells[self._index[slot]] for slot in own]

    def _next_action(self) -> Instruction:
        """The next instruction, in the form in which it will act on the units."""
        instruction = self._rom.fetch(self.pc)
        if not self.has_units:
            return instruction
        issue = self._pipeline.issue(self.timing, [instruction.opcode], 1)
        return actions_of([instruction], issue)[0]

    def _footprint(self, instruction: Instruction) -> _Footprint:
        meaning = instruction.opcode.meaning
        reads = list(map(place_of_cell, instruction.read))
        if RECEIVED in meaning.reads:
            reads.append(_INPUT)
        bit_of = steered_by = None
        for name, result in meaning.results.items():
            if name == TAKEN:
                steered_by = _first_place(instruction, result)
            elif result.operator is WordOperator.BIT:
                bit_of = _first_place(instruction, result.operands[0])
            elif result.operator is WordOperator.SELECT and _is_lowest_bit(result.operands[0]):
                steered_by = _first_place(instruction, result.operands[0])
        return _Footprint(reads, list(map(place_of_cell, instruction.written)), bit_of, steered_by)


def _first_place(instruction: Instruction, expression: Expression) -> Storage | None:
    """The first of an expression's variables that is a cell which the instruction reads."""
    cells = (instruction.operand(each.detail) for each in variables_in([expression]))
    return next((place_of_cell(cell) for cell in cells if cell in instruction.read), None)


def _is_lowest_bit(condition: Expression) -> bool:
    """Whether a condition looks like the test of a flag: one variable, and no constant above 2.

    Flipping bit 0 of a place that holds 0 or 1 is taken to invert such a condition.
    """
    if condition.operator is WordOperator.NOT:
        return _is_lowest_bit(condition.operands[0])
    constants = [part.low for part in condition.operands if part.operator is WordOperator.CONSTANT]
    return len(variables_in([condition])) == 1 and all(value <= 2 for value in constants)
