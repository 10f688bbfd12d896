"""The front of translation validation: answers each question about each entry of a ROM.

Quick tests on the simulator come before proofs, since most wrong ROMs fail those. The symbolic runs
are made when a question first needs them, and then serve all the others.
"""

from collections.abc import Sequence
from functools import cache, cached_property, partial
from itertools import chain, islice
from random import Random

from ...diagnostics import limits, listed
from ...isa import Entry, Image, PicoblazeTarget
from ...language import Program
from ...language import tree as t
from ...simulator import core_for
from ..samples import ordinary_job, sample_jobs
from .differences import Comparer
from .ensures import ensures_on_the_words
from .equivalence import equivalence, interface_flaw, open_obligations
from .findings import Finding, Job
from .footprints import EntryFootprints, Promise
from .merging import Aspect
from .rejection import constant_rejection
from .runs import EntryRuns, runs_of
from .timing import constant_time
from .wiping import wiped
from .witnesses import MOST_CYCLES

_JOBS_BEFORE = 2
"""How many sample jobs are compared with the source before the proof."""
_SAMPLE_JOBS = 9
"""How many sample jobs there are. The rest are compared if the proof fails."""
_NO_SOURCE = Finding(None, "there is no source")
_NO_PORTS = Finding(None, "a PicoBlaze alone declares no inputs, so none is known to be public")


