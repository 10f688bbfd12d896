"""The `report` workflow: one HTML page about a build folder."""

from collections.abc import Mapping
from pathlib import Path

from ...analysis.profiling.profile import profile
from ..jobs import Given
from ..loading import load_contents
from ..names import StrPath
from ..outputs import Kind, Output, require_outside
from .code import Code
from .page import page
from .runs import runs_of
from .verdicts import saved_verdicts

_NAME = "report.html"
_REPORT = Kind("report", b'<meta name="generator" content="ucurve">', "name another file with -o")


def report(
    folder: StrPath, values: Mapping[str, Given] | None = None, *, output: StrPath | None = None
) -> Path:
    """Write the page, and give its path. Each entry runs once, on those `values` that it takes."""
    contents = load_contents(Path(folder))
    image, made = contents.image, contents.made
    file = Path(folder, _NAME) if output is None else Path(output)
    destination = Output(file, _REPORT, made.read)
    runs = runs_of(contents, values or {})
    secrets = [name for run in runs for name in run.given_secrets]
    hint = "name another file with -o, or let the secrets be drawn"
    require_outside(made.folder, file, secrets, hint)
    code = Code(image, made, contents.disassembly)
    profiles = [profile(image, run.entry, run.job, run.result, code.texts) for run in runs]
    text = page(image, made, code, list(zip(runs, profiles, strict=True)), saved_verdicts(contents))
    destination.write(text.encode(errors="replace"), makes_folder=True)
    return file
