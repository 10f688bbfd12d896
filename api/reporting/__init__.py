"""The `report` workflow: one HTML page about a build folder."""

from collections.abc import Mapping
from pathlib import Path

from ...analysis.profiling.profile import profile
from ...diagnostics import UserError
from ..jobs import Given
from ..loading import load_contents
from ..names import StrPath
from ..replacing import replace_file
from .code import Code
from .page import is_report, page
from .runs import runs_of
from .verdicts import saved_verdicts

_NAME = "report.html"


def report(
    folder: StrPath, values: Mapping[str, Given] | None = None, *, output: StrPath | None = None
) -> Path:
    """Write the page, and give its path. Each entry runs once, on those `values` that it takes."""
    contents = load_contents(Path(folder))
    image, made = contents.image, contents.made
    file = Path(folder, _NAME) if output is None else Path(output)
    if file.is_dir() or (file.is_file() and file.stat().st_size and not is_report(file)):
        raise UserError(f"{file} is there already, and is no report", hint="name another with -o")
    runs = runs_of(contents, values or {})
    secrets = [name for run in runs for name in run.given_secrets]
    if secrets and file.resolve().is_relative_to(Path(folder).resolve()):
        message = f"the page would betray `{secrets[0]}`, and {file} is in the build folder"
        raise UserError(message, hint="name another file with -o, or let the secrets be drawn")
    code = Code(image, made, contents.disassembly)
    profiles = [profile(image, run.entry, run.job, run.result, code.texts) for run in runs]
    text = page(image, made, code, list(zip(runs, profiles, strict=True)), saved_verdicts(contents))
    replace_file(file, text.encode(errors="replace"), makes_folder=True)
    return file
