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
        if command.opcode is CommandOpcode.SELECT:
            read.append(self.flag)
        return (None, None) if None in read else super().outcome(command)


def _future(turns: Interleaving, datapath: CoprocessorDatapath) -> Hashable:
    """Equal for two runs that will do the same from now on."""
    busy_for = max(0, datapath.free_at - turns.cycle)
    pending = turns.cycle % 2, busy_for, datapath.flag, datapath.running.tests
    return *pending, *datapath.registers, *(each.future for each in turns.controllers)


class _Bench:
    """The one machine on which all ways take their turns."""

    def __init__(
        self, image: Image[CoprocessorTarget], entry: Entry, constants: Collection[int]
    ) -> None:
        self.entry = entry
        self.turns, self.datapath = Interleaving(image), _Constants(image, constants)
        self.turns.begin(self.datapath, entry)
        self.cycles_left, self.ways = _MOST_CYCLES, 0


class _Way:
    def __init__(self, bench: _Bench, total: int | None = None) -> None:
        turns, datapath, status = bench.turns, bench.datapath, bench.entry.status
        self._bench, self._paused = bench, PausedRun.of(turns, datapath)
        self.has_ended, self.cycles = total is not None, total or turns.cycle
        self.is_rejected = (
            status is not None and datapath.registers[status.address] == Status.REJECTED
        )
        self.place = self.future = _future(turns, datapath)

    def merge(self, other: "_Way") -> None:
        """Ways at one place do not differ."""

    def advance(self) -> "list[_Way] | None":
        bench, start = self._bench, self._paused.cycle
        turns, datapath, ways = bench.turns, bench.datapath, list[_Way]()
        self._paused.restore(turns, datapath)
        try:
            ways.append(
                _Way(bench, turns.finish(datapath, bench.entry, start, start + bench.cycles_left))
            )
        except UnknownFlagRead as read:
            for flag in (1, 0):
                datapath.answer(flag, read.is_earlier)
                ways.append(_Way(bench))
        except Fault as fault:
            if bench.ways or turns.cycle > bench.cycles_left:
                return None
            raise _Certain(turns.failure(fault)) from None
        bench.cycles_left -= turns.cycle - start
        bench.ways += 1
        return ways if bench.ways < _MOST_WAYS else None


def _explore(
    image: Image[CoprocessorTarget], entry: Entry, constants: Collection[int]
) -> Survey | None:
    """None if the time varies, or if there are too many ways to follow."""
    bench = _Bench(image, entry, constants)
    if (totals := accepted_times(_Way(bench))) is None:
        return None
    return Survey(min(totals, default=None), bench.datapath.stored - {ACCUMULATOR})
