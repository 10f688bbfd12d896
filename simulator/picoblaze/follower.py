"""The followers of a PicoBlaze alone, and of a coprocessor."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from ...isa import CoprocessorTarget, Image, PicoblazeTarget
from ...isa.picoblaze.commands import ACCUMULATOR
from ...isa.picoblaze.coprocessor import DATA
from ...isa.picoblaze.instructions import OperandField, PicoblazeInstruction
from ...isa.picoblaze.target import CLOCKS
from ..following import Follower
from ..tracing import STEP, Executed
from .blocks import CARRY, ZERO
from .controller import Controller
from .coprocessor import CoprocessorCore
from .core import PicoblazeCore
from .footprints import STATE_NAMES, footprint, name_suffix
from .peripheral import Peripheral


class _Changes:
    """What each instruction of one controller writes. Its places' names end in `suffix`."""

    def __init__(self, controller: Controller, target: PicoblazeTarget, suffix: str = "") -> None:
        self.controller = controller
        self._target = target
        self._names = [name + suffix for name in STATE_NAMES]
        self._cells = [f"scratchpad{suffix}[{n:02X}]" for n in range(target.controller.scratchpad)]
        self._state = controller.state[:]
        self._decoded = cache(self._decoded)
        self.widths = dict.fromkeys([*self._names, *self._cells], 8)
        self.flags = {self._names[ZERO]: 0, self._names[CARRY]: 0}
        self.widths |= dict.fromkeys(self.flags, 1)

    def of(self, address: int) -> dict[str, int | None]:
        """The writes of the instruction that has just run. A change of bank counts as writes."""
        instruction, results = self._decoded(address)
        before, state = self._state, self.controller.state[:]
        self._state = state
        writes: dict[str, int | None] = {
            name: state[n]
            for n, name in enumerate(self._names)
            if n in results or state[n] != before[n]
        }
        (mnemonic, _, roles), operands = instruction.form, instruction.operands
        if mnemonic == "OUTPUTK":
            writes[f"outk_{operands[1]:X}"] = operands[0]
        elif mnemonic in ("STORE", "OUTPUT"):
            number = state[operands[1]] if roles[1] is OperandField.POINTER else operands[1]
            if mnemonic == "OUTPUT":
                place = f"out_{number:02X}"
            else:
                place = self._cells[number % len(self._cells)]
            writes[place] = state[operands[0]]
        return writes

    def reset(self) -> None:
        """Clears the flags, as the start of a job does."""
        self._state[ZERO:] = 0, 0

    def _decoded(self, address: int) -> tuple[PicoblazeInstruction, list[int]]:
        """The instruction at an address, and the indices in `state` that it writes."""
        instruction = self.controller.instruction(address)
        assert instruction
        return instruction, footprint(self._target, instruction).writes


class PicoblazeFollower(Follower):
    _core: PicoblazeCore

    def __init__(self, image: Image[PicoblazeTarget]) -> None:
        core = PicoblazeCore(image)
        super().__init__(image, core)
        self._changes = _Changes(core, image.target)
        self._held |= dict.fromkeys(self._changes.widths, 0)
        ports = [*(f"out_{n:02X}" for n in range(0x100)), *(f"outk_{n:X}" for n in range(0x10))]
        self.widths = self._changes.widths | dict.fromkeys(ports, 8)

    def attach(self, peripheral: Peripheral | None) -> None:
        self._core.peripheral = peripheral

    def _load(self, inputs: Mapping[str, Any]) -> None:
        self._changes.reset()
        self._held |= self._changes.flags

    def _on_event(self, event: Executed) -> None:
        cycle, address = event.cycle, event.address
        self._notify(
            Executed(cycle, address, self._changes.of(address), cycle + CLOCKS, self.calls)
        )
        self.calls = self._changes.controller.calls


class CoprocessorFollower(Follower):
    """A follower in which a command's results count as those of the OUTPUT that gives it.

    `calls` are those of the first controller.
    """

    _core: CoprocessorCore

    def __init__(self, image: Image[CoprocessorTarget]) -> None:
        core = CoprocessorCore(image)
        super().__init__(image, core)
        target, data = image.target, image.memories[DATA]
        self._changes = [
            _Changes(controller, target, name_suffix(number))
            for number, controller in enumerate(core.controllers.controllers)
        ]
        own = {name: width for each in self._changes for name, width in each.widths.items()}
        registers = ["acc", *(f"r{number}" for number in range(1, target.datapath.registers))]
        self.widths = dict.fromkeys(registers, target.slot_bits) | {"flag": 1} | own
        self._held |= dict.fromkeys(own, 0) | {f"r{n}": data.words[n] for n in data.written}

    def _load(self, inputs: Mapping[str, int]) -> None:
        super()._load(inputs)
        self._held |= {"acc": None, "flag": 0}
        for changes in self._changes:
            changes.reset()
            self._held |= changes.flags

    def _on_event(self, event: Executed) -> None:
        cycle, address = event.cycle, event.address
        if event.kind != STEP:
            return
        turn, own = divmod(address, self.image.target.program.depth)
        datapath = self._core.datapath
        writes = {p: v for p, v in self._changes[turn].of(own).items() if p in self.widths}
        if datapath.strobed_at == cycle + 1:  # the instruction has given a command
            command, result = datapath.running, datapath.registers[ACCUMULATOR]
            if command.destination != ACCUMULATOR:
                writes[f"r{command.destination}"] = result
            writes["acc"] = result
            if command.tests:
                writes["flag"] = datapath.flag
            step = Executed(cycle, address, writes, datapath.free_at, self.calls, str(command))
        else:
            step = Executed(cycle, address, writes, cycle + CLOCKS, self.calls)
        self._notify(step)
        self.calls = self._changes[0].controller.calls
        if self._entry.returns:  # the host's own call is none of the program's
            self.calls = self.calls[1:]
