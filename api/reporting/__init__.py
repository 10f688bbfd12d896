"""The `report` workflow: one HTML page about a build folder."""

from collections.abc import Mapping
from pathlib import Path

from ...analysis.profiling.profile import profile
from ...diagnostics import UserError
from ..jobs import Given
from ..replacing import replace_file
from ..rom import StrPath, load
from .code import Code
from .page import is_report, page
from .runs import runs_of
from .verdicts import saved_verdicts

_NAME = "report.html"


def report(
    folder: StrPath, values: Mapping[str, Given] | None = None, *, output: StrPath | None = None
) -> Path:
    """Write the page, and give its path. Each entry runs once, on those `values` that it takes."""
    rom = load(folder)
    image, made = rom._image, rom._made
    file = Path(folder, _NAME) if output is None else Path(output)
    if file.is_dir() or (file.is_file() and file.stat().st_size and not is_report(file)):
        raise UserError(f"{file} is there already, and is no report", hint="name another with -o")
    runs = runs_of(image, made, values or {})
    secrets = [name for run in runs for name in run.given_secrets]
    if secrets and file.resolve().is_relative_to(Path(folder).resolve()):
        message = f"the page would betray `{secrets[0]}`, and {file} is in the build folder"
        raise UserError(message, hint="name another file with -o, or let the secrets be drawn")
    code = Code(image, made, rom._disassembly)
    profiles = [profile(image, run.entry, run.job, run.result, code.texts) for run in runs]
    text = page(
        image, made, code, list(zip(runs, profiles, strict=True)), saved_verdicts(image, made)
    )
    replace_file(file, text.encode(errors="replace"), makes_folder=True)
    return file
