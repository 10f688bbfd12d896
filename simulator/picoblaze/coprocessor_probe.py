"""A coprocessor on the bench."""

from collections.abc import Mapping

from ...isa import CoprocessorTarget, Entry, Image, Location
from ...isa.picoblaze.commands import ACCUMULATOR, Command, CommandOpcode
from ...isa.picoblaze.coprocessor import DATA
from ..probing import Checkpoint, Probe, ProbedStep, Storage, powered_up
from .datapath import CoprocessorDatapath
from .footprints import ControllerFootprints
from .interleaving import Interleaving

_ACCUMULATOR, _FLAG = Storage("acc"), Storage("flag")


class CoprocessorProbe(Probe):
    """A command's result is that of the OUTPUT which gives it."""

    def __init__(self, image: Image[CoprocessorTarget]) -> None:
        self.presets = frozenset(map(_register, image.memories[DATA].written))
        self._image = image
        self._datapath = CoprocessorDatapath(image.target, powered_up(image).memories[DATA])
        self._turns = Interleaving(image)
        self._footprints = [
            ControllerFootprints(controller, image.target, "'" * number)
            for number, controller in enumerate(self._turns.controllers)
        ]
        self.load_job(Entry("", 0), {})

    def load_job(self, entry: Entry, inputs: Mapping[str, int]) -> None:
        self._turns.begin(self._datapath, entry)
        self._entry, self._cycle, self._has_ended = entry, 0, False
        self.alter(_ACCUMULATOR, 0)
        for port in entry.inputs:
            self.alter(self.place_of(port), inputs[port.name])

    @property
    def cycle(self) -> int:
        return self._cycle

    @property
    def has_ended(self) -> bool:
        return self._has_ended

    @property
    def point(self) -> tuple[int, object]:
        stands = [(controller.pc, controller.calls) for controller in self._turns.controllers]
        return self._turns.address_in(self._cycle), tuple(stands)

    @property
    def last_command(self) -> Command:
        return self._datapath.running

    @property
    def control(self) -> tuple[object, ...]:
        controllers = [controller.contents for controller in self._turns.controllers]
        progress = self._cycle, self._has_ended, self._turns.idle
        return progress, self._datapath.activity, controllers

    def checkpoint(self) -> Checkpoint:
        return self.control, self._entry, self._datapath.registers[:]

    def restore(self, checkpoint: Checkpoint) -> None:
        control, self._entry, self._datapath.registers[:] = checkpoint
        progress, self._datapath.activity, controllers = control
        self._cycle, self._has_ended, self._turns.idle = progress
        for controller, contents in zip(self._turns.controllers, controllers, strict=True):
            controller.contents = contents

    def run_until(self, cycle: int) -> None:
        if not self._has_ended:
            turns = range(self._cycle, cycle, self._turns.stride)
            end = self._turns.advance(self._datapath, self._entry, turns)
            self._cycle += len(turns) * turns.step
            self._settle(end)

    def step(self) -> ProbedStep:
        cycle, datapath, turn = self._cycle, self._datapath, self._turn
        controller = self._turns.controllers[turn]
        instruction = controller.instruction(controller.pc)
        mnemonic = instruction and instruction.form.mnemonic
        registers, flag = datapath.registers[:], self.inspect(_FLAG)
        address = self._turns.address_in(cycle)
        step = self._footprints[turn].step(cycle, address, lambda: self.run_until(cycle + 1))
        if mnemonic == "INPUT":
            return step._replace(reads=[*step.reads, (_FLAG, flag)])
        if mnemonic != "OUTPUT":
            return step
        opcode, source, destination, tests, _ = datapath.running
        sources = [source] * (opcode is not CommandOpcode.BYTE) + [
            ACCUMULATOR
        ] * opcode.reads_accumulator
        reads = [(_register(number), registers[number] or 0) for number in sources]
        selects = opcode is CommandOpcode.SELECT
        results = [_register(destination), *[_FLAG] * tests]
        return step._replace(
            reads=[*reads, *[(_FLAG, flag)] * selects, *step.reads],
            writes=[(place, self.inspect(place)) for place in results],
            copies=[_ACCUMULATOR] * bool(destination),
            bit_of=_register(source) if opcode is CommandOpcode.BIT else None,
            steered_by=_FLAG if selects else None,
        )

    def skip(self) -> None:
        self._turns.controllers[self._turn].pass_over()
        self._cycle += self._turns.stride
        self._settle(None)

    def inspect(self, place: Storage) -> int:
        if owner := self._owner(place):
            return owner.inspect(place)
        datapath = self._datapath
        return (datapath.flag if place == _FLAG else datapath.registers[place.number or 0]) or 0

    def alter(self, place: Storage, value: int) -> None:
        if owner := self._owner(place):
            owner.alter(place, value)
        elif place == _FLAG:
            self._datapath.flag = value
        else:
            self._datapath.registers[place.number or ACCUMULATOR] = value

    def width(self, place: Storage) -> int:
        if owner := self._owner(place):
            return owner.width(place)
        return 1 if place == _FLAG else self._image.target.slot_bits

    def place_at(self, location: Location) -> Storage:
        return _register(location.address)

    def _outputs(self) -> dict[str, int]:
        return {port.name: self.inspect(self.place_of(port)) for port in self._entry.outputs}

    @property
    def _turn(self) -> int:
        return self._cycle % len(self._footprints)

    def _settle(self, end: int | None) -> None:
        """A run that stops before the next instruction has ended now."""
        if end := end or self._datapath.stop_before(self._cycle):
            self._cycle, self._has_ended = end, True

    def _owner(self, place: Storage) -> ControllerFootprints | None:
        if place.memory == "r":
            return None
        return next((each for each in self._footprints if each.owns(place)), None)


def _register(number: int) -> Storage:
    return Storage("r", number) if number else _ACCUMULATOR
