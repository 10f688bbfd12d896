"""What `faults` and `leakage` share: a ROM and a job, set up for a campaign."""

from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

from ..analysis.subjects import CampaignSubject
from ..build_folder.contents import RomContents
from ..build_folder.evidence import save_evidence
from ..diagnostics import UserError, did_you_mean, limits, listed
from ..jobs.job import Given
from .modes import CoprocessorMode

_EXCERPT = 60


class SourceLine(NamedTuple):
    """Without a source, an instruction is a line of its own, numbered by its address."""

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


class Experiment:
    def __init__(
        self,
        contents: RomContents,
        values: Mapping[str, Given] | None = None,
        entry: str | None = None,
        mode: str | int | None = None,
        seed: int = 0,
        max_cycles: int = limits.MAX_CYCLES,
        warn: Callable[[str], None] | None = None,
    ) -> None:
        self._contents, self.folder = contents, contents.made.folder
        self.warn = warn or (lambda text: contents.warnings.append(f"warning: {text}"))
        image, curve, chosen = contents.image, contents.made.recipe.curve, contents.entry(entry)
        system = None if mode is None else CoprocessorMode(image, chosen, curve, mode, None)
        self._name, self._mode = chosen.name, system and system.name
        seen = system.entry if system else chosen
        self.maker = contents.job_maker(seen)

        named = {self.maker.require(name, None) for name in values or {}}
        drawn = [p.name for p in seen.inputs if (p.secret or p.random) and p.name not in named]
        job = self.maker.plain_job(values or {}, dict.fromkeys(drawn, 0))
        self.subject = CampaignSubject(
            image=image,
            entry=system.first if system else chosen,
            ports=seen.inputs,
            given={name: value for name, value in job.inputs.items() if name not in drawn},
            order=contents.order,
            splitting=system.splitting if system else None,
            seed=seed,
            max_cycles=max_cycles,
        )

    @property
    def name(self) -> str:
        return f"{self._name} in mode {self._mode}" if self._mode else self._name

    def line(self, address: int) -> SourceLine:
        if origin := self.subject.image.origins.get(address):
            return SourceLine(*origin, self._contents.made.source_line(origin).strip())
        return SourceLine("", address, "")

    def save(self, name: str, record: Mapping[str, object]) -> None:
        if problem := save_evidence(self._contents, name, {**self._settings(), **record}):
            self.warn(problem)

    def _settings(self) -> dict[str, Any]:
        """Of the secrets that were given, only the names."""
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
    if name.lower() not in models:
        hint = did_you_mean(name, models, f"choose from {listed(models)}")
        raise UserError(f"unknown {kind} model `{name[:60]}`", hint=hint)
    return name.lower()
