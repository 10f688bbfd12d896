"""What `faults` and `leakage` share: a ROM and a job, set up for a campaign."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..analysis.subjects import CampaignSubject
from ..build_folder.contents import RomContents
from ..build_folder.evidence import save_evidence
from ..diagnostics import UserError, did_you_mean, limits, listed
from ..jobs.job import Given
from .modes import CoprocessorMode

_EXCERPT = 60


class SourceLine(NamedTuple):
    """The source line that findings are counted for.

    An instruction without a source is a line of its own: `file` is empty, and `line` is its
    address.
    """

    file: str
    line: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.file else f"address {self.line}"

    @property
    def excerpt(self) -> str:
        return self.text if len(self.text) <= _EXCERPT else self.text[: _EXCERPT - 3] + "..."

    def record(self) -> dict[str, Any]:
        return {"file": self.file, "line": self.line} if self.file else {"address": self.line}


@dataclass(frozen=True)
class ExperimentOptions:
    """The job that a campaign experiments on."""

    values: Mapping[str, Given] = field(default_factory=dict[str, Given])
    """The inputs that the user gives. The secret and `random` inputs that it lacks are drawn."""
    entry: str | None = None
    mode: str | int | None = None
    seed: int = 0
    max_cycles: int = limits.MAX_CYCLES


class Experiment:
    """A job on a ROM, set up as the `subject` of a campaign.

    The experiment also maps addresses to source lines, and saves the evidence. Warnings go to
    `warn`, or by default among the ROM's warnings.
    """

    def __init__(
        self,
        contents: RomContents,
        options: ExperimentOptions,
        warn: Callable[[str], None] | None = None,
    ) -> None:
        self._contents = contents
        self.folder = contents.provenance.folder
        self.warn = warn or (lambda text: contents.warnings.append(f"warning: {text}"))
        entry = contents.entry(options.entry)
        self._name = entry.name
        system = None
        if options.mode is not None:
            curve = contents.provenance.recipe.curve
            system = CoprocessorMode(contents.image, entry, curve, options.mode, None)
        self._mode = system.name if system else None
        interface = system.entry if system else entry
        self.maker = contents.job_maker(interface)

        named = {self.maker.require(name, None) for name in options.values}
        secrets = [port.name for port in interface.inputs if port.secret or port.random]
        drawn = [name for name in secrets if name not in named]
        job = self.maker.plain_job(options.values, dict.fromkeys(drawn, 0))
        self.subject = CampaignSubject(
            image=contents.image,
            entry=system.first if system else entry,
            ports=interface.inputs,
            given={name: value for name, value in job.inputs.items() if name not in drawn},
            order=contents.order,
            splitting=system.splitting if system else None,
            seed=options.seed,
            max_cycles=options.max_cycles,
        )

    @property
    def name(self) -> str:
        return f"{self._name} in mode {self._mode}" if self._mode else self._name

    def line(self, address: int) -> SourceLine:
        if origin := self.subject.image.origins.get(address):
            return SourceLine(*origin, self._contents.provenance.source_line(origin).strip())
        return SourceLine("", address, "")

    def save(self, name: str, record: Mapping[str, object]) -> None:
        """Save a campaign's record as evidence in the build folder, with the job's settings."""
        if problem := save_evidence(self._contents, name, {**self._settings(), **record}):
            self.warn(problem)

    def _settings(self) -> dict[str, Any]:
        """The job's settings, for the evidence. A secret that was given appears only by name."""
        subject = self.subject
        public = (p.name for p in subject.ports if not p.secret and not p.random)
        return {
            "entry": self._name,
            "mode": self._mode,
            "seed": subject.seed,
            "inputs": {name: hex(subject.given[name]) for name in sorted(public)},
            "given_secrets": subject.given_secrets,
        }


def model_called(name: str, models: Collection[str], kind: str) -> str:
    """The model that the user's `name` stands for. `kind` is "fault" or "leakage"."""
    if name.lower() not in models:
        hint = did_you_mean(name, models, f"choose from {listed(models)}")
        raise UserError(f"unknown {kind} model `{name[:60]}`", hint=hint)
    return name.lower()
