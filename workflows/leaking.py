"""Simulated power traces of a ROM, and the fixed-against-random t-test on them."""

import csv
import math
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper
from pathlib import Path
from typing import Any

import numpy

from ..analysis.campaigns import Journal, Progress, Workers, run_campaign
from ..analysis.leakage.campaign import Batch, Census, LeakageCampaign
from ..analysis.leakage.models import MODELS
from ..analysis.leakage.traces import TraceFile
from ..analysis.leakage.welch import FEWEST_TRACES, THRESHOLD, Assessment, Samples, assess
from ..diagnostics import UserError, limits, listed, plural
from ..files.outputs import OutputFile, OutputKind, require_outside
from ..files.writing import explaining_failure, locked
from .experiments import Experiment, SourceLine, model_called

_FEWEST_TRACES = 4
"""The fewest traces for any t-test. Confirming a leak in both halves takes `FEWEST_TRACES`."""
_MOST_NOISE = 1e30
_OUTLINE = 500
"""The number of points in the curve of |t| that is saved for a report."""
_HINT = "name another folder with -o"
_ARRAY = OutputKind("array", rb"\A\x93NUMPY", _HINT)
_FILES = {
    "traces.npy": _ARRAY,
    "inputs.csv": OutputKind("table", rb'\A[\w.,\[\]]+\r\n(?:0x[0-9a-f]+|[ ,]|"")+\r\n', _HINT),
    "t.npy": _ARRAY,
    "t_halves.npy": _ARRAY,
    "t.png": OutputKind("plot", rb"\A\x89PNG", _HINT),
}
_UNFINISHED = "traces.part"
"""The name of the traces while they are being recorded."""
_LOCK = ".ucurve-tracing"
"""The lock by which two campaigns in one folder take turns, and do not mix their rows."""


@dataclass(frozen=True)
class LeakageOptions:
    """The traces that a campaign simulates, and the folder that they go to."""

    output: Path
    model: str
    traces: int
    noise: float
    """The standard deviation of the noise, in bits."""
    vary: Sequence[str] = ()
    """The inputs that are drawn for the random traces. Without any, the secrets are."""


@dataclass(frozen=True)
class Leak:
    """The outcome of the t-test on some samples."""

    samples: int
    leaking: int
    """The number of samples that leak.

    A sample leaks if its t value is beyond the threshold in both halves of the traces, with the
    same sign.
    """
    max_t: float
    """The largest |t| over all the traces."""

    @staticmethod
    def of(t: Samples, confirmed: Samples) -> "Leak":
        return Leak(len(t), int((confirmed > THRESHOLD).sum()), float(numpy.abs(t).max()))

    def record(self) -> dict[str, Any]:
        return {"samples": self.samples, "leaking": self.leaking, "max_t": _rounded(self.max_t)}


@dataclass(frozen=True)
class LeakageReport:
    name: str
    model: str
    census: Census
    """The number of traces, and their lengths."""
    total: Leak
    lines: dict[SourceLine, Leak]
    """The outcome for each line. A sample belongs to the line that the fixed job runs then."""
    files: list[Path]

    def record(self) -> dict[str, Any]:
        lines = [line.record() | leak.record() for line, leak in self.lines.items()]
        census = self.census
        lengths = {"shortest": census.shortest, "longest": census.longest, "cut": census.cut}
        counts = {"model": self.model, "traces": census.rows, **lengths}
        return counts | self.total.record() | {"lines": lines}


def trace_leakage(
    experiment: Experiment,
    options: LeakageOptions,
    workers: Workers,
    progress: Progress | None = None,
) -> LeakageReport:
    """Write the traces and their tests to the output folder, and save a summary as evidence."""
    output, traces, warn = options.output, options.traces, experiment.warn
    model = model_called(options.model, MODELS, "leakage")
    _check_settings(traces, options.noise)
    varied = _varied(experiment, options.vary)
    files = _output_files(experiment, output)
    if traces < FEWEST_TRACES:
        warn(f"no leak can be found in {traces} traces: the two halves need {FEWEST_TRACES}")

    campaign = LeakageCampaign(experiment.subject, model, varied, float(options.noise), traces)
    with explaining_failure(output, _HINT), locked(output, _LOCK):
        census = _record_traces(campaign, output, workers, progress, warn)
        files["traces.npy"].take(output / _UNFINISHED)
        if census.refused:
            warn(f"the program refused {census.refused:,} of the jobs, and that alone will show")
        _write_inputs(campaign, varied, files["inputs.csv"])
        recorded = TraceFile(output / "traces.npy", traces, campaign.samples)
        tests = assess(recorded, traces, campaign.samples)
        files["t.npy"].write(_npy(tests.t))
        files["t_halves.npy"].write(_npy(tests.halves))
        try:
            from ..analysis.leakage.plot import plotted
        except ImportError:
            files.pop("t.png").remove()  # it would be of other traces
            warn("there is no plot without matplotlib; `pip install 'ucurve[plot]'` brings it")
        else:
            title = f"{experiment.name}: {model}, {traces:,} traces (a model, and no measurement)"
            files["t.png"].write(plotted(next(iter(recorded)), tests.halves, title))

    total = Leak.of(tests.t, tests.confirmed)
    lines = _by_line(experiment, campaign.addresses(0), tests)
    paths = [file.path for file in files.values()]
    report = LeakageReport(experiment.name, model, census, total, lines, paths)
    saved = {"vary": varied, "noise": options.noise, "tests": 2, "model": model, "traces": traces}
    # The figures depend on the fixed job, so they could be used to test a guess at its secrets.
    if not experiment.subject.given_secrets:
        saved |= _figures(report, tests)
    experiment.save("leakage", saved)
    return report


