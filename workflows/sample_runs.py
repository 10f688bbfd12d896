"""Finds the job that a report follows through each entry."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import count, islice
from typing import NamedTuple

from ..analysis.profiling.recording import MOST_INSTRUCTIONS
from ..analysis.samples import sample_jobs
from ..analysis.subjects import CampaignSubject, Job
from ..build_folder.contents import RomContents
from ..diagnostics import UserError, limits
from ..isa import Entry, Image, PicoblazeTarget
from ..isa.picoblaze.target import CLOCKS
from ..jobs.job import Given
from ..jobs.making import JobMaker
from ..language import Curve
from ..simulator import Result, core_for

_MOST_TRIES = 24


class SampleRun(NamedTuple):
    """One run of an entry. `given` names the inputs that the user chose."""

    entry: Entry
    job: Job
    given: list[str]
    result: Result
    constant_cycles: int | None

    @property
    def given_secrets(self) -> list[str]:
        return [
            p.name for p in self.entry.inputs if (p.secret or p.random) and p.name in self.given
        ]


def runs_of(contents: RomContents, values: Mapping[str, Given]) -> list[SampleRun]:
    """A run of each entry, on those of `values` that it takes. Its other inputs are drawn."""
    image, provenance, order = contents.image, contents.provenance, contents.order
    makers = [contents.job_maker(entry) for entry in image.entries]
    for name in values:
        if not any(maker.find(name) for maker in makers):
            makers[0].require(name, None)  # raises the usual error for an unknown name
    curve = None
    with suppress(UserError):  # the sources may be edited or gone, and the words still run
        curve = next((program.curve for program in provenance.programs(image.entries) or ()), None)
    return [
        _run(image, entry, _given(maker, entry, values), curve, order)
        for entry, maker in zip(image.entries, makers, strict=True)
    ]


def _given(maker: JobMaker, entry: Entry, values: Mapping[str, Given]) -> Job:
    """The entry's inputs that are among `values`, as numbers."""
    own = {name: value for name, value in values.items() if maker.find(name)}
    job = maker.plain_job(own, {port.name: 0 for port in entry.inputs})
    named = set(map(maker.find, own))
    return {name: value for name, value in job.inputs.items() if name in named}


def _run(image: Image, entry: Entry, given: Job, curve: Curve | None, order: int) -> SampleRun:
    """Try sample jobs until one ends with `ok` or `error`, and give that run.

    If no job does, the result is the run that took the most cycles.
    """
    is_bare = type(image.target) is PicoblazeTarget  # with no datapath; most loop for ever
    max_cycles = MOST_INSTRUCTIONS * CLOCKS if is_bare else limits.MAX_CYCLES
    defaults = {port.name: port.default for port in entry.inputs if port.default is not None}
    subject = CampaignSubject(
        image=image,
        entry=entry,
        ports=entry.inputs,
        given={**defaults, **given},
        order=order,
        splitting=None,
        seed=0,
        max_cycles=max_cycles,
    )
    core = core_for(image)
    tried: list[tuple[Job, Result]] = []
    for job in islice(_jobs(subject, curve), _MOST_TRIES):
        result = core.run(entry, job, max_cycles)
        if result.status in ("ok", "error"):
            break
        tried.append((job, result))
    else:
        job, result = max(tried, key=lambda each: each[1].cycles)
    return SampleRun(entry, job, list(given), result, core.constant_cycles(entry))


def _jobs(subject: CampaignSubject, curve: Curve | None) -> Iterator[Job]:
    """The jobs to try: the self-check's if the curve is known, or else random ones."""
    if curve:
        return (
            {**job, **subject.given} for job in sample_jobs(subject.image, subject.entry, curve)
        )
    random = subject.random("job")
    missing = [port.name for port in subject.ports if port.name not in subject.given]
    return (subject.redrawn(subject.given, missing, random) for _ in count())
