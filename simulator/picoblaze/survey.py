"""What holds for every run of a coprocessor's entry, found from its words alone.

The controllers learn nothing of the inputs but the flags that they read. So the program runs on
unknown inputs, once for each series of answers that those reads could get.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from ...isa import CoprocessorTarget, Entry, Image, Status
from ...isa.faults import Fault
from ...isa.picoblaze.commands import ACCUMULATOR, Command, Opcode
from ...isa.picoblaze.coprocessor import DATA
from ..result import Result
from .datapath import Datapath
from .interleaving import Interleaving

_MOST_CYCLES = 4_000_000
_MOST_RUNS = 1000


class Survey(NamedTuple):
    cycles: int | None
    """What every run takes unless it rejects, if that can be shown to be one number."""
    clobbered: Collection[int]
    """Every register, if the ways could not all be followed."""
    error: Result | None = None
    """One that comes before the first read of an unknown flag."""


def survey(image: Image[CoprocessorTarget], entry: Entry) -> Survey:
    """Initial values count as known, until a run is seen to overwrite them."""
    everything = range(1, image.target.datapath.registers)
    constants = image.memories[DATA].written - {
        port.location.address for port in entry.inputs if port.location
    }
    try:
        while (found := _explore(image, entry, constants)) and constants & set(found.clobbered):
            constants -= set(found.clobbered)
    except _Certain as certain:
        return Survey(None, everything, certain.args[0])
    return found or Survey(None, everything)


class _Certain(Exception):
    """It holds the result of every run."""


class _Repeated(Exception):
    """Another run has been in this very state."""


class _Unknowns(Datapath):
    """Here None is a value that depends on the inputs."""

    def __init__(
        self,
        image: Image[CoprocessorTarget],
        constants: Collection[int],
        controllers: Interleaving,
        answers: Sequence[int],
        seen: dict[object, int],
    ) -> None:
        super().__init__(image.target, image.memories[DATA])
        self.registers = [v if n in constants else None for n, v in enumerate(self.registers)]
        self.answers: list[int] = []
        self.stored: set[int] = set()
        self.varies = False
        self._given = answers
        self._controllers = controllers
        self._seen = seen

    def shown_flag(self, is_busy: bool) -> int:
        is_earlier = is_busy and self.running.tests
        if is_earlier and self.earlier_flag is None:
            self.earlier_flag = self._answer()
        elif not is_earlier and self.flag is None:
            self.flag = self.earlier_flag = self._answer()
        return super().shown_flag(is_busy)

    def outcome(self, command: Command) -> tuple[int | None, int | None]:
        opcode, registers = command.opcode, self.registers
        self.stored.add(command.destination)
        read = [] if opcode is Opcode.BYTE else [registers[command.source]]
        read += [registers[ACCUMULATOR]] * opcode.reads_accumulator
        read += [self.flag] * (opcode is Opcode.SELECT)
        return (None, None) if None in read else super().outcome(command)

    def _answer(self) -> int:
        """The given answers, and after them 0."""
        if len(self.answers) >= len(self._given):
            cycle, controllers = self._controllers.cycle, self._controllers.controllers
            pending = (cycle % 2, max(0, self.free_at - cycle), self.flag, self.running.tests)
            state = (*pending, *self.registers, *(each.future for each in controllers))
            if state in self._seen:
                self.varies = self._seen[state] != cycle
                raise _Repeated
            self._seen[state] = cycle
        self.answers += self._given[len(self.answers) :][:1] or [0]
        return self.answers[-1]


def _explore(
    image: Image[CoprocessorTarget], entry: Entry, constants: Collection[int]
) -> Survey | None:
    """None if the time varies, or if there are too many ways to follow."""
    waiting: list[Sequence[int]] = [[]]
    totals, stored, seen = set[int](), set[int](), dict[object, int]()
    controllers, budget = Interleaving(image), _MOST_CYCLES
    for _ in range(_MOST_RUNS):
        given = waiting.pop()
        datapath = _Unknowns(image, constants, controllers, given, seen)
        for controller in controllers.controllers:
            controller.power_up()
        try:
            cycles = controllers.run(datapath, entry, budget)
            if not entry.status or datapath.registers[entry.status.address] != Status.REJECTED:
                totals.add(cycles)
        except _Repeated:
            pass
        except Fault as fault:
            if datapath.answers or controllers.cycle > budget:
                return None
            raise _Certain(controllers.failure(fault)) from None
        if datapath.varies or len(totals) > 1:
            return None
        budget, answers = budget - controllers.cycle, datapath.answers
        stored |= datapath.stored - {ACCUMULATOR}
        waiting += [[*answers[:count], 1] for count in range(len(given), len(answers))]
        if not waiting:
            return Survey(min(totals, default=None), stored)
    return None
