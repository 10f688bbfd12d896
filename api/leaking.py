"""Simulated power traces of a ROM, and the fixed-against-random t-test on them."""

import csv
import math
import os
import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy

from ..analysis.campaigns import Journal, Progress, Workers, run_campaign
from ..analysis.leakage.campaign import Batch, Census, LeakageCampaign
from ..analysis.leakage.models import MODELS
from ..analysis.leakage.traces import TraceFile
from ..analysis.leakage.welch import THRESHOLD, Samples, welch_t
from ..diagnostics import UserError, limits, listed, plural
from .experiments import Experiment, Line, model_called
from .replacing import replace_file

_FEWEST_TRACES = 4
_MOST_NOISE = 1e30
_OUTLINE = 500
"""The points of the curve that is saved for a report."""


@dataclass(frozen=True)
class Leak:
    samples: int
    leaking: int
    """Those whose |t| is above the threshold."""
    max_t: float

    @staticmethod
    def of(t: Samples) -> "Leak":
        sizes = numpy.abs(t)
        return Leak(len(t), int((sizes > THRESHOLD).sum()), float(sizes.max()))

    def record(self) -> dict[str, Any]:
        return {"samples": self.samples, "leaking": self.leaking, "max_t": _rounded(self.max_t)}


@dataclass(frozen=True)
class LeakageReport:
    name: str
    model: str
    census: Census
    total: Leak
    lines: dict[Line, Leak]
    """A sample belongs to the line that the fixed job runs then."""
    files: list[Path]

    def record(self) -> dict[str, Any]:
        lines = [line.record() | leak.record() for line, leak in self.lines.items()]
        census = self.census
        lengths = {"shortest": census.shortest, "longest": census.longest, "cut": census.cut}
        counts = {"model": self.model, "traces": census.rows, **lengths}
        return counts | self.total.record() | {"lines": lines}


def trace_leakage(
    experiment: Experiment,
    output: Path,
    model: str,
    traces: int,
    noise: float,
    vary: Iterable[str],
    workers: Workers,
    progress: Progress | None = None,
) -> LeakageReport:
    """Write `traces.npy`, `inputs.csv`, `t.npy` and `t.png` to `output`, and save a summary."""
    model = model_called(model, MODELS, "leakage")
    _check_settings(traces, noise)
    subject, varied, warn = experiment.subject, _varied(experiment, vary), experiment.warn
    folder, secrets = experiment.folder, subject.given_secrets
    if secrets and folder and output.resolve().is_relative_to(folder.resolve()):
        message = f"the traces show `{secrets[0]}`, and {output} is in the build folder"
        raise UserError(message, hint="name another folder with -o, or let the secrets be drawn")
    campaign = LeakageCampaign(subject, model, varied, float(noise), traces)
    census = _record_traces(campaign, output, workers, progress, warn)
    if census.refused:
        warn(f"the program refused {census.refused:,} of the jobs, and that alone will show")

    recorded = TraceFile(output / "traces.npy", traces, campaign.samples)
    t, array = welch_t(recorded, campaign.samples), BytesIO()
    numpy.save(array, t)
    files = {"t.npy": array.getvalue()}
    try:
        from ..analysis.leakage.plot import plotted
    except ImportError:
        warn("there is no plot without matplotlib; `pip install 'ucurve[plot]'` brings it")
        (output / "t.png").unlink(missing_ok=True)  # it would be of other traces
    else:
        title = f"{experiment.name}: {model}, {traces:,} traces (a model, and no measurement)"
        files["t.png"] = plotted(next(iter(recorded)), t, title)
    for name, content in files.items():
        replace_file(output / name, content)
    _write_inputs(campaign, varied, output / "inputs.csv")

    paths = [output / name for name in ("traces.npy", "inputs.csv", *files)]
    lines = _by_line(experiment, campaign.addresses(0), t)
    report = LeakageReport(experiment.name, model, census, Leak.of(t), lines, paths)
    saved = {"vary": varied, "noise": noise} | report.record()
    saved["lines"] = [line for line in saved["lines"] if line["leaking"]]
    if not secrets:  # the shape of the curve can spell the key
        parts = numpy.array_split(numpy.abs(t), min(_OUTLINE, len(t)))
        saved["outline"] = [_rounded(float(part.max())) for part in parts]
    experiment.save("leakage", saved)
    return report


def _check_settings(traces: int, noise: float) -> None:
    if traces < _FEWEST_TRACES:
        hint = f"it needs {_FEWEST_TRACES} at the least: two fixed, and two random"
        raise UserError(f"there is no t-test on {plural(traces, 'trace')}", hint=hint)
    if not 0 <= noise <= _MOST_NOISE:
        raise UserError(f"the noise cannot be {noise}", hint="it is a standard deviation, in bits")


def _varied(experiment: Experiment, names: Iterable[str]) -> list[str]:
    subject, names = experiment.subject, [names] if isinstance(names, str) else names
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
    """The traces of an earlier campaign stay until these are complete."""
    output.mkdir(parents=True, exist_ok=True)
    file = TraceFile(output / "traces.part", campaign.rows, campaign.samples)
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

    census = run_campaign(campaign, Census(), appended, workers, journal, progress)
    os.replace(file.path, output / "traces.npy")
    return census


def _write_inputs(campaign: LeakageCampaign, varied: Sequence[str], path: Path) -> None:
    """A job file with what differs from row to row. A secret that was given is left blank."""
    subject = campaign.subject
    names = [name for name in campaign.job(0) if name in varied or name not in subject.given]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(names)
        for row in range(campaign.rows):
            job = dict(campaign.job(row))
            for name in subject.given_secrets:
                job[name] = job[name] if row % 2 and name in varied else []
            cells = (job[name] if isinstance(job[name], list) else [job[name]] for name in names)
            writer.writerow(" ".join(map(hex, cell)) for cell in cells)


def _by_line(experiment: Experiment, addresses: Sequence[int], t: Samples) -> dict[Line, Leak]:
    lines = {address: experiment.line(address) for address in set(addresses)}
    samples: dict[Line, list[int]] = {}
    for sample, address in enumerate(addresses):
        samples.setdefault(lines[address], []).append(sample)
    return {line: Leak.of(t[samples[line]]) for line in sorted(samples)}


def _rounded(t: float) -> float | None:
    """JSON has no infinity."""
    return round(t, 2) if math.isfinite(t) else None
