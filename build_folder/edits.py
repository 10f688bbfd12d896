"""Finds what has been edited in a build folder since it was written.

`verify` reports the edits, and uses them to decide whether the manifest can still be compared with
the folder's assembly.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..assembler import assembly_for
from ..diagnostics import UserError
from ..files import read_source
from ..files.outputs import digest
from ..isa import Image
from .earlier_build import files_written
from .provenance import Provenance
from .sources import content


class EditedWord(NamedTuple):
    """A word of a memory file that differs from what the folder's assembly gives."""

    memory: str
    address: int
    """Instructions are numbered through all the program memories, as in a listing."""
    is_instruction: bool


def assembly_in(image: Image, provenance: Provenance) -> Image | None:
    """The image that the folder's assembly gives, if there is one and it assembles."""
    if not provenance.folder:
        return None
    try:
        source = read_source(provenance.folder / image.target.ASSEMBLY)
        return assembly_for(image.target).assemble(source)
    except UserError:
        return None


def is_assembly_edited(image: Image, provenance: Provenance) -> bool:
    if not provenance.folder or not provenance.manifest:
        return False
    name = image.target.ASSEMBLY
    path = provenance.folder / name
    return path.is_file() and digest(path.read_bytes()) != provenance.manifest.files.get(name)


def edited_words(image: Image, original: Image) -> Iterator[EditedWord]:
    """The words in which `image` differs from `original`."""
    programs = image.target.programs
    for name, memory in image.memories.items():
        is_code = name in programs
        first_address = programs.index(name) * len(memory.words) if is_code else 0
        pairs = zip(memory.words, original.memories[name].words, strict=True)
        for address, (word, original_word) in enumerate(pairs, first_address):
            if word != original_word:
                yield EditedWord(name, address, is_code)


def edited_sources(provenance: Provenance) -> Iterator[str]:
    """The names of the source copies that have changed since they were compiled."""
    if not provenance.folder or not provenance.recipe.source:
        return
    built = files_written(provenance.folder)
    for name, source in provenance.sources.items():
        if name in built and digest(content(source)) != built[name]:
            yield name
