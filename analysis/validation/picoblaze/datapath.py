"""The coprocessor's datapath on terms: its registers, its flag, and the commands that it obeys."""

from functools import cache

from ....fields import PrimeField
from ....isa import CoprocessorTarget, Image, Location
from ....isa.picoblaze.commands import ACCUMULATOR, BUSY, Command, CommandOpcode
from ....isa.picoblaze.coprocessor import DATA
from ....isa.refusals import Fault
from ...symbolic.prover import Prover
from ...symbolic.terms import Condition, Value, is_below
from ..machine import Cell, SymbolicMachine

FLAG = "the flag"
EARLIER_FLAG = "the earlier flag"
"""The cell for the flag's previous value, which an INPUT sees while a command is still running."""


class CoprocessorDatapath(SymbolicMachine):
    """The part of the machine that a controller's ports reach. A subclass adds the controllers."""

    def __init__(self, image: Image[CoprocessorTarget], prover: Prover) -> None:
        super().__init__(image, prover)
        self.target = image.target
        self._decode = cache(image.target.decode_command)
        self._busy = 0
        """The cycles from the start of this instruction until the datapath is free."""
        self._stops = False
        """Whether the latest command had `stop`."""
        self._command: Command | None = None
        """The command that this instruction has sent, if any."""

    def _initial_cells(self) -> dict[Cell, int]:
        data = self.image.memories[DATA]
        return {number: data.words[number] for number in data.written if number != ACCUMULATOR}

    def cell_at(self, location: Location) -> Cell:
        return location.address

    def name_of(self, cell: Cell) -> str:
        return f"r{cell}" if cell else "the accumulator"

    def status_byte(self) -> Value:
        """The byte that an INPUT gets: the busy bit and the flag."""
        if self._busy > 1:
            cell, busy_bit = EARLIER_FLAG, BUSY
        else:
            cell, busy_bit = FLAG, 0
        flag = self.algebra.truth(self.read(cell))
        return self.algebra.choice(flag, busy_bit + 1, busy_bit)

    def command(self, port: int, data: int) -> None:
        """Carries out the command that an OUTPUT of this byte to this port encodes."""
        if (command := self._decode(port, data)) is None:
            raise Fault(f"illegal command: port {port:02X} with data {data:02X} spells none")
        if self._busy > 1:
            raise Fault(f"busy datapath: `{command}` comes too early")
        opcode, flag = command.opcode, self.read(FLAG)
        source = command.source if opcode is CommandOpcode.BYTE else self.read(command.source)
        accumulator = self.read(ACCUMULATOR) if opcode.reads_accumulator else 0
        operands = [accumulator, source]
        if opcode is CommandOpcode.SELECT:
            operands.append(flag)
        value = self.result(self._outcome(opcode, accumulator, source, flag), *operands)

        self.write(ACCUMULATOR, value)
        self.write(command.destination, value)
        self.write(EARLIER_FLAG, flag)
        if command.tests:
            test = self._test(opcode, accumulator, source, value)
            self.write(FLAG, self.result(test, value))
        self._busy = 1 + self.target.latency(opcode)
        self._stops = command.stops
        self._command = command

    def _test(
        self, opcode: CommandOpcode, accumulator: Value, source: Value, result: Value
    ) -> Condition:
        """The flag after a command that tests."""
        algebra, size = self.algebra, self.algebra.field.size
        if opcode is CommandOpcode.SUB:
            return algebra.greater(source, accumulator)
        are_elements = is_below(accumulator, size) and is_below(source, size)
        if opcode is CommandOpcode.ADD and not are_elements:
            # A register holds an element, even if its term is an integer with wider bounds.
            return algebra.negation(algebra.equal(accumulator, source))
        return algebra.truth(result)

    def _outcome(
        self, opcode: CommandOpcode, accumulator: Value, source: Value, flag: Value
    ) -> Value:
        """The accumulator after a command."""
        algebra = self.algebra
        match opcode:
            case CommandOpcode.LOAD | CommandOpcode.BYTE:
                return source
            case CommandOpcode.ADD:
                if source == 0:
                    return accumulator
                if accumulator == 0:
                    return source
                return algebra.add(accumulator, source)
            case CommandOpcode.SQUARE:
                return algebra.multiply(source, source)
            case CommandOpcode.MUL:
                return algebra.multiply(accumulator, source)
            case CommandOpcode.SELECT:
                return algebra.choice(algebra.truth(flag), source, accumulator)
            case CommandOpcode.SUB:
                return algebra.sum([(accumulator, 1), (source, -1)], PrimeField(algebra.field.size))
            case CommandOpcode.BIT:
                index = algebra.sum([(accumulator, 1)], PrimeField(0x100))
                return algebra.bit(source, self.result(index, accumulator))