class Verdicts:
    """The findings on one image. `programs` are its entries' sources, or None if it has none."""

    def __init__(self, image: Image, programs: Sequence[Program] | None, max_cycles: int) -> None:
        self._image = image
        self._programs = {program.routine.name: program for program in programs or ()}
        self._has_source = programs is not None
        self._max_cycles = max_cycles
        self._comparer = Comparer(image, self._programs, max_cycles)
        self._simulator = core_for(image)
        self._accepted = cache(self._accepted)
        self._likely_jobs = cache(self._likely_jobs)
        self._caveat = cache(self._caveat)
        self._mismatch = cache(self._mismatch)
        self._difference = cache(self._difference)

    @limits.room_for_nesting()
    def equivalent(self, entry: Entry) -> Finding:
        """Whether the entry gives the source's status and outputs for every job."""
        if finding := self._mismatch(entry) or self._difference(entry):
            return finding
        finding = equivalence(self._runs[entry], self._comparer, self._accepted(entry))
        if finding.holds is None:
            return self._difference(entry, _JOBS_BEFORE, _SAMPLE_JOBS) or finding
        if not finding.holds:
            return finding
        if danger := self._danger_to_constants():
            return danger
        if errata := self._image.target.errata:
            return Finding(True, f"apart from the known erratum of {listed(errata)}")
        return finding

    @limits.room_for_nesting()
    def ensures(self, entry: Entry) -> Finding:
        """Whether the entry meets its `ensures`. This is a test, on edge and random jobs."""
        if mismatch := self._mismatch(entry):
            return Finding(None, mismatch.reason)
        simulate = partial(self._comparer.simulated, entry)
        return ensures_on_the_words(self._programs[entry.name], simulate)

    @limits.room_for_nesting()
    def timing(self, entry: Entry) -> dict[Aspect, Finding]:
        """Whether each aspect of a run is independent of the secrets, in jobs not rejected."""
        if obvious := self._without_secrets():
            return dict.fromkeys(Aspect, obvious)
        findings = constant_time(self._runs[entry].in_range, self._accepted(entry))
        if caveat := self._caveat(entry):
            return {aspect: caveat if each.holds else each for aspect, each in findings.items()}
        return findings

    @limits.room_for_nesting()
    def rejection(self, entry: Entry) -> Finding:
        """Whether the time that the entry takes to reject a job is independent of the secrets."""
        if obvious := self._without_secrets():
            return obvious
        if not entry.status:
            return Finding(True, "it has no status")
        program = self._programs.get(entry.name)
        curve = program.curve if program else None
        runs, usual = self._runs[entry], self._accepted(entry)
        return constant_rejection(runs, usual, curve, self._caveat(entry))

    @limits.room_for_nesting()
    def wiped(self, entry: Entry) -> Finding:
        """Whether the entry leaves nothing secret where the host can read it."""
        if obvious := self._without_secrets():
            return obvious
        all_runs = chain.from_iterable(self._runs.values())
        return wiped(self._runs[entry], all_runs, self._accepted(entry), self._caveat(entry))

    @limits.room_for_nesting()
    def footprint(self, entry: Entry, promise: Promise) -> Finding:
        """Whether the entry takes the cycles, and spares the places, that a host is promised."""
        return self._footprints.judged(entry, promise, self._likely_jobs(entry))

    @cached_property
    def _footprints(self) -> EntryFootprints:
        return EntryFootprints(self._image, lambda entry: self._runs[entry], self._max_cycles)

    def _likely_jobs(self, entry: Entry) -> list[Job]:
        """The sample jobs: made for the source's curve if the source fits, and else random."""
        if self._mismatch(entry):
            random = Random(0)
            return [ordinary_job(self._image, entry, 0, random) for _ in range(_SAMPLE_JOBS)]
        jobs = sample_jobs(self._image, entry, self._programs[entry.name].curve)
        return list(islice(jobs, _SAMPLE_JOBS))

    def _without_secrets(self) -> Finding | None:
        """The answer to every question about secrets, if the ROM declares none."""
        if type(self._image.target) is PicoblazeTarget:
            return _NO_PORTS
        if not any(port.secret for each in self._image.entries for port in each.inputs):
            return Finding(True, "no input is secret")
        return None

    def _caveat(self, entry: Entry) -> Finding | None:
        """A reason why the entry's symbolic runs may not stand for all its jobs, if any."""
        run, oversized = self._runs[entry]
        if obstacles := run.explorer.obstacles:
            return Finding(None, obstacles[0].reason, obstacles[0].address)
        if self._image.field and (flaws := run.machine.flaws()):
            return Finding(None, flaws[0])
        if obligation := next(open_obligations(oversized), None):
            return Finding(None, obligation.reason, obligation.address)
        return self._danger_to_constants()

    def _danger_to_constants(self) -> Finding | None:
        """A caveat for all entries, if some entry could not be followed to its end.

        Such an entry may write anything, and so may overwrite the constants that the others rely
        on.
        """
        for entry, runs in self._runs.items():
            if any(run.explorer.obstacles for run in runs):
                return Finding(None, f"`{entry.name}` may overwrite its constants")
        return None

    @cached_property
    def _runs(self) -> dict[Entry, EntryRuns]:
        entries = self._image.entries
        routines = [self._routine_to_follow(entry) for entry in entries]
        return dict(zip(entries, runs_of(self._image, routines), strict=True))

    def _routine_to_follow(self, entry: Entry) -> t.Routine | None:
        """The entry's source routine; None if it has none, or if the two are known to differ."""
        if self._mismatch(entry) or self._difference(entry):
            return None
        return self._programs[entry.name].routine

    def _mismatch(self, entry: Entry) -> Finding | None:
        """Why the entry cannot even be given the source's inputs."""
        if not (program := self._programs.get(entry.name)):
            if self._has_source:
                return Finding(False, "the source has no such routine")
            return _NO_SOURCE
        if program.curve.field != self._image.field:
            return Finding(False, "the source works in another field")
        flaw = interface_flaw(entry, program.routine, self._image.target.can_branch)
        return Finding(False, flaw) if flaw else None

    def _difference(self, entry: Entry, start: int = 0, stop: int = _JOBS_BEFORE) -> Finding | None:
        """The first difference from the source on the sample jobs from `start` to `stop`."""
        for job in self._likely_jobs(entry)[start:stop]:
            if difference := self._comparer.difference(entry, job):
                return difference
        return None

    def _accepted(self, entry: Entry) -> list[Job]:
        """Sample jobs that end with the status `ok`, for the searches to start from."""
        if self._mismatch(entry):
            return []
        jobs: list[Job] = []
        for job in self._likely_jobs(entry):
            result = self._simulator.run(entry, job, min(self._max_cycles, MOST_CYCLES))
            if result.error:
                break
            if result.status == "ok":
                jobs.append(job)
        return jobs
