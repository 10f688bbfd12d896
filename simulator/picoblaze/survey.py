"""What holds for every run of a coprocessor's entry, found from its words alone.

The program runs on unknown inputs, and forks wherever a read of the flag could get either answer.
"""

from collections.abc import Collection
from typing import NamedTuple

from ...isa import CoprocessorTarget, Entry, Image, Status
from ...isa.picoblaze.commands import ACCUMULATOR, Command, Opcode
from ...isa.picoblaze.coprocessor import DATA
from ...isa.refusals import Fault
from ..result import Result
from .datapath import Datapath
from .interleaving import Interleaving
from .unknowns import PausedRun, UnknownDatapath, UnknownFlagRead

_MOST_CYCLES = 4_000_000
_MOST_WAYS = 10_000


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


class _Constants(UnknownDatapath):
    """Computes what depends on constants alone."""

    def __init__(self, image: Image[CoprocessorTarget], constants: Collection[int]) -> None:
        super().__init__(image.target, image.memories[DATA])
        self.registers = [v if n in constants else None for n, v in enumerate(self.registers)]
        self.stored: set[int] = set()

    def outcome(self, command: Command) -> tuple[int | None, int | None]:
        self.stored.add(command.destination)
        read = [self.registers[register] for register in command.reads]
        if command.opcode is Opcode.SELECT:
            read.append(self.flag)
        return (None, None) if None in read else super().outcome(command)


def _future(turns: Interleaving, datapath: Datapath) -> object:
    """Equal for two runs that will do the same from now on."""
    busy_for = max(0, datapath.free_at - turns.cycle)
    pending = turns.cycle % 2, busy_for, datapath.flag, datapath.running.tests
    return *pending, *datapath.registers, *(each.future for each in turns.controllers)


def _explore(
    image: Image[CoprocessorTarget], entry: Entry, constants: Collection[int]
) -> Survey | None:
    """None if the time varies, or if there are too many ways to follow."""
    turns, datapath = Interleaving(image), _Constants(image, constants)
    turns.begin(datapath, entry)
    waiting, budget = [PausedRun.of(turns, datapath)], _MOST_CYCLES
    totals, forks = set[int](), dict[object, int]()
    for _ in range(_MOST_WAYS):
        (way := waiting.pop()).restore(turns, datapath)
        try:
            cycles = turns.finish(datapath, entry, way.cycle, way.cycle + budget)
            if not entry.status or datapath.registers[entry.status.address] != Status.REJECTED:
                totals.add(cycles)
        except UnknownFlagRead as read:
            if (future := _future(turns, datapath)) not in forks:
                forks[future] = turns.cycle
                for flag in (1, 0):
                    datapath.answer(flag, read.is_earlier)
                    waiting.append(PausedRun.of(turns, datapath))
            elif forks[future] != turns.cycle:
                return None
        except Fault as fault:
            if forks or turns.cycle > budget:
                return None
            raise _Certain(turns.failure(fault)) from None
        if len(totals) > 1:
            return None
        if not waiting:
            return Survey(min(totals, default=None), datapath.stored - {ACCUMULATOR})
        budget -= turns.cycle - way.cycle
    return None
