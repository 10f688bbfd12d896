"""Puts the checks of a ROM in order: quick tests first, and then the proofs."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from ...diagnostics import limits
from ...isa import Entry, Image, PicoblazeTarget
from ...language import Program
from ..samples import sample_jobs
from .differences import Comparer
from .equivalence import equivalence, interface_flaw
from .findings import Finding, Job
from .merging import Aspect
from .runs import runs_of
from .timing import constant_time

_JOBS = 9
_NO_SOURCE = Finding(None, "there is no source to compare with")
_NO_PORTS = Finding(None, "a PicoBlaze alone declares no inputs, so none is known to be public")


class Verdicts(NamedTuple):
    equivalent: Finding
    timing: dict[Aspect, Finding]


def verdicts_on(
    image: Image, programs: Sequence[Program], max_cycles: int, with_timing: bool = True
) -> list[Verdicts]:
    """For each entry. `programs` are the sources of some, or of none."""
    if type(image.target) is PicoblazeTarget:
        return [Verdicts(_NO_SOURCE, dict.fromkeys(Aspect, _NO_PORTS)) for _ in image.entries]
    with limits.deep_recursion():
        sources = {program.routine.name: program for program in programs}
        comparer = Comparer(image, sources, max_cycles)
        settled = [_tested(image, each, sources.get(each.name), comparer) for each in image.entries]
        if not with_timing and any(finding and finding.holds is False for finding in settled):
            return [Verdicts(finding or Finding(None), {}) for finding in settled]
        pairs = zip(image.entries, settled, strict=True)
        runs = runs_of(image, [None if f else sources[entry.name].routine for entry, f in pairs])
        lost = [r.entry.name for pair in runs for r in pair if r.explorer.obstacles]
        verdicts: list[Verdicts] = []
        for finding, (run, oversized) in zip(settled, runs, strict=True):
            usual = _accepted(comparer, run.entry)
            finding = finding or equivalence(run, oversized, comparer, usual)
            if finding.holds and lost:
                finding = Finding(None, f"`{lost[0]}` may overwrite its constants")
            verdicts.append(Verdicts(finding, constant_time(run, usual) if with_timing else {}))
        return verdicts


def _tested(
    image: Image, entry: Entry, program: Program | None, comparer: Comparer
) -> Finding | None:
    """None if it takes a proof."""
    if not program:
        return _NO_SOURCE
    if program.curve.field != image.field:
        return Finding(False, "the source works in another field")
    if flaw := interface_flaw(entry, program.routine):
        return Finding(False, flaw)
    jobs = islice(sample_jobs(image, entry, program.curve), _JOBS)
    return next(filter(None, (comparer.difference(entry, job) for job in jobs)), None)


def _accepted(comparer: Comparer, entry: Entry) -> list[Job]:
    return [job for job, result in comparer.results.get(entry.name, ()) if result.status == "ok"]