def _output_files(experiment: Experiment, folder: Path) -> dict[str, OutputFile]:
    """The campaign's outputs by name. Any that may not be written is refused now."""
    hint = f"{_HINT}, or let the secrets be drawn"
    for name in (*_FILES, _UNFINISHED):
        require_outside(experiment.folder, folder / name, experiment.subject.given_secrets, hint)
    files = {
        name: OutputFile(folder / name, kind, notify=experiment.warn)
        for name, kind in _FILES.items()
    }
    OutputFile(folder / _UNFINISHED, _ARRAY)  # refuses a file of the user's with that name
    return files


def _figures(report: LeakageReport, tests: Assessment) -> dict[str, Any]:
    """The results as evidence: the totals, the lines that leak, and an outline of |t|."""
    figures = report.record()
    figures["lines"] = [line for line in figures["lines"] if line["leaking"]]
    parts = numpy.array_split(tests.confirmed, min(_OUTLINE, report.total.samples))
    figures["outline"] = [_rounded(float(part.max())) for part in parts]
    return figures


def _npy(array: Samples) -> bytes:
    file = BytesIO()
    numpy.save(file, array)
    return file.getvalue()


def _check_settings(traces: int, noise: float) -> None:
    if traces < _FEWEST_TRACES:
        hint = f"it needs {_FEWEST_TRACES} at the least: two fixed, and two random"
        raise UserError(f"there is no t-test on {plural(traces, 'trace')}", hint=hint)
    if not 0 <= noise <= _MOST_NOISE:
        raise UserError(f"the noise cannot be {noise}", hint="it is a standard deviation, in bits")


def _varied(experiment: Experiment, names: Iterable[str]) -> list[str]:
    """The inputs that the random traces draw: those that are named, or else the secrets."""
    subject = experiment.subject
    varied = list(dict.fromkeys(experiment.maker.require(name, None) for name in names))
    inputs = dict.fromkeys([*(port.name for port in subject.ports), *subject.given])
    hint = f"name some of its inputs with --vary: {listed(inputs) or 'the job has none'}"
    if unknown := [name for name in varied if name not in inputs]:
        raise UserError(f"`{unknown[0]}` is not an input of the job", hint=hint)
    if not varied and not subject.keys:
        raise UserError(f"`{experiment.name}` has no secret input to vary", hint=hint)
    return varied or subject.keys


def _record_traces(
    campaign: LeakageCampaign,
    output: Path,
    workers: Workers,
    progress: Progress | None,
    warn: Callable[[str], None],
) -> Census:
    """Record the traces, or resume from their journal.

    They go to the unfinished file, so that earlier traces stay until these are complete.
    """
    file = TraceFile(output / _UNFINISHED, campaign.rows, campaign.samples)
    journal = Journal(output / "traces.journal", campaign.identity, Census, warn)
    _, census = journal.read() or (0, None)
    if not census or not file.holds(census.rows):
        journal.discard()
        file.path.unlink(missing_ok=True)
        if (size := file.offset(campaign.rows)) > shutil.disk_usage(output).free:
            message = f"{output} has no room for {size // limits.MEGABYTE:,} MB of traces"
            raise UserError(message, hint="ask for fewer, or name another folder with -o")

    def appended(census: Census, batch: Batch) -> Census:
        file.write(census.rows, batch.traces)
        return census + batch.census

    return run_campaign(campaign, Census(), appended, workers, journal, progress)


def _write_inputs(campaign: LeakageCampaign, varied: Sequence[str], output: OutputFile) -> None:
    """Write a job file with the inputs that differ from trace to trace.

    A secret that the user gave is left blank, except in the rows that draw another value for it.
    """
    subject = campaign.subject
    names = [name for name in campaign.job(0) if name in varied or name not in subject.given]
    secrets = subject.given_secrets
    with output.open() as stream, TextIOWrapper(stream, "utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(names)
        for row in range(campaign.rows):
            job = campaign.job(row)
            is_random_row = row % 2 == 1
            blank = [name for name in secrets if not (is_random_row and name in varied)]
            writer.writerow("" if name in blank else _cell(job[name]) for name in names)


def _cell(value: int | list[int]) -> str:
    """An input as a job file has it. A PicoBlaze's port takes several values."""
    return " ".join(map(hex, value)) if isinstance(value, list) else hex(value)


def _by_line(
    experiment: Experiment, addresses: Sequence[int], tests: Assessment
) -> dict[SourceLine, Leak]:
    lines = {address: experiment.line(address) for address in set(addresses)}
    samples: dict[SourceLine, list[int]] = {}
    for sample, address in enumerate(addresses):
        samples.setdefault(lines[address], []).append(sample)
    t, confirmed = tests.t, tests.confirmed
    return {line: Leak.of(t[at], confirmed[at]) for line, at in sorted(samples.items())}


def _rounded(t: float) -> float | None:
    """A t-value for JSON, which has no infinity: None stands for that."""
    return round(t, 2) if math.isfinite(t) else None
