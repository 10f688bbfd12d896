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
from .describing import describe
from .earlier_build import files_written, sealed, templates_written
from .formats import files_of_build
from .memory_files import memory_files
from .names import checked_name, prefix_of
from .sources import SCHEDULE, content
from .transactions import FolderUpdate, Ledger, read_whole, write_folder

_LISTING = "program.lst"


def save_build(
    contents: RomContents,
    folder: Path,
    formats: Sequence[str] = (),
    name: str | None = None,
    depfile: Path | None = None,
) -> list[str]:
    """Write the build folder, and its depfile if one is wanted. Returns notices of backups."""
    image, provenance = contents.image, contents.provenance
    if not provenance.folder:
        _require_runnable(contents)
    name = checked_name(name) or provenance.name
    memories = memory_files(image, formats, name, partial(files_of_build, contents, name))
    files = _texts(contents) | memories
    files |= {copy: content(source) for copy, source in provenance.sources.items()}
    templates = provenance.templates(prefix_of(name)) if provenance.templates else {}
    _require_unread(folder, [*memories, _LISTING], provenance.originals)
    record = describe(image, provenance.recipe, contents.surveyed, name)

    def update() -> FolderUpdate:
        earlier_templates = templates_written(folder)
        _require_apart(folder, templates, earlier_templates, files, provenance.originals)

        def manifest_text(digests: dict[str, str]) -> bytes:
            record.files = digests
            record.templates = sorted({*templates, *earlier_templates} & digests.keys())
            return sealed(record)

        return FolderUpdate(
            files | templates,
            Ledger(manifest.NAME, files_written, manifest_text),
            originals=provenance.originals,
            loaded=provenance.files_read,
            retained=earlier_templates,
            backed_up=_faster_schedule(folder, provenance.sources),
        )

    notices: list[str] = []
    if depfile:  # first, so that the old folder stays if the depfile is refused
        retained = read_whole(folder, update).retained
        targets = [folder / file for file in (manifest.NAME, *memories, *templates)]
        others = [folder / file for file in (*files, *retained)]
        write_depfile(depfile, targets, provenance.inputs, others, notices.append)
    return notices + write_folder(folder, update)


def _require_runnable(contents: RomContents) -> None:
    """Refuse a ROM of which every run would fail. Python may still simulate it, to see why."""
    for entry in contents.image.entries:
        if result := contents.surveyed.certain_error(entry):
            place_and_cause, *rest = str(contents.located(result).error).split("\n")
            message = f"every run will fail at {place_and_cause}"
            notes = [line.strip() for line in rest]
            raise UserError(message, hint="nothing was written", notes=notes)


def _texts(contents: RomContents) -> dict[str, bytes]:
    """The files for people, which keep their names in a named build."""
    provenance, disassembly = contents.provenance, contents.disassembly
    rewrites = "".join(
        f"; {printable(str(each))} ({printable(each.place)})\n"
        for each in provenance.recipe.rewrites
    )
    texts = {
        contents.image.target.ASSEMBLY: provenance.assembly or disassembly.assembly(),
        _LISTING: rewrites + disassembly.listing(provenance.source_line),
        **disassembly.other_assemblies(),
    }
    return {name: text.encode(errors="replace") for name, text in texts.items()}


def _require_unread(folder: Path, names: Sequence[str], originals: Sequence[Path]) -> None:
    """Refuse to write one of `names` over a file that the build reads.

    `names` are the memory files and the listing. Source copies and the assembly need no such check:
    where the user's own file has that name, it is simply left in place.
    """
    for name in names:
        if any(is_same_file(folder / name, original) for original in originals):
            message = f"the build would overwrite {folder / name}, which it reads"
            raise UserError(message, hint="rename that file, or choose another folder with -o")


def _require_apart(
    folder: Path,
    templates: Collection[str],
    earlier_templates: Collection[str],
    others: Collection[str],
    originals: Sequence[Path],
) -> None:
    """Refuse a clash between a filled template and another file of the build.

    The templates of earlier builds count too, because one folder may hold those of several ROMs.
    """
    taken = {name.lower() for name in (*others, manifest.NAME)}
    inputs = set(map(os.path.realpath, originals))
    for name in templates:
        if name.lower() in taken or os.path.realpath(folder / name) in inputs:
            message = f"a template would be written to {name}, which the build needs"
            raise UserError(message, hint="rename the source or the template, or change -o")
    for name in earlier_templates:
        if name.lower() in taken:
            message = f"the build would overwrite {folder / name}, which is a filled template"
            raise UserError(message, hint="move that away, or change --name or -o")


def _faster_schedule(folder: Path, sources: Mapping[str, Source]) -> dict[str, str]:
    """Ask for a backup of the folder's schedule file, if that is faster than the new schedule.

    The result is for `FolderUpdate.backed_up`.
    """
    if SCHEDULE not in sources:
        return {}
    from .schedules import is_faster  # which loads the compiler

    if is_faster(folder / SCHEDULE, than=sources[SCHEDULE]):
        return {SCHEDULE: "a faster schedule"}
    return {}
