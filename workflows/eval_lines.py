"""The `ucurve eval` command that shows a broken contract, for the hint of its error."""

import shlex
from collections.abc import Generator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from ..analysis.contracts.breaches import Breach, BrokenContract


def eval_line(
    source: str,
    breach: Breach,
    curve: str | None,
    parameters: Mapping[str, str],
    job_file: str | None = None,
) -> str:
    """The command that traces the job of a breach.

    With a `job_file`, the command names that file and none of the job's values, which may be
    secret.
    """
    words = ["ucurve", "eval", source, "--entry", breach.routine]
    if curve:
        words += ["-c", curve]
    for name, value in parameters.items():
        words += ["-D", f"{name}={value}"]
    if job_file:
        words += ["--inputs", job_file]
    else:
        words += [f"{name}={value:#x}" for name, value in breach.inputs.items()]
    return shlex.join([*words, "--trace"])


@contextmanager
def with_eval_line(
    source: str, curve: str | None, parameters: Mapping[str, str]
) -> Generator[None]:
    """Add the command to the hint of a `BrokenContract` that the block raises."""
    try:
        yield
    except BrokenContract as error:
        line = eval_line(source, error.breach, curve, parameters, error.job_file)
        hint = f"correct the code, or its contract. To see each step: {line}"
        error.diagnostics = [replace(error.diagnostics[0], hint=hint)]
        raise
