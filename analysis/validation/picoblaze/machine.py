"""The coprocessor on terms: its datapath, and its controllers taking turns."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from ....fields import PrimeField
from ....isa import CoprocessorTarget, Entry, Image, Location
from ....isa.picoblaze.commands import ACCUMULATOR, BUSY, Command, CommandOpcode
from ....isa.picoblaze.coprocessor import DATA
from ....isa.picoblaze.instructions import OperandField, PicoblazeForm, PicoblazeInstruction
from ....isa.picoblaze.meaning import execute
from ....isa.picoblaze.target import CLOCKS
from ....isa.refusals import Fault
from ...symbolic.prover import Prover
from ...symbolic.terms import Condition, Value, is_below
from ..machine import Cell, SymbolicMachine, SymbolicState
from .controller import HOST, Sequencing, SymbolicController
from .delays import Delays

_FLAG, _EARLIER_FLAG = "the flag", "the earlier flag"
_JUMP = PicoblazeForm("JUMP", None, (OperandField.ADDRESS,))


class ControllersState(NamedTuple):
    sequences: tuple[Sequencing, ...]
    turn: int = 0
    busy: int = 0
    """The cycles from the start of this instruction until the datapath is free."""
    stops: bool = False


class CoprocessorMachine(SymbolicMachine):
    def __init__(self, image: Image[CoprocessorTarget], prover: Prover) -> None:
        super().__init__(image, prover)
        self.target = target = image.target
        self._controllers = [
            SymbolicController(self, number) for number in range(len(target.programs))
        ]
        self.instruction = cache(self.instruction)
        self._parks = cache(self._parks)
        self._delays = Delays(self)
        self._decode = cache(target.decode_command)
        self._busy, self._stops, self._returns = 0, False, False
        self._command: Command | None = None

    def _initial_cells(self) -> dict[Cell, int]:
        data = self.image.memories[DATA]
        return {number: data.words[number] for number in data.written if number != ACCUMULATOR}

    def cell_at(self, location: Location) -> Cell:
        return location.address

    def name_of(self, cell: Cell) -> str:
        return f"r{cell}" if cell else "the accumulator"

    def start(self, entry: Entry, inputs: Mapping[str, Value]) -> SymbolicState:
        sequence, self._returns = Sequencing(entry.address, (HOST,) * entry.returns), entry.returns
        flags = [_FLAG, _EARLIER_FLAG, *(flag for c in self._controllers for flag in c.flags)]
        control = ControllersState((sequence,) * len(self._controllers))
        self.state = SymbolicState(control, {**self.constants, **dict.fromkeys(flags, 0)})
        for port in entry.inputs:
            assert port.location
            self.write(port.location.address, inputs[port.name])
        return self.state

    @property
    def has_returned(self) -> bool:
        return not self.state.control.sequences[0].calls

    def position(self, state: SymbolicState) -> tuple[int, ...]:
        first = state.control.sequences[0]
        return *first.calls[self._returns :], first.pc

    def successors(self, address: int) -> tuple[Iterable[int], Iterable[int]]:
        if not (instruction := self.instruction(0, address)):
            return (), ()
        (mnemonic, keyword, roles), operands = instruction
        targets = list(operands) if roles == (OperandField.ADDRESS,) else []
        following = [address + 1 & (1 << self.target.address_bits) - 1]
        if mnemonic.startswith("CALL"):
            return following, targets
        leaves = "JUMP" in mnemonic or "RETURN" in mnemonic
        return following * (not leaves or bool(keyword)) + targets, ()

    def step(self) -> None:
        # A command with `stop` ends the run at a time of its own, perhaps within a delay.
        if self.state.control.turn or self.state.control.stops or not self._delays.skip():
            self.take_turns()

    def take_turns(self) -> None:
        """An instruction of each controller."""
        self._take_turn()
        while self.state.control.turn and not self.state.has_ended:
            self._take_turn()

    def shown(self) -> Value:
        """What an INPUT gets."""
        is_busy = self._busy > 1
        flag = self.algebra.truth(self.read(_EARLIER_FLAG if is_busy else _FLAG))
        return self.algebra.choice(flag, BUSY * is_busy + 1, BUSY * is_busy)

    def command(self, port: int, data: int) -> None:
        if (command := self._decode(port, data)) is None:
            raise Fault(f"illegal command: port {port:02X} with data {data:02X} spells none")
        if self._busy > 1:
            raise Fault(f"busy datapath: `{command}` comes too early")
        opcode, flag = command.opcode, self.read(_FLAG)
        source = command.source if opcode is CommandOpcode.BYTE else self.read(command.source)
        accumulator = self.read(ACCUMULATOR) if opcode.reads_accumulator else 0
        value = self._outcome(opcode, accumulator, source, flag)
        value = self.result(value, accumulator, source, *[flag] * (opcode is CommandOpcode.SELECT))
        self.write(ACCUMULATOR, value)
        self.write(command.destination, value)
        self.write(_EARLIER_FLAG, flag)
        if command.tests:
            test = self._test(opcode, accumulator, source, value)
            self.write(_FLAG, self.result(test, value))
        self._busy, self._stops = 1 + self.target.latency(opcode), command.stops
        self._command = command

    def _test(
        self, opcode: CommandOpcode, accumulator: Value, source: Value, result: Value
    ) -> Condition:
        """The flag after a command that tests."""
        algebra, size = self.algebra, self.algebra.field.size
        if opcode is CommandOpcode.SUB:
            return algebra.greater(source, accumulator)
        if opcode is CommandOpcode.ADD and not (
            is_below(accumulator, size) and is_below(source, size)
        ):
            # A register holds an element, even if its term is an integer with wider bounds.
            return algebra.negation(algebra.equal(accumulator, source))
        return algebra.truth(result)

    def _outcome(
        self, opcode: CommandOpcode, accumulator: Value, source: Value, flag: Value
    ) -> Value:
        algebra = self.algebra
        match opcode:
            case CommandOpcode.LOAD | CommandOpcode.BYTE:
                return source
            case CommandOpcode.ADD:
                return (
                    algebra.add(accumulator, source)
                    if source and accumulator
                    else source or accumulator
                )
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

    def _take_turn(self) -> None:
        state = self.state
        sequences, turn, self._busy, self._stops = state.control
        if self._stops and self._busy < CLOCKS:
            state.cycles, state.has_ended = state.cycles + self._busy, True
            return
        controller, depth = self._controllers[turn], self.target.program.depth
        controller.begin(sequences[turn])
        self.address, self._command = turn * depth + controller.address % depth, None
        if not (instruction := self.instruction(turn, controller.address)):
            raise Fault("illegal word: it spells no instruction")
        execute(instruction, controller)
        opcode, addresses = instruction.form, controller.cell_used
        if command := self._command:
            opcode = command.opcode, command.tests, command.stops
            addresses = (
                command.opcode is not CommandOpcode.BYTE and command.source,
                command.destination,
            )
        cycles, count = CLOCKS // len(sequences), len(sequences)
        if self._returns and not turn and not controller.calls:
            if self._busy > CLOCKS:
                raise Fault("it returns to the host before the datapath is done")
            cycles, state.has_ended = CLOCKS, True
        self.spend(cycles, opcode, addresses)
        following = Sequencing(controller.pc, controller.calls, controller.bank)
        sequences = (*sequences[:turn], following, *sequences[turn + 1 :])
        state.control = ControllersState(
            sequences, (turn + 1) % count, max(0, self._busy - cycles), self._stops
        )
        if not self._stops and self._is_parked(sequences):
            raise Fault("the program jumps to itself, but no command has had `stop`")

    def _is_parked(self, sequences: tuple[Sequencing, ...]) -> bool:
        return self._parks(0, sequences[0].pc) and self._parks(len(sequences) - 1, sequences[-1].pc)

    def _parks(self, controller: int, address: int) -> bool:
        memory = self.image.memories[self.target.programs[controller]]
        return not memory.written or self.instruction(controller, address) == (_JUMP, (address,))

    def instruction(self, controller: int, address: int) -> PicoblazeInstruction | None:
        words = self.image.memories[self.target.programs[controller]].words
        return self.target.decode(words[address % len(words)])
