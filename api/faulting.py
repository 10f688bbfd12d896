"""Fault campaigns on a build folder, and the replay of one fault."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from warnings import warn as python_warning

from ..analysis.campaigns import Journal, Progress, Workers, run_campaign
from ..analysis.faults.campaign import (
    KINDS,
    SAFE,
    UNDEFINED,
    Count,
    FaultCampaign,
    Tally,
    kinds_of,
    merged,
)
from ..analysis.faults.lab import Lab, Trial
from ..analysis.faults.models import MODELS
from ..analysis.faults.reference import Moment
from ..diagnostics import UserError, did_you_mean, limits, listed
from ..simulator import Result
from .evidence import FOLDER
from .experiments import Experiment, Line, Warn
from .jobs import Given
from .rom import StrPath

FINDINGS = ("silent", SAFE, UNDEFINED)
_POSITION = re.compile(r"(\w+)@(?:(\d):)?(\d{1,18})", re.ASCII)
_NOTHING_TO_HIT = {
    "key": "no instruction picks a bit out of a secret",
    "swap": "no secret steers a jump, a selection or a swap",
    "constant": "no instruction reads a constant of data memory",
}


@dataclass(frozen=True)
class ModelReport:
    model: str
    positions: int
    lines: dict[Line, Count]
    is_split: bool

    @property
    def total(self) -> Count:
        return sum(self.lines.values(), Count())

    def position(self, moment: Moment) -> str:
        """As `replay` takes it."""
        return f"{self.model}@" + f"{moment.stage + 1}:" * self.is_split + str(moment.cycle)

    def record(self, with_positions: bool = True) -> dict[str, Any]:
        def counts(count: Count) -> dict[str, Any]:
            return {"runs": count.runs} | {kind: count.kinds.get(kind, 0) for kind in KINDS}

        def line_record(line: Line, count: Count) -> dict[str, Any]:
            first = {
                kind: self.position(count.first[kind]) for kind in KINDS if kind in count.first
            }
            return line.record() | counts(count) | ({"first": first} if with_positions else {})

        lines = [line_record(*each) for each in self.lines.items()]
        return {
            "model": self.model,
            "positions": self.positions,
            **counts(self.total),
            "lines": lines,
        }


@dataclass(frozen=True)
class FaultReport:
    name: str
    status: str
    cycles: int
    """These two are of the run without a fault."""
    models: dict[str, ModelReport]

    @property
    def passed(self) -> bool:
        return not any(
            kind in each.total.kinds for each in self.models.values() for kind in FINDINGS
        )


@dataclass(frozen=True)
class Replay:
    trial: Trial
    line: Line
    expected: Result

    @property
    def is_finding(self) -> bool:
        return any(kind in FINDINGS for kind in kinds_of(self.trial))


def faults(
    folder: StrPath,
    values: Mapping[str, Given] | None = None,
    *,
    models: Iterable[str] = (),
    sample: int | None = None,
    bit: int | None = None,
    seed: int = 0,
    entry: str | None = None,
    mode: str | int | None = None,
    max_cycles: int = limits.MAX_CYCLES,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
    warn: Warn = python_warning,
) -> FaultReport:
    """Inject each model, or else all, at every position or at `sample` of them; save the counts."""
    chosen, workers = list(dict.fromkeys(map(_model_called, models))), Workers(jobs, scheduler)
    if sample is not None and sample < 1:
        raise UserError(f"a sample cannot have {sample} positions", hint="give 1 or more")
    experiment = Experiment(folder, values, entry, mode, seed, max_cycles)
    subject = experiment.subject
    campaign = FaultCampaign(subject, chosen or list(MODELS), sample, _checked(bit, experiment))
    if empty := [model for model in chosen if not campaign.positions[model]]:
        problem = f"the model {empty[0]} has no position in `{experiment.name}`"
        reason = _NOTHING_TO_HIT.get(empty[0], "no instruction has such a result")
        if not campaign.runs:
            raise UserError(problem, hint=reason)
        warn(f"{problem}: {reason}")

    path = experiment.folder / FOLDER / f"faults-{campaign.identity[:8]}.journal"
    journal = Journal(path, campaign.identity, Tally, warn)
    tally = run_campaign(campaign, {}, merged, workers, journal, progress)

    reports: dict[str, ModelReport] = {}
    for model, positions in campaign.positions.items():
        lines = defaultdict[Line, Count](Count)
        for address, count in tally.get(model, {}).items():
            lines[experiment.line(address)] += count
        by_line = dict(sorted(lines.items()))
        reports[model] = ModelReport(model, positions, by_line, bool(subject.splitting))
    reference = campaign.lab.reference
    records = [each.record(not subject.given_secrets) for each in reports.values()]
    experiment.save("faults", {"sample": sample, "bit": bit, "models": records}, warn)
    return FaultReport(experiment.name, reference.result.status, reference.cycles, reports)


def replay_fault(
    folder: StrPath,
    position: str,
    values: Mapping[str, Given] | None = None,
    *,
    bit: int | None = None,
    seed: int = 0,
    entry: str | None = None,
    mode: str | int | None = None,
    max_cycles: int = limits.MAX_CYCLES,
) -> list[Replay]:
    """The faults of one model at one instruction, as a campaign with these settings has them."""
    if not (match := _POSITION.fullmatch(position.strip())):
        hint = "write it as a campaign prints it, like random@1234"
        raise UserError(f"`{position[:60]}` is not MODEL@CYCLE", hint=hint)
    model, wanted = _model_called(match[1]), Moment(int(match[2] or 1) - 1, int(match[3]))
    experiment = Experiment(folder, values, entry, mode, seed, max_cycles)
    lab = Lab(experiment.subject, _checked(bit, experiment))
    in_stage = [each for each in lab.positions([model]) if each.stage == wanted.stage]
    if not (found := [each for each in in_stage if each.cycle == wanted.cycle]):
        hint = "give the inputs, --seed and --mode of the campaign"
        if nearest := min(in_stage, key=lambda p: abs(p.cycle - wanted.cycle), default=None):
            hint = f"the nearest is in cycle {nearest.cycle}; {hint}"
        raise UserError(f"there is no position {match[0]}", hint=hint)
    trials = map(lab.trial, found)
    return [Replay(each, experiment.line(each.address), lab.reference.result) for each in trials]


def _model_called(name: str) -> str:
    if name.lower() not in MODELS:
        hint = did_you_mean(name, MODELS, f"choose from {listed(MODELS)}")
        raise UserError(f"unknown fault model `{name[:60]}`", hint=hint)
    return name.lower()


def _checked(bit: int | None, experiment: Experiment) -> int | None:
    width = experiment.subject.image.target.slot_bits
    if bit is not None and not 0 <= bit < width:
        raise UserError(f"there is no bit {bit}", hint=f"a value has the bits 0 to {width - 1}")
    return bit
