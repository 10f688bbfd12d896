"""Fault campaigns on a ROM, and the replay of one fault.

A *model* is a kind of fault. A *position* is a point of the run at which a model can strike, and is
written MODEL@CYCLE. A *finding* is an outcome that makes the campaign fail.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ..analysis.campaigns import Journal, Progress, Workers, run_campaign
from ..analysis.faults.campaign import (
    KINDS,
    SAFE,
    UNDEFINED,
    FaultCampaign,
    OutcomeCount,
    Tally,
    kinds_of,
    merged,
)
from ..analysis.faults.lab import Lab, Trial
from ..analysis.faults.models import MODEL_NAMES, MODELS
from ..analysis.faults.reference import Moment
from ..build_folder.evidence import FOLDER
from ..diagnostics import UserError
from ..simulator import Result
from .experiments import Experiment, SourceLine, model_called

FINDINGS = ("silent", SAFE, UNDEFINED)
"""The outcomes that make a campaign fail."""
_POSITION = re.compile(r"(\w+)@(?:(\d):)?(\d{1,18})", re.ASCII)
_NOTHING_TO_HIT = {
    "key": "no instruction picks a bit out of a secret",
    "swap": "no secret steers a jump, a selection or a swap",
    "constant": "no instruction reads a constant of data memory",
}


@dataclass(frozen=True)
class FaultOptions:
    """The faults that a campaign injects."""

    models: Sequence[str] = ()
    """The names of the fault models. Without any, all the single faults are injected."""
    sample: int | None = None
    """How many positions each model gets; None is all."""
    bit: int | None = None
    """The bit that flips or sticks; None draws one."""


@dataclass(frozen=True)
class ModelReport:
    """The outcomes of one fault model, by source line."""

    model: str
    positions: int
    lines: dict[SourceLine, OutcomeCount]
    is_split: bool
    """Whether two datapaths share the job. It then has stages, which each count cycles from 0."""

    @property
    def total(self) -> OutcomeCount:
        return sum(self.lines.values(), OutcomeCount())

    def position(self, moment: Moment) -> str:
        """A fault's position, in the form that `--replay` takes."""
        if self.is_split:
            return f"{self.model}@{moment.stage + 1}:{moment.cycle}"
        return f"{self.model}@{moment.cycle}"

    def record(self) -> dict[str, Any]:
        """The report as `--json` prints it."""

        def first(count: OutcomeCount) -> dict[str, str]:
            return {kind: self.position(count.first[kind]) for kind in KINDS if kind in count.first}

        lines = (
            line.record() | _counts(count) | {"first": first(count)}
            for line, count in self.lines.items()
        )
        return self._record_with(lines)

    def summary(self) -> dict[str, Any]:
        """The report as evidence: only the lines with findings.

        It has no positions, because those can reveal the key.
        """
        found = ((line, count) for line, count in self.lines.items() if _has_finding(count.kinds))
        return self._record_with(line.record() | _counts(count) for line, count in found)

    def _record_with(self, lines: Iterable[dict[str, Any]]) -> dict[str, Any]:
        totals = {"model": self.model, "positions": self.positions} | _counts(self.total)
        return totals | {"lines": list(lines)}


@dataclass(frozen=True)
class FaultReport:
    """The outcomes of a campaign. `status` and `cycles` are those of the run without a fault."""

    name: str
    status: str
    cycles: int
    models: dict[str, ModelReport]

    @property
    def passed(self) -> bool:
        return not any(_has_finding(each.total.kinds) for each in self.models.values())


@dataclass(frozen=True)
class Replay:
    """One fault, with what the run gives without it."""

    trial: Trial
    line: SourceLine
    expected: Result
    second_line: SourceLine | None = None
    """The line at which the second fault struck, if the model injects two."""

    @property
    def is_finding(self) -> bool:
        return _has_finding(kinds_of(self.trial))


