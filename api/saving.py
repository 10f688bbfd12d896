"""Saves a ROM as a build folder."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from ..diagnostics import Source, UserError
from . import manifest
from .contents import Contents
from .depfile import write_depfile
from .folder import Ledger, files_written, templates_written, write_folder
from .memory_files import memory_files
from .names import checked_name, prefix_of
from .sources import FOLDER, SCHEDULE, content


def save_build(
    contents: Contents, folder: Path, formats: Sequence[str], name: str | None, depfile: Path | None
) -> list[str]:
    """Returns notices."""
    image, made = contents.image, contents.made
    name = checked_name(name) or made.name
    memories = memory_files(image, formats, name)
    files = _texts(contents) | memories
    files |= {copy: content(source) for copy, source in made.sources.items()}
    filled = made.templates(prefix_of(name)) if made.templates else {}
    gathered = templates_written(folder)
    _require_apart(folder, filled, gathered, files, made.originals)
    files |= filled
    templates = {*filled, *gathered}

    def describe(digests: dict[str, str]) -> bytes:
        record = manifest.describe(image, made.recipe, contents.surveyed, digests, name)
        record.templates = sorted(templates & digests.keys())
        return record.text()

    def is_source(file: str) -> bool:
        is_assembly = file.endswith((".asm", ".psm", ".inc"))
        return is_assembly or file.startswith(f"{FOLDER}/") or file in templates

    if depfile:  # first, so that the old folder stays if it is refused
        targets = [folder / file for file in (manifest.NAME, *memories, *filled)]
        write_depfile(depfile, targets, made.inputs, [folder / f for f in (*files, *gathered)])
    ledger = Ledger(manifest.NAME, files_written, describe, is_source, templates.__contains__)
    precious = _faster_schedule(folder, made.sources)
    return write_folder(folder, files, made.originals, ledger, precious)


def _texts(contents: Contents) -> dict[str, bytes]:
    """The files for people, which keep their names in a named build."""
    made, disassembly = contents.made, contents.disassembly
    texts = {
        contents.image.target.ASSEMBLY: made.assembly or disassembly.assembly(),
        "program.lst": disassembly.listing(made.source_line),
        **disassembly.other_assemblies(),
    }
    return {name: text.encode(errors="replace") for name, text in texts.items()}


def _require_apart(
    folder: Path,
    filled: Collection[str],
    gathered: Collection[str],
    others: Collection[str],
    originals: Sequence[Path],
) -> None:
    """`gathered` are the filled templates of earlier builds: one folder may hold several ROMs."""
    taken = {name.lower() for name in (*others, manifest.NAME)}
    inputs = set(map(os.path.realpath, originals))
    for name in filled:
        if name.lower() in taken or os.path.realpath(folder / name) in inputs:
            message = f"a template would be written to {name}, which the build needs"
            raise UserError(message, hint="rename the source or the template, or change -o")
    for name in gathered:
        if name.lower() in taken:
            message = f"the build would overwrite {folder / name}, which is a filled template"
            raise UserError(message, hint="move that away, or change --name or -o")


def _faster_schedule(folder: Path, sources: Mapping[str, Source]) -> list[str]:
    if SCHEDULE not in sources:
        return []
    from .schedules import is_faster  # which loads the compiler

    return [SCHEDULE] if is_faster(folder / SCHEDULE, than=sources[SCHEDULE]) else []
