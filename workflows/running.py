"""The `run` workflow: simulates jobs on a ROM, and compares the results with what they expect."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from ..build_folder.contents import RomContents
from ..diagnostics import limits
from ..files import StrPath
from ..jobs.job import Given, Job, JobResult
from ..jobs.job_files import jobs_in
from ..simulator import Result


@dataclass(frozen=True)
class RunOptions:
    """How jobs are run. With `mode` or `datapaths`, a new system of coprocessors runs them."""

    entry: str | None = None
    max_cycles: int = limits.MAX_CYCLES
    mode: str | int | None = None
    datapaths: int | None = None


def run_job(contents: RomContents, inputs: Mapping[str, Given], options: RunOptions) -> Result:
    """Simulate one job that has only inputs."""
    runner = _Runner(contents, options)
    (done,) = runner.run([runner.maker.plain_job(inputs)])
    return done.result


def run_jobs(
    contents: RomContents,
    file: StrPath | None,
    values: Mapping[str, Given] | None,
    options: RunOptions,
) -> Iterator[JobResult]:
    """Simulate each row of a job file, or one job without a file. All jobs share `values`."""
    runner = _Runner(contents, options)
    return runner.run(jobs_in(runner.maker, file, values))


class _Runner:
    """Runs the jobs of one entry: on the ROM's own core, or on a system of coprocessors."""

    def __init__(self, contents: RomContents, options: RunOptions) -> None:
        self._contents = contents
        self._max_cycles = options.max_cycles
        self._entry = contents.entry(options.entry)
        self._system = None
        if options.mode is not None or options.datapaths is not None:
            from .modes import CoprocessorMode  # most runs start faster without it

            curve = contents.provenance.recipe.curve
            self._system = CoprocessorMode(
                contents.image, self._entry, curve, options.mode, options.datapaths
            )
        self.maker = contents.job_maker(self._system.entry if self._system else self._entry)

    def run(self, jobs: Iterable[Job]) -> Iterator[JobResult]:
        contents = self._contents
        if self._system:
            for job, result in self._system.run(jobs, self._max_cycles):
                yield contents.judged(job, result)
        else:
            for job in jobs:
                result = contents.core.run(self._entry, job.inputs, self._max_cycles)
                yield contents.judged(job, result)
