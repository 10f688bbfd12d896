"""What holds for every run of a coprocessor's entry, found from its words alone.

The program runs on unknown inputs, and forks wherever a read of the flag could get either answer.
"""

from collections.abc import Collection, Hashable
from typing import NamedTuple

from ...isa import CoprocessorTarget, Entry, Image, Status
from ...isa.picoblaze.commands import ACCUMULATOR, Command, CommandOpcode
from ...isa.picoblaze.coprocessor import DATA
from ...isa.refusals import Fault
from ..result import Result
from ..surveying import accepted_times
from .datapath import CoprocessorDatapath
from .interleaving import Interleaving
from .unknowns import PausedRun, UnknownDatapath, UnknownFlagRead

_MOST_CYCLES = 4_000_000
_MOST_PATHS = 10_000


class Survey(NamedTuple):
    """The facts about one entry."""

    cycles: int | None
    """The cycles that every run takes unless it rejects, if they can be shown to be fixed."""
    clobbered: Collection[int]
    """The registers that a run may write. If the survey gave up, that is every register."""
    error: Result | None = None
    """An error that comes before the first read of an unknown flag, and so in every run."""


def survey(image: Image[CoprocessorTarget], entry: Entry) -> Survey:
    """Surveys an entry.

    A register's initial value counts as a constant unless a run writes the register, since the next
    job would then find another value. Which registers are written is known only after a survey. So
    the survey is repeated with fewer constants, until it writes none of them.
    """
    every_register = range(1, image.target.datapath.registers)
    inputs = {port.location.address for port in entry.inputs if port.location}
    constants = image.memories[DATA].written - inputs
    while True:
        try:
            found = _explore(image, entry, constants)
        except _CertainError as error:
            return Survey(None, every_register, error.result)
        if found is None:
            return Survey(None, every_register)
        if constants.isdisjoint(found.clobbered):
            return found
        constants = constants.difference(found.clobbered)


class _CertainError(Exception):
    """Ends the survey with the error that every run meets."""

    def __init__(self, result: Result) -> None:
        self.result = result


class _ConstantFolder(UnknownDatapath):
    """A datapath that computes what depends on constants alone, and notes what is stored."""

    def __init__(self, image: Image[CoprocessorTarget], constants: Collection[int]) -> None:
        super().__init__(image.target, image.memories[DATA])
        self.registers = [v if n in constants else None for n, v in enumerate(self.registers)]
        self.stored: set[int] = set()

    def outcome(self, command: Command) -> tuple[int | None, int | None]:
        self.stored.add(command.destination)
        read = [self.registers[register] for register in command.reads]
        if command.opcode is CommandOpcode.SELECT:
            read.append(self.flag)
        return (None, None) if None in read else super().outcome(command)


def _future(interleaving: Interleaving, datapath: CoprocessorDatapath) -> Hashable:
    """A hashable value that is equal for two runs that will do the same from now on."""
    busy_for = max(0, datapath.free_at - interleaving.cycle)
    pending = interleaving.cycle % 2, busy_for, datapath.flag, datapath.running.tests
    return *pending, *datapath.registers, *(each.future for each in interleaving.controllers)


class _SharedMachine:
    """The one machine on which all paths take their turns."""

    def __init__(
        self, image: Image[CoprocessorTarget], entry: Entry, constants: Collection[int]
    ) -> None:
        self.entry = entry
        self.interleaving = Interleaving(image)
        self.datapath = _ConstantFolder(image, constants)
        self.interleaving.begin(self.datapath, entry)
        self.cycles_left = _MOST_CYCLES
        self.paths_advanced = 0


class _Path:
    """An `ExecutionPath` of a coprocessor, paused where the shared machine now stands.

    `total` is the run's cycles, if it has ended.
    """

    def __init__(self, machine: _SharedMachine, total: int | None = None) -> None:
        interleaving, datapath = machine.interleaving, machine.datapath
        self._machine = machine
        self._paused = PausedRun.of(interleaving, datapath)
        self.has_ended = total is not None
        self.cycles = total or interleaving.cycle
        status = machine.entry.status
        self.is_rejected = (
            status is not None and datapath.registers[status.address] == Status.REJECTED
        )
        self.place = self.future = _future(interleaving, datapath)

    def merge(self, other: "_Path") -> None:
        """Does nothing: `place` is the whole state here, so paths that meet are equal already."""

    def advance(self) -> "list[_Path] | None":
        """Runs to the end, or to a read of an unknown flag."""
        machine, start = self._machine, self._paused.cycle
        interleaving, datapath = machine.interleaving, machine.datapath
        self._paused.restore(interleaving, datapath)
        paths: list[_Path] = []
        try:
            total = interleaving.finish(datapath, machine.entry, start, start + machine.cycles_left)
            paths.append(_Path(machine, total))
        except UnknownFlagRead as read:
            for flag in (1, 0):
                datapath.answer(flag, read.is_earlier)
                paths.append(_Path(machine))
        except Fault as fault:
            # After a fork, this may be a path that no real input takes, so the error is not
            # certain. And using up the survey's budget of cycles is no error of the program.
            if machine.paths_advanced or interleaving.cycle > machine.cycles_left:
                return None
            raise _CertainError(interleaving.failure(fault)) from None
        machine.cycles_left -= interleaving.cycle - start
        machine.paths_advanced += 1
        return paths if machine.paths_advanced < _MOST_PATHS else None


def _explore(
    image: Image[CoprocessorTarget], entry: Entry, constants: Collection[int]
) -> Survey | None:
    """Follows all paths. Returns None if the time varies, or if there are too many."""
    machine = _SharedMachine(image, entry, constants)
    if (totals := accepted_times(_Path(machine))) is None:
        return None
    return Survey(min(totals, default=None), machine.datapath.stored - {ACCUMULATOR})
