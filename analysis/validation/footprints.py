"""Decides whether an entry keeps the manifest's promises: its cycles, and the places it preserves.

The simulator has a *survey*: a quick analysis that follows the ROM's words on unknown inputs, and
gives the cycles and the overwritten places. The survey is accepted as proof if it assumes nothing
about what earlier jobs have left. Otherwise the symbolic runs decide.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...isa import CoprocessorTarget, Entry, Image, Location, Status
from ...simulator import core_for
from .exits import exits_with
from .findings import Finding, Job
from .runs import SymbolicRun
from .witnesses import MOST_CYCLES


class Promise(NamedTuple):
    """What the manifest tells a host about an entry."""

    cycles: int | None
    """The time of every job that is not rejected, or None if there is no such promise."""
    clobbers: Collection[Location]
    """The only places that a job may change."""


class EntryFootprints:
    """Judges promises. `runs_of` gives an entry's symbolic runs, which are slower than a survey."""

    def __init__(
        self, image: Image, runs_of: Callable[[Entry], Sequence[SymbolicRun]], max_cycles: int
    ) -> None:
        self._image = image
        self._runs_of = runs_of
        self._max_cycles = min(max_cycles, MOST_CYCLES)
        self._surveyor = core_for(image)
        # The coprocessor's survey takes the controllers' registers to be 0, whatever an earlier job
        # has left in them. So that survey proves nothing.
        self._is_coprocessor = isinstance(image.target, CoprocessorTarget)

    def judged(self, entry: Entry, promise: Promise, jobs: Iterable[Job]) -> Finding:
        """The verdict on a promise. The `jobs` are a quick test before the proof."""
        if shown := self._counterexample(entry, promise, jobs):
            return shown
        flaws = [*self._wrong_clobbers(entry, promise), *self._wrong_cycles(entry, promise)]
        for flaw in flaws:
            if flaw.holds is False:
                return flaw
        return flaws[0] if flaws else Finding(True)

    def _wrong_cycles(self, entry: Entry, promise: Promise) -> Iterator[Finding]:
        if promise.cycles is None:
            return
        surveyed = self._surveyor.constant_cycles(entry)
        if surveyed not in (None, promise.cycles):
            yield Finding(False, f"a job takes {surveyed:,} cycles, and not {promise.cycles:,}")
            return
        is_proved = surveyed is not None and self._survey_holds_for_every_job(entry)
        if not is_proved and not all(_takes(run, promise.cycles) for run in self._runs_of(entry)):
            yield Finding(None, f"not every job is shown to take {promise.cycles:,} cycles")

    def _survey_holds_for_every_job(self, entry: Entry) -> bool:
        """Whether no other entry changes the initial values that this one's survey trusts."""
        image, surveyor = self._image, self._surveyor
        if image.target.HAS_FIXED_TIMING:
            return True
        if self._is_coprocessor:
            return False
        others = [other for other in image.entries if other != entry]
        places = {place for other in others for place in surveyor.clobbered(other)}
        places |= {port.location for other in others for port in other.inputs if port.location}
        return not any(at.address in image.memories[at.memory].written for at in places)

    def _wrong_clobbers(self, entry: Entry, promise: Promise) -> Iterator[Finding]:
        if not self._is_coprocessor:
            for place in self._surveyor.clobbered(entry):
                if place not in promise.clobbers:
                    yield Finding(False, self._overwrites(entry, place))
            return
        for place in self._image.target.usable_slots():
            if place in promise.clobbers:
                continue
            if any(_may_change(run, place) for run in self._runs_of(entry)):
                name = self._image.target.name_of(place)
                yield Finding(None, f"it may overwrite {name}, which the manifest says is kept")

    def _counterexample(
        self, entry: Entry, promise: Promise, jobs: Iterable[Job]
    ) -> Finding | None:
        """A refutation by the first of the jobs that breaks the promise on the simulator."""
        image, core = self._image, core_for(self._image)
        spared = [at for at in image.target.usable_slots() if at not in promise.clobbers]
        for job in jobs:
            before = {place: core.peek(place) for place in spared}
            for port in entry.inputs:
                if port.location in before:
                    before[port.location] = image.encoded(port, job[port.name])
            result = core.run(entry, job, self._max_cycles)
            if result.error:
                break
            if result.status != "rejected" and promise.cycles not in (None, result.cycles):
                reason = f"a job takes {result.cycles:,} cycles, and not {promise.cycles:,}"
                return Finding(False, reason, None, [job])
            for place in spared:
                if core.peek(place) != before[place]:
                    return Finding(False, self._overwrites(entry, place), None, [job])
        return None

    def _overwrites(self, entry: Entry, place: Location) -> str:
        name = self._image.target.name_of(place)
        for port in entry.inputs:
            if port.location == place:
                name = f"the input `{port.name}` in {name}"
        return f"it overwrites {name}, which the manifest says is kept"


def _takes(run: SymbolicRun, cycles: int) -> bool:
    """Whether every job that is not rejected is proved to take these cycles."""
    for end in (*exits_with(run, Status.OK), *exits_with(run, Status.ALARM)):
        varying = run.prover.simplified(end.varying_cycles, end.path)
        if varying != cycles - end.cycles and not run.prover.is_impossible(end.path):
            return False
    return not run.explorer.obstacles


def _may_change(run: SymbolicRun, place: Location) -> bool:
    """Whether a job may end with another value in the place than the host has left there."""
    if run.explorer.obstacles:
        return True
    cell = run.machine.cell_at(place)
    loaded = [run.symbols[port.name] for port in run.entry.inputs if port.location == place]
    if not loaded:
        return cell in run.machine.written
    symbol = loaded[-1]
    value = run.algebra.holds(symbol) if symbol.bounds == (0, 1) else symbol
    return any(end.cells.get(cell) is not value for end in run.ends)
