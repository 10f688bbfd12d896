"""The probe of a coprocessor."""

from collections.abc import Mapping

from ...isa import CoprocessorTarget, Entry, Image, Location
from ...isa.picoblaze.commands import ACCUMULATOR, Command, CommandOpcode
from ...isa.picoblaze.coprocessor import DATA
from ..probing import Checkpoint, Probe, ProbedStep, Storage, powered_up
from .datapath import CoprocessorDatapath
from .footprints import ControllerFootprints, name_suffix
from .interleaving import Interleaving

_ACCUMULATOR, _FLAG = Storage("acc"), Storage("flag")


class CoprocessorProbe(Probe):
    """A probe in which a command's reads and writes count as those of the OUTPUT that gives it."""

    def __init__(self, image: Image[CoprocessorTarget]) -> None:
        self.presets = frozenset(map(_register, image.memories[DATA].written))
        self._image = image
        self._datapath = CoprocessorDatapath(image.target, powered_up(image).memories[DATA])
        self._interleaving = Interleaving(image)
        self._footprints = [
            ControllerFootprints(controller, image.target, name_suffix(number))
            for number, controller in enumerate(self._interleaving.controllers)
        ]
        self.load_job(Entry("", 0), {})

    def load_job(self, entry: Entry, inputs: Mapping[str, int]) -> None:
        self._interleaving.begin(self._datapath, entry)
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
        points = [
            (controller.pc, controller.calls) for controller in self._interleaving.controllers
        ]
        return self._interleaving.address_in(self._cycle), tuple(points)

    @property
    def last_command(self) -> Command:
        return self._datapath.running

    @property
    def control(self) -> tuple[object, ...]:
        controllers = [controller.contents for controller in self._interleaving.controllers]
        progress = self._cycle, self._has_ended, self._interleaving.idle
        return progress, self._datapath.activity, controllers

    def checkpoint(self) -> Checkpoint:
        return self.control, self._entry, self._datapath.registers[:]

    def restore(self, checkpoint: Checkpoint) -> None:
        control, self._entry, self._datapath.registers[:] = checkpoint
        progress, self._datapath.activity, controllers = control
        self._cycle, self._has_ended, self._interleaving.idle = progress
        for controller, contents in zip(self._interleaving.controllers, controllers, strict=True):
            controller.contents = contents

    def run_until(self, cycle: int) -> None:
        if not self._has_ended:
            cycles = range(self._cycle, cycle, self._interleaving.stride)
            end = self._interleaving.advance(self._datapath, self._entry, cycles)
            self._cycle += len(cycles) * cycles.step
            self._end_if_due(end)

    def step(self) -> ProbedStep:
        cycle, datapath, turn = self._cycle, self._datapath, self._turn
        controller = self._interleaving.controllers[turn]
        instruction = controller.instruction(controller.pc)
        mnemonic = instruction.form.mnemonic if instruction else None
        registers, flag = datapath.registers[:], self.inspect(_FLAG)
        address = self._interleaving.address_in(cycle)
        step = self._footprints[turn].step(cycle, address, lambda: self.run_until(cycle + 1))
        if mnemonic == "INPUT":
            return step._replace(reads=[*step.reads, (_FLAG, flag)])
        if mnemonic != "OUTPUT":
            return step
        return self._with_command(step, registers, flag)

    def _with_command(self, step: ProbedStep, registers: list[int | None], flag: int) -> ProbedStep:
        """An OUTPUT's step, with what its command did. `registers` and `flag` are from before."""
        command = self._datapath.running
        reads = [(_register(number), registers[number] or 0) for number in command.reads]
        steered_by = None
        if command.opcode is CommandOpcode.SELECT:
            steered_by = _FLAG
            reads.append((_FLAG, flag))
        results = [_register(command.destination)]
        if command.tests:
            results.append(_FLAG)
        return step._replace(
            reads=[*reads, *step.reads],
            writes=[(place, self.inspect(place)) for place in results],
            copies=[] if command.destination == ACCUMULATOR else [_ACCUMULATOR],
            bit_of=_register(command.source) if command.opcode is CommandOpcode.BIT else None,
            steered_by=steered_by,
        )

    def skip(self) -> None:
        self._interleaving.controllers[self._turn].pass_over()
        self._cycle += self._interleaving.stride
        self._end_if_due(None)

    def inspect(self, place: Storage) -> int:
        if owner := self._owner(place):
            return owner.inspect(place)
        if place == _FLAG:
            return self._datapath.flag or 0
        return self._datapath.registers[place.number or ACCUMULATOR] or 0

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
        """The number of the controller that runs the next instruction."""
        return self._cycle % len(self._footprints)

    def _end_if_due(self, end: int | None) -> None:
        """Ends the run at `end`, or else if the datapath stops before the next instruction."""
        end = end or self._datapath.stop_before(self._cycle)
        if end:
            self._cycle, self._has_ended = end, True

    def _owner(self, place: Storage) -> ControllerFootprints | None:
        """The controller that has a place, or None if the place is the datapath's."""
        if place.memory == "r":
            return None
        return next((each for each in self._footprints if each.owns(place)), None)


def _register(number: int) -> Storage:
    return Storage("r", number) if number else _ACCUMULATOR
