"""The `cosim` workflow: runs jobs on a Verilog core and the simulator, and compares each step."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..build_folder.contents import RomContents
from ..diagnostics import limits
from ..files import StrPath
from ..hardware.cosim import cosimulate
from ..isa import Entry
from ..jobs.job import Given, JobResult, only_job
from ..jobs.job_files import jobs_in
from .rtl import verilog
from .waveforms import waveform_file


@dataclass(frozen=True)
class CosimOptions:
    entry: str | None = None
    max_cycles: int = limits.MAX_CYCLES
    interrupts: Sequence[int] = ()
    """The cycles in which a PicoBlaze's interrupt is raised."""
    simulator: str | None = None
    """The program that runs the Verilog."""
    rtl: StrPath | None = None
    """A folder of `ucurve rtl` to take the Verilog from."""


def cosimulate_jobs(
    contents: RomContents,
    file: StrPath | None,
    values: Mapping[str, Given] | None,
    options: CosimOptions,
) -> Iterator[JobResult]:
    """Co-simulate each row of a job file, or one job without a file."""
    entry = _chosen_entry(contents, options)
    jobs = list(jobs_in(contents.job_maker(entry), file, values))
    results = cosimulate(
        contents.image,
        verilog(contents.image, contents.provenance.name, options.rtl),
        entry,
        [job.inputs for job in jobs],
        options.max_cycles,
        options.simulator,
        options.interrupts,
    )
    # The results end early at the first error.
    return (contents.judged(job, result) for job, result in zip(jobs, results, strict=False))


def cosimulate_with_waves(
    contents: RomContents,
    file: Path | None,
    values: Mapping[str, Given],
    options: CosimOptions,
    vcd: Path,
) -> JobResult:
    """Co-simulate one job, and write the Verilog's own waves to `vcd`."""
    entry = _chosen_entry(contents, options)
    job = only_job(jobs_in(contents.job_maker(entry), file, values))
    design = verilog(contents.image, contents.provenance.name, options.rtl)
    files_read = [file] if file else []
    if options.rtl:
        files_read += [Path(options.rtl, name) for name in design.files]
    with waveform_file(contents, entry, vcd, files_read).open() as stream:
        (result,) = cosimulate(
            contents.image,
            design,
            entry,
            [job.inputs],
            options.max_cycles,
            options.simulator,
            options.interrupts,
            stream,
        )
    return contents.judged(job, result)


def _chosen_entry(contents: RomContents, options: CosimOptions) -> Entry:
    if options.interrupts:
        contents.require_ports()
    return contents.entry(options.entry)
