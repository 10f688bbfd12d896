"""Follows a PicoBlaze alone, or those of a coprocessor."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from ...isa import CoprocessorTarget, Image, PicoblazeTarget
from ...isa.picoblaze.coprocessor import DATA
from ...isa.picoblaze.instructions import OperandField, PicoblazeInstruction
from ...isa.picoblaze.target import CLOCKS
from ..following import Follower
from ..tracing import STEP, Executed
from .blocks import CARRY, ZERO
from .controller import Controller
from .coprocessor import CoprocessorCore
from .core import PicoblazeCore
from .footprints import STATE_NAMES, footprint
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
        """Of the instruction that has just run. A change of bank counts as writes."""
        (instruction, results), before = self._decoded(address), self._state
        self._state = state = self.controller.state[:]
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
            is_port = mnemonic == "OUTPUT"
            place = f"out_{number:02X}" if is_port else self._cells[number % len(self._cells)]
            writes[place] = state[operands[0]]
        return writes

    def reset(self) -> None:
        self._state[ZERO:] = 0, 0

    def _decoded(self, address: int) -> tuple[PicoblazeInstruction, list[int]]:
        instruction = self.controller.instruction(address)
        assert instruction
        return instruction, footprint(self._target, instruction)[1]


class PicoblazeFollower(Follower):
    _core: PicoblazeCore

    def __init__(self, image: Image[PicoblazeTarget]) -> None:
        super().__init__(image, core := PicoblazeCore(image))
        self._changes = _Changes(core, image.target)
        self._held |= dict.fromkeys(self._changes.widths, 0)
        ports = [*(f"out_{n:02X}" for n in range(0x100)), *(f"outk_{n:X}" for n in range(0x10))]
        self.widths = self._changes.widths | dict.fromkeys(ports, 8)

    def attach(self, peripheral: Peripheral | None) -> None:
        self._core.peripheral = peripheral

    def _load(self, inputs: Mapping[str, Any]) -> None:
        self._changes.reset()
        self._held |= self._changes.flags

    def _hear(self, event: Executed) -> None:
        cycle, address = event.cycle, event.address
        self._tell(Executed(cycle, address, self._changes.of(address), cycle + CLOCKS, self.calls))
        self.calls = self._changes.controller.calls


class CoprocessorFollower(Follower):
    """A command's results are those of the OUTPUT that gives it. Calls are the first's."""

    _core: CoprocessorCore

    def __init__(self, image: Image[CoprocessorTarget]) -> None:
        super().__init__(image, core := CoprocessorCore(image))
        target, data = image.target, image.memories[DATA]
        self._changes = [
            _Changes(controller, target, "'" * number)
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

    def _hear(self, event: Executed) -> None:
        cycle, address = event.cycle, event.address
        if event.kind != STEP:
            return
        turn, own = divmod(address, self.image.target.program.depth)
        datapath = self._core.datapath
        writes = {p: v for p, v in self._changes[turn].of(own).items() if p in self.widths}
        step = Executed(cycle, address, writes, cycle + CLOCKS, self.calls)
        if datapath.strobed_at == cycle + 1:
            command, result = datapath.running, datapath.registers[0]
            writes |= {f"r{command.destination}": result} if command.destination else {}
            writes |= {"acc": result} | ({"flag": datapath.flag} if command.tests else {})
            step = step._replace(settled=datapath.free_at, command=str(command))
        self._tell(step)
        self.calls = self._changes[0].controller.calls[self._entry.returns :]
