"""The `prove` workflow: finds the files, and gives each to the prover."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..build_folder.earlier_build import files_written
from ..build_folder.evidence import save_evidence
from ..build_folder.loading import load_contents
from ..diagnostics import UserError
from ..files import StrPath
from ..files.outputs import log_notice

if TYPE_CHECKING:
    from ..analysis import efd
    from ..analysis.proving import Proof
    from ..analysis.proving.proofs import Progress

TIMEOUT = 30
"""The seconds that each formula gets by default."""
_BATCH = 24
"""How many database files a worker proves at a time."""


def prove(
    paths: StrPath | Iterable[StrPath],
    *,
    timeout: float = TIMEOUT,
    jobs: int | None = 1,
    progress: Progress | None = None,
) -> Iterator[Proof]:
    """Prove the formulas of `.uc` files, library modules, database files, and folders of them.

    For a build folder, it proves what the ROM was compiled from, and saves the verdicts there.
    Each formula gets `timeout` seconds. A file that cannot be read is a result like any other.
    A large database is shared among `jobs` processes; None is one for each core. The test of
    a program tells `progress` what it is at, how many jobs are done, and of how many.
    """
    if not timeout >= 0:
        raise UserError(f"the time limit cannot be {timeout}", hint="give it in seconds")
    names = [paths] if isinstance(paths, str | os.PathLike) else paths
    return (
        proof for name in names for proof in _prove_path(os.fspath(name), timeout, jobs, progress)
    )


def _prove_path(
    name: str, timeout: float, jobs: int | None, progress: Progress | None
) -> Iterator[Proof]:
    from ..analysis import efd
    from ..analysis.campaigns import Workers, parts_of
    from ..analysis.proving import Proof, prove_source

    path, database = Path(name), efd.DatabaseProver(timeout)
    if not os.path.isdir(name):
        if efd.is_database_file(path):
            yield database.prove(path)
        else:
            yield from prove_source(name, timeout, progress)
        return
    if files_written(path):
        yield from _prove_build(path, timeout, progress)
        return
    files = sorted(f for f in path.rglob("*") if f.suffix.lower() == ".uc" and f.is_file())
    for file in files:
        yield from prove_source(str(file), timeout, progress)
    formulas = efd.formula_files(path)
    if jobs == 1 or len(formulas) < 4 * _BATCH:
        yield from map(database.prove, formulas)
    else:
        yield from chain.from_iterable(parts_of(_Batches(database, formulas), Workers(jobs)))
    if not files and not formulas:
        hint = "name a folder with .uc files in it, or one of the Explicit-Formulas Database"
        error = UserError(f"{name} holds no formulas", hint=hint)
        yield Proof(name, "unreadable", name, reason=str(error))


def _prove_build(folder: Path, timeout: float, progress: Progress | None) -> Iterator[Proof]:
    """Prove the formulas that a build folder was compiled from, and save the verdicts there."""
    from ..analysis.proving import Proof, prove_subject
    from ..language.subjects import subjects_reached

    try:
        contents = load_contents(folder)
        if not (programs := contents.provenance.programs(contents.image.entries)):
            raise UserError(f"{folder} holds no formulas", hint="it was assembled, not compiled")
    except UserError as error:
        yield Proof(str(folder), "unreadable", str(folder), reason=str(error))
        return
    records: list[dict[str, Any]] = []
    for subject in subjects_reached(programs):
        proof = prove_subject(subject, subject.declaration.span.source.name, timeout, progress)
        records.append(proof_record(proof))
        yield proof
    if notice := save_evidence(contents, "prove", {"proofs": records}):
        log_notice(notice)


def proof_record(proof: Proof) -> dict[str, Any]:
    """A proof as `--json` prints it, and as the evidence stores it."""
    record: dict[str, Any] = {
        "formula": proof.formula,
        "verdict": proof.verdict,
        "file": proof.file,
        "on": proof.on,
        "cost": proof.cost,
        "degenerate": proof.degenerate,
        "reason": proof.reason,
    }
    if proof.doubles is not None:
        record["doubles"] = proof.doubles
    if breach := proof.counterexample:
        record["counterexample"] = {
            "curve": breach.curve,
            "inputs": {name: hex(value) for name, value in breach.inputs.items()},
            "outputs": {name: hex(value) for name, value in breach.outputs.items()},
            "wrong": breach.wrong,
        }
    return record


@dataclass(frozen=True)
class _Batches:
    """Database files as work in chunks. A worker's copy keeps the shapes that it has read."""

    prover: efd.DatabaseProver
    files: Sequence[Path]

    @property
    def chunks(self) -> int:
        return ceil(len(self.files) / _BATCH)

    def run(self, number: int) -> list[Proof]:
        first = number * _BATCH
        return [self.prover.prove(file) for file in self.files[first : first + _BATCH]]
