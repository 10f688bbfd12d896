"""What `faults` and `leakage` share: a build folder, opened for a campaign."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ..analysis.subjects import Subject
from ..diagnostics import UserError
from .evidence import save_evidence
from .jobs import Given, job_maker
from .modes import Mode
from .rom import StrPath, load

Warn = Callable[[str], None]

_EXCERPT = 60


class Line(NamedTuple):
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
        folder: StrPath,
        values: Mapping[str, Given] | None,
        entry: str | None,
        mode: str | int | None,
        seed: int,
        max_cycles: int,
    ) -> None:
        self.folder, self._rom = Path(folder), load(folder)
        image, curve, chosen = self._rom._image, self._rom._recipe.curve, self._rom._entry(entry)
        system = None if mode is None else Mode(image, chosen, curve, mode, None)
        self._name, self._mode = chosen.name, system and system.name
        seen = system.entry if system else chosen
        self.maker = job_maker(image, seen)

        cells = [(name, value, None) for name, value in (values or {}).items()]
        named = {self.maker.require(name, None) for name, _, _ in cells}
        drawn = [p.name for p in seen.inputs if (p.secret or p.random) and p.name not in named]
        job = self.maker.job([*cells, *((name, 0, None) for name in drawn)])
        if job.expected or job.expected_status:
            name = next(iter(job.expected), "status")
            raise UserError(f"`{name}` is not an input", hint="a campaign takes inputs alone")
        self.subject = Subject(
            image=image,
            entry=system.first if system else chosen,
            ports=seen.inputs,
            given={name: value for name, value in job.inputs.items() if name not in drawn},
            order=curve.order if curve else 0,
            splitting=system.splitting if system else None,
            seed=seed,
            max_cycles=max_cycles,
        )

    @property
    def name(self) -> str:
        return self._name + f" in mode {self._mode}" * bool(self._mode)

    def line(self, address: int) -> Line:
        if origin := self.subject.image.origins.get(address):
            return Line(*origin, self._rom._made.source_line(origin).strip())
        return Line("", address, "")

    def save(self, name: str, record: Mapping[str, object], warn: Warn) -> None:
        """A folder that cannot be written is no reason to withhold the results."""
        try:
            save_evidence(self.subject.image, self._rom._made, name, {**self._settings(), **record})
        except UserError as error:
            warn(error.diagnostics[0].message)

    def _settings(self) -> dict[str, Any]:
        """Of the secrets that were given, only the names."""
        subject = self.subject
        public = {p.name for p in subject.ports if p.name in subject.given} - {
            *subject.given_secrets
        }
        return {
            "entry": self._name,
            "mode": self._mode,
            "seed": subject.seed,
            "inputs": {name: hex(subject.given[name]) for name in sorted(public)},
            "given_secrets": subject.given_secrets,
        }
