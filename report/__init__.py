"""The `report` workflow: one HTML page about a build folder, which needs no other file.

Each entry runs once and is profiled. Start with `page.py`, which fills the templates. `code.py`
ties words to source lines, `charts.py` lays out the schedule and the slots' lifetimes, `memory.py`
makes the memory map, and `verdicts.py` reads what other commands have saved.
"""

from collections.abc import Mapping
from pathlib import Path

from ..analysis.profiling.profile import profile
from ..build_folder.loading import load_contents
from ..files import StrPath
from ..files.outputs import OutputFile, OutputKind, require_outside
from ..jobs.job import Given
from ..workflows.sample_runs import runs_of
from .code import AnnotatedCode
from .page import page
from .verdicts import saved_verdicts

_NAME = "report.html"
_REPORT = OutputKind(
    "report", b'<meta name="generator" content="ucurve">', "name another file with -o"
)


def report(
    folder: StrPath, values: Mapping[str, Given] | None = None, *, output: StrPath | None = None
) -> Path:
    """Write the page, and give its path. Each entry runs once, on those `values` that it takes."""
    contents = load_contents(Path(folder))
    image, provenance = contents.image, contents.provenance
    file = Path(folder, _NAME) if output is None else Path(output)
    destination = OutputFile(file, _REPORT, provenance.files_read)
    runs = runs_of(contents, values or {})
    secrets = [name for run in runs for name in run.given_secrets]
    hint = "name another file with -o, or let the secrets be drawn"
    require_outside(provenance.folder, file, secrets, hint)
    code = AnnotatedCode(image, provenance, contents.disassembly)
    profiles = [profile(image, run.entry, run.job, run.result, code.texts) for run in runs]
    text = page(
        image, provenance, code, list(zip(runs, profiles, strict=True)), saved_verdicts(contents)
    )
    destination.write(text.encode(errors="replace"), makes_folder=True)
    return file
