"""The `prove` workflow: finds the files, and gives each to the prover."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..diagnostics import UserError
from .rom import StrPath

if TYPE_CHECKING:
    from ..analysis.proving import Proof

TIMEOUT = 30


def prove(paths: StrPath | Iterable[StrPath], *, timeout: float = TIMEOUT) -> Iterator[Proof]:
    """Prove the formulas of `.uc` files, library modules, database files, and folders of them.

    Each formula gets `timeout` seconds. A file that cannot be read is a result like any other.
    """
    if not timeout >= 0:
        raise UserError(f"the time limit cannot be {timeout}", hint="give it in seconds")
    names = [paths] if isinstance(paths, str | os.PathLike) else paths
    return (proof for name in names for proof in _prove_path(os.fspath(name), timeout))


def _prove_path(name: str, timeout: float) -> Iterator[Proof]:
    from ..analysis import efd
    from ..analysis.proving import Proof, prove_source

    path, database = Path(name), efd.Prover(timeout)
    if not os.path.isdir(name):
        is_foreign = efd.is_database_file(path)
        yield from [database.prove(path)] if is_foreign else prove_source(name, timeout)
        return
    files = sorted(f for f in path.rglob("*") if f.suffix.lower() == ".uc" and f.is_file())
    for file in files:
        yield from prove_source(str(file), timeout)
    yield from map(database.prove, formulas := efd.formula_files(path))
    if not files and not formulas:
        hint = "name a folder with .uc files in it, or one of the Explicit-Formulas Database"
        error = UserError(f"{name} holds no formulas", hint=hint)
        yield Proof(name, "unreadable", name, reason=str(error))
