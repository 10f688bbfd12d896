"""Reads the verdicts that other commands have saved in a build folder.

The records below have those fields of the `evidence/*.json` files that the page shows.
"""

from typing import NamedTuple

from msgspec import Struct

from ..build_folder.contents import RomContents
from ..build_folder.evidence import FORMAT, evidence_file, subject_of
from ..diagnostics import UserError, limits
from ..files import read_source
from ..files.documents import DocumentKind, decoded
from ..isa import Origin

_DOCUMENT = DocumentKind(FORMAT, "verdict", "the saved verdict", hint="")


class _Record(Struct, kw_only=True):
    """The digests by which every saved verdict names its build."""

    image: str
    context: str


class _Proof(Struct):
    formula: str
    verdict: str
    file: str
    on: str | None
    degenerate: list[str]
    reason: str | None


class _Proofs(_Record):
    proofs: list[_Proof]


class _Check(Struct):
    entry: str
    check: str
    holds: bool | None
    reason: str
    address: int | None


class _Checks(_Record):
    verdicts: list[_Check]


class _Line(Struct, kw_only=True):
    file: str = ""
    line: int = 0
    address: int | None = None

    @property
    def origin(self) -> Origin | None:
        return Origin(self.file, self.line) if self.file else None


class _Outcomes(_Line, kw_only=True):
    runs: int
    detected: int
    harmless: int
    silent: int
    hung: int
    safe: int
    undefined: int

    @property
    def findings(self) -> int:
        return self.silent + self.safe + self.undefined


class _Model(_Outcomes, kw_only=True):
    model: str
    positions: int
    lines: list[_Outcomes]


class _Faults(_Record):
    entry: str
    mode: str | None
    models: list[_Model]


class _Leak(_Line, kw_only=True):
    samples: int
    leaking: int
    max_t: float | None


class _Leakage(_Record):
    entry: str
    mode: str | None
    model: str
    vary: list[str]
    traces: int
    tests: int = 1
    samples: int = 0
    leaking: int | None = None
    """The number of leaking samples. None if it was not saved, as it could betray a given secret.
    """
    max_t: float | None = None
    lines: list[_Leak] = []
    outline: list[float | None] = []
    """The curve to draw: for each stretch of samples, the largest |t| that both halves confirm."""


class Saved(NamedTuple):
    """A saved verdict about this very build, or else why the one in the folder cannot be shown."""

    record: _Record | None
    problem: str = ""


_RECORDS = {"prove": _Proofs, "verify": _Checks, "faults": _Faults, "leakage": _Leakage}


def saved_verdicts(contents: RomContents) -> dict[str, Saved]:
    """The verdicts in a build folder, by the command that saves each."""
    subject, provenance = subject_of(contents), contents.provenance

    def saved(name: str) -> Saved:
        assert provenance.folder
        if not (path := evidence_file(provenance.folder, name)).exists():
            return Saved(None)
        try:
            source = read_source(path, limits.DATA_BYTES)
            record = decoded(source, _RECORDS[name], _DOCUMENT)
        except UserError:
            return Saved(None, "the saved verdict cannot be read")
        if record.image != subject["image"]:
            return Saved(None, "the saved verdict is about other words")
        if record.context != subject["context"]:
            return Saved(None, "the sources, the ports or the target have changed since")
        return Saved(record)

    return {name: saved(name) for name in _RECORDS}
