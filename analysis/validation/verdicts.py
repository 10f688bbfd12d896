"""The checks of a ROM, each made when it is first wanted. Quick tests come before proofs."""

from collections.abc import Sequence
from functools import cache, cached_property, partial
from itertools import chain, islice
from random import Random

from ...diagnostics import limits, listed
from ...isa import Entry, Image, PicoblazeTarget
from ...language import Program
from ...simulator import core_for
from ..samples import ordinary_job, sample_jobs
from .differences import Comparer
from .ensures import ensures_on_the_words
from .equivalence import doubts_about, equivalence, interface_flaw
from .findings import Finding, Job
from .footprints import EntryFootprints, Promise
from .merging import Aspect
from .rejection import constant_rejection
from .runs import SymbolicRun, runs_of
from .timing import constant_time
from .wiping import wiped
from .witnesses import MOST_CYCLES

_JOBS_BEFORE, _SAMPLE_JOBS = 2, 9
"""So many run before the proof, and in all if it fails."""
_NO_SOURCE = Finding(None, "there is no source")
_NO_PORTS = Finding(None, "a PicoBlaze alone declares no inputs, so none is known to be public")


class Verdicts:
    """`programs` are the entries' sources, if the ROM has any."""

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
        if finding := self._mismatch(entry) or self._difference(entry):
            return finding
        finding = equivalence(*self._runs[entry], self._comparer, self._accepted(entry))
        if finding.holds is None:
            return self._difference(entry, _JOBS_BEFORE, _SAMPLE_JOBS) or finding
        if finding.holds and (errata := self._image.target.errata):
            finding = Finding(True, f"apart from the known erratum of {listed(errata)}")
        return finding.holds and self._danger_to_constants() or finding

    @limits.room_for_nesting()
    def ensures(self, entry: Entry) -> Finding:
        """A test, on edge and random jobs."""
        if mismatch := self._mismatch(entry):
            return Finding(None, mismatch.reason)
        simulate = partial(self._comparer.simulated, entry)
        return ensures_on_the_words(self._programs[entry.name], simulate)

    @limits.room_for_nesting()
    def timing(self, entry: Entry) -> dict[Aspect, Finding]:
        """Among the jobs that are not rejected."""
        if obvious := self._without_secrets():
            return dict.fromkeys(Aspect, obvious)
        findings = constant_time(self._runs[entry][0], self._accepted(entry))
        caveat = self._caveat(entry)
        return {aspect: each.holds and caveat or each for aspect, each in findings.items()}

    @limits.room_for_nesting()
    def rejection(self, entry: Entry) -> Finding:
        if obvious := self._without_secrets():
            return obvious
        if not entry.status:
            return Finding(True, "it has no status")
        program = self._programs.get(entry.name)
        curve = program and program.curve
        runs, usual = self._runs[entry], self._accepted(entry)
        return constant_rejection(runs, usual, curve, self._caveat(entry))

    @limits.room_for_nesting()
    def wiped(self, entry: Entry) -> Finding:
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
        """Why the entry's runs on terms may not stand for all its jobs."""
        run, oversized = self._runs[entry]
        lost = [Finding(None, each.reason, each.address) for each in run.explorer.obstacles]
        flaws = [Finding(None, flaw) for flaw in self._image.field and run.machine.flaws() or ()]
        beyond = (Finding(None, each.reason, each.address) for each in doubts_about(oversized))
        return next(chain(lost, flaws, beyond), None) or self._danger_to_constants()

    def _danger_to_constants(self) -> Finding | None:
        """An entry that could not be followed to its end may write anything."""
        for entry, runs in self._runs.items():
            if any(run.explorer.obstacles for run in runs):
                return Finding(None, f"`{entry.name}` may overwrite its constants")
        return None

    @cached_property
    def _runs(self) -> dict[Entry, tuple[SymbolicRun, SymbolicRun]]:
        entries = self._image.entries
        routines = [
            None if self._mismatch(e) or self._difference(e) else self._programs[e.name].routine
            for e in entries
        ]
        return dict(zip(entries, runs_of(self._image, routines), strict=True))

    def _mismatch(self, entry: Entry) -> Finding | None:
        """Why the entry cannot even be given the source's inputs."""
        if not (program := self._programs.get(entry.name)):
            return (
                Finding(False, "the source has no such routine") if self._has_source else _NO_SOURCE
            )
        if program.curve.field != self._image.field:
            return Finding(False, "the source works in another field")
        flaw = interface_flaw(entry, program.routine, self._image.target.can_branch)
        return Finding(False, flaw) if flaw else None

    def _difference(self, entry: Entry, start: int = 0, stop: int = _JOBS_BEFORE) -> Finding | None:
        """On these of the sample jobs."""
        chosen = self._likely_jobs(entry)[start:stop]
        found = (self._comparer.difference(entry, job) for job in chosen)
        return next(filter(None, found), None)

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
