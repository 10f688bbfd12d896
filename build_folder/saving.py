"""Saves a ROM as a build folder."""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from ..diagnostics import Source, UserError, printable
from ..files.outputs import is_same_file
from . import manifest
from .contents import RomContents
from .depfile import write_depfile
from .earlier_build import files_written, sealed, templates_written
from .formats import files_of_build
from .memory_files import memory_files
from .names import checked_name, prefix_of
from .sources import SCHEDULE, content
from .transactions import Delivery, Ledger, read_whole, write_folder

_LISTING = "program.lst"


def save_build(
    contents: RomContents,
    folder: Path,
    formats: Sequence[str],
    name: str | None,
    depfile: Path | None,
) -> list[str]:
    """Returns notices."""
    image, made = contents.image, contents.made
    if not made.folder:
        _require_runnable(contents)
    name = checked_name(name) or made.name
    memories = memory_files(image, formats, name, partial(files_of_build, contents, name))
    files = _texts(contents) | memories
    files |= {copy: content(source) for copy, source in made.sources.items()}
    filled = made.templates(prefix_of(name)) if made.templates else {}
    _require_unread(folder, [*memories, _LISTING], made.originals)
    record = manifest.describe(image, made.recipe, contents.surveyed, {}, name)

    def delivery() -> Delivery:
        gathered = templates_written(folder)
        _require_apart(folder, filled, gathered, files, made.originals)

        def describe(digests: dict[str, str]) -> bytes:
            record.files = digests
            record.templates = sorted({*filled, *gathered} & digests.keys())
            return sealed(record)

        return Delivery(
            files | filled,
            Ledger(manifest.NAME, files_written, describe),
            originals=made.originals,
            loaded=made.read,
            lasting=gathered,
            precious=_faster_schedule(folder, made.sources),
        )

    notices: list[str] = []
    if depfile:  # first, so that the old folder stays if it is refused
        lasting = read_whole(folder, delivery).lasting
        targets = [folder / file for file in (manifest.NAME, *memories, *filled)]
        others = [folder / file for file in (*files, *lasting)]
        write_depfile(depfile, targets, made.inputs, others, notices.append)
    return notices + write_folder(folder, delivery)


def _require_runnable(contents: RomContents) -> None:
    """A ROM that cannot work may be simulated from Python, to see why, but is never written."""
    for entry in contents.image.entries:
        if result := contents.surveyed.certain_error(entry):
            place_and_cause, *rest = str(contents.located(result).error).split("\n")
            message = f"every run will fail at {place_and_cause}"
            notes = [line.strip() for line in rest]
            raise UserError(message, hint="nothing was written", notes=notes)


def _texts(contents: RomContents) -> dict[str, bytes]:
    """The files for people, which keep their names in a named build."""
    made, disassembly = contents.made, contents.disassembly
    found = "".join(
        f"; {printable(str(each))} ({printable(each.place)})\n" for each in made.recipe.rewrites
    )
    texts = {
        contents.image.target.ASSEMBLY: made.assembly or disassembly.assembly(),
        _LISTING: found + disassembly.listing(made.source_line),
        **disassembly.other_assemblies(),
    }
    return {name: text.encode(errors="replace") for name, text in texts.items()}


def _require_unread(folder: Path, names: Sequence[str], originals: Sequence[Path]) -> None:
    """An original can stand in for its copy or for the assembly, but for no memory file."""
    for name in names:
        if any(is_same_file(folder / name, original) for original in originals):
            message = f"the build would overwrite {folder / name}, which it reads"
            raise UserError(message, hint="rename that file, or choose another folder with -o")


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


def _faster_schedule(folder: Path, sources: Mapping[str, Source]) -> dict[str, str]:
    if SCHEDULE not in sources:
        return {}
    from .schedules import is_faster  # which loads the compiler

    if is_faster(folder / SCHEDULE, than=sources[SCHEDULE]):
        return {SCHEDULE: "a faster schedule"}
    return {}
