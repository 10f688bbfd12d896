"""The coprocessor on terms: its controllers take turns to send commands to the datapath."""

from collections.abc import Hashable, Iterable, Mapping
from functools import cache

from ....isa import CoprocessorTarget, Entry, Image
from ....isa.picoblaze.commands import Command, CommandOpcode
from ....isa.picoblaze.instructions import OperandField, PicoblazeForm, PicoblazeInstruction
from ....isa.picoblaze.meaning import execute
from ....isa.picoblaze.target import CLOCKS
from ....isa.refusals import Fault
from ...symbolic.prover import Prover
from ...symbolic.terms import Value
from ..machine import SymbolicState
from .controller import HOST, ControllersState, Sequencing, SymbolicController
from .datapath import EARLIER_FLAG, FLAG, CoprocessorDatapath
from .delays import Delays

_JUMP = PicoblazeForm("JUMP", None, (OperandField.ADDRESS,))


class CoprocessorMachine(CoprocessorDatapath):
    """The whole coprocessor. The explorer follows the first controller's program counter."""

    def __init__(self, image: Image[CoprocessorTarget], prover: Prover) -> None:
        super().__init__(image, prover)
        self._controllers = [
            SymbolicController(self, number) for number in range(len(self.target.programs))
        ]
        self.instruction = cache(self.instruction)
        self._parks = cache(self._parks)
        self._delays = Delays(self, self.instruction, self.take_turns)
        self._returns = False
        """Whether the entry is a routine that returns to the host."""

    def start(self, entry: Entry, inputs: Mapping[str, Value]) -> SymbolicState:
        self._returns = entry.returns
        sequence = Sequencing(entry.address, calls=(HOST,) if entry.returns else ())
        flags = [FLAG, EARLIER_FLAG, *(flag for c in self._controllers for flag in c.flags)]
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
        calls = first.calls[1:] if self._returns else first.calls  # without the host's
        return *calls, first.pc

    def successors(self, address: int) -> tuple[Iterable[int], Iterable[int]]:
        if not (instruction := self.instruction(0, address)):
            return (), ()
        (mnemonic, keyword, roles), operands = instruction
        targets = list(operands) if roles == (OperandField.ADDRESS,) else []
        following = [(address + 1) % (1 << self.target.address_bits)]
        if mnemonic.startswith("CALL"):
            return following, targets
        leaves = "JUMP" in mnemonic or "RETURN" in mnemonic
        if leaves and not keyword:  # it has no condition
            return targets, ()
        return following + targets, ()

    def step(self) -> None:
        # A command with `stop` ends the run at a time of its own, perhaps within a delay.
        if self.state.control.turn or self.state.control.stops or not self._delays.skip():
            self.take_turns()

    def take_turns(self) -> None:
        """Runs one instruction of each controller whose turn is still to come in this round."""
        self._take_turn()
        while self.state.control.turn and not self.state.has_ended:
            self._take_turn()

    def _take_turn(self) -> None:
        state = self.state
        sequences, turn, self._busy, self._stops = state.control
        if self._stops and self._busy < CLOCKS:
            state.cycles, state.has_ended = state.cycles + self._busy, True
            return
        controller, depth = self._controllers[turn], self.target.program.depth
        controller.begin(sequences[turn])
        self.address = turn * depth + controller.address % depth
        self._command = None
        if not (instruction := self.instruction(turn, controller.address)):
            raise Fault("illegal word: it spells no instruction")
        execute(instruction, controller)
        count = len(sequences)
        cycles = CLOCKS // count
        if self._returns and not turn and not controller.calls:
            if self._busy > CLOCKS:
                raise Fault("it returns to the host before the datapath is done")
            cycles, state.has_ended = CLOCKS, True
        if self._command:
            self.spend(cycles, *_observed(self._command))
        else:
            self.spend(cycles, instruction.form, controller.cell_used)
        following = Sequencing(controller.pc, controller.calls, controller.bank)
        sequences = (*sequences[:turn], following, *sequences[turn + 1 :])
        state.control = ControllersState(
            sequences, (turn + 1) % count, max(0, self._busy - cycles), self._stops
        )
        if not self._stops and self._is_parked(sequences):
            raise Fault("the program jumps to itself, but no command has had `stop`")

    def _is_parked(self, sequences: tuple[Sequencing, ...]) -> bool:
        """Whether the first and the last controller are both idle for good."""
        return self._parks(0, sequences[0].pc) and self._parks(len(sequences) - 1, sequences[-1].pc)

    def _parks(self, controller: int, address: int) -> bool:
        """Whether a controller has no program, or jumps to itself at this address."""
        memory = self.image.memories[self.target.programs[controller]]
        return not memory.written or self.instruction(controller, address) == (_JUMP, (address,))

    def instruction(self, controller: int, address: int) -> PicoblazeInstruction | None:
        words = self.image.memories[self.target.programs[controller]].words
        return self.target.decode(words[address % len(words)])


def _observed(command: Command) -> tuple[Hashable, Hashable]:
    """The opcode and the addresses that a command shows. The source of a BYTE is data."""
    source = 0 if command.opcode is CommandOpcode.BYTE else command.source
    return (command.opcode, command.tests, command.stops), (source, command.destination)