def inject_faults(
    experiment: Experiment,
    options: FaultOptions,
    workers: Workers,
    progress: Progress | None = None,
) -> FaultReport:
    """Run a fault campaign. Its counts are saved, unless the user gave a secret."""
    campaign = _campaign(experiment, options)
    # Counts, positions and the campaign's identity all depend on the job's secrets. If they were
    # saved, anyone with the folder could use them to test a guess at a secret.
    may_save = not experiment.subject.given_secrets
    journal = None
    if experiment.folder and may_save:
        path = experiment.folder / FOLDER / f"faults-{campaign.identity[:8]}.journal"
        journal = Journal(path, campaign.identity, Tally, experiment.warn)
    tally = run_campaign(campaign, {}, merged, workers, journal, progress)

    reports: dict[str, ModelReport] = {}
    is_split = bool(experiment.subject.splitting)
    for model, positions in campaign.positions.items():
        lines = defaultdict[SourceLine, OutcomeCount](OutcomeCount)
        for address, count in tally.get(model, {}).items():
            lines[experiment.line(address)] += count
        reports[model] = ModelReport(model, positions, dict(sorted(lines.items())), is_split)
    reference = campaign.lab.reference
    records = [each.summary() for each in reports.values()] if may_save else []
    experiment.save("faults", {"sample": options.sample, "bit": options.bit, "models": records})
    return FaultReport(experiment.name, reference.result.status, reference.cycles, reports)


def _campaign(experiment: Experiment, options: FaultOptions) -> FaultCampaign:
    """The campaign that the options ask for. One in which no fault can strike is refused."""
    chosen = list(
        dict.fromkeys(model_called(name, MODEL_NAMES, "fault") for name in options.models)
    )
    if options.sample is not None and options.sample < 1:
        raise UserError(f"a sample cannot have {options.sample} positions", hint="give 1 or more")
    bit = _checked_bit(options.bit, experiment)
    campaign = FaultCampaign(experiment.subject, chosen or list(MODELS), options.sample, bit)
    if empty := [model for model in chosen if not campaign.positions[model]]:
        problem = f"the model {empty[0]} has no position in `{experiment.name}`"
        reason = _NOTHING_TO_HIT.get(empty[0], "no instruction has such a result")
        if not campaign.runs:
            raise UserError(problem, hint=reason)
        experiment.warn(f"{problem}: {reason}")
    return campaign


def replay_fault(experiment: Experiment, position: str, bit: int | None = None) -> list[Replay]:
    """Inject again the faults that a campaign with these settings has at one MODEL@CYCLE."""
    if not (match := _POSITION.fullmatch(position.strip())):
        hint = "write it as a campaign prints it, like random@1234"
        raise UserError(f"`{position[:60]}` is not MODEL@CYCLE", hint=hint)
    model = model_called(match[1], MODEL_NAMES, "fault")
    wanted = Moment(int(match[2] or 1) - 1, int(match[3]))
    lab = Lab(experiment.subject, _checked_bit(bit, experiment))
    in_stage = [each for each in lab.positions([model]) if each.stage == wanted.stage]
    found = [each for each in in_stage if each.cycle == wanted.cycle]
    if not found:
        hint = "give the inputs, --seed and --mode of the campaign"
        if nearest := min(in_stage, key=lambda p: abs(p.cycle - wanted.cycle), default=None):
            hint = f"the nearest is in cycle {nearest.cycle}; {hint}"
        raise UserError(f"there is no position {match[0]}", hint=hint)
    replays: list[Replay] = []
    for trial in map(lab.trial, found):
        line = experiment.line(trial.address)
        second_line = experiment.line(trial.second.address) if trial.second else None
        replays.append(Replay(trial, line, lab.reference.result, second_line))
    return replays


def _checked_bit(bit: int | None, experiment: Experiment) -> int | None:
    width = experiment.subject.image.target.slot_bits
    if bit is not None and not 0 <= bit < width:
        raise UserError(f"there is no bit {bit}", hint=f"a value has the bits 0 to {width - 1}")
    return bit


def _counts(count: OutcomeCount) -> dict[str, int]:
    return {"runs": count.runs} | {kind: count.kinds.get(kind, 0) for kind in KINDS}


def _has_finding(kinds: Iterable[str]) -> bool:
    return any(kind in FINDINGS for kind in kinds)
