"""Reads a build folder."""

import os
from collections.abc import Iterable
from pathlib import Path

from ..assembler.formats.strict_memh import read_memh
from ..diagnostics import Source, Span, UserError, limits
from ..files import read_source
from ..isa import Memory
from . import manifest
from .contents import RomContents
from .names import is_inside
from .provenance import Provenance
from .restoring import restore_image
from .sources import FOLDER
from .transactions import whole_build


@whole_build
def load_contents(folder: Path) -> RomContents:
    """Read a build folder. The words come from its memory files, edited or not."""
    record, source = read_manifest(folder)
    files_read = [folder / manifest.NAME]

    def fill(name: str, memory: Memory) -> None:
        files_read.append(folder / name)
        _fill(folder / name, memory)

    image = restore_image(record, source, fill)
    sources = sources_in(folder, record.files)
    files_read += [folder / name for name in sources]
    provenance = Provenance(
        record.recipe, sources, files_read, name=record.name, folder=folder, manifest=record
    )
    provenance.settle_byte_orders(image)
    return RomContents(image, provenance)


@whole_build
def read_manifest(folder: Path) -> tuple[manifest.Manifest, Source]:
    """The folder's manifest, and its text for errors to point into."""
    if not (folder / manifest.NAME).is_file():
        hint = "make one with `ucurve build` or `ucurve asm`, and name the folder, not a file in it"
        raise UserError(f"{folder} is not a build folder: it has no {manifest.NAME}", hint=hint)
    source = read_source(folder / manifest.NAME, limits.DATA_BYTES)
    return manifest.parse(source), source


def sources_in(folder: Path, names: Iterable[str]) -> dict[str, Source]:
    """The copies of sources among `names` that exist; a ROM runs without them."""
    copies = (name for name in names if name.startswith(f"{FOLDER}/") and is_inside(name))
    present = [name for name in copies if os.path.isfile(folder / name)]
    return {name: read_source(folder / name) for name in present}


def _fill(path: Path, memory: Memory) -> None:
    """Read a memory file into `memory`, whose `written` has the addresses that it must give."""
    source = read_source(path, limits.DATA_BYTES)
    words = read_memh(source, memory.width, len(memory.words))
    if missing := memory.written - words.keys():
        end = len(source.text.rstrip())
        message = f"the file gives no word for address {min(missing)}, which the program needs"
        raise UserError(message, Span(source, end, end), "it may be cut short; build again")
    for address, word in words.items():
        if word != memory.filler or address in memory.written:
            memory.write(address, 1, word)
