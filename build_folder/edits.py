"""What has changed in a build folder since it was written. No proof rests on it."""

from collections.abc import Iterator
from typing import NamedTuple

from ..assembler import assembly_for
from ..diagnostics import UserError
from ..files import read_source
from ..isa import Image
from .earlier_build import digest, files_written
from .provenance import Provenance
from .sources import content


class EditedWord(NamedTuple):
    memory: str
    address: int
    """An instruction's counts through all the program memories, as a listing's does."""
    is_instruction: bool


def assembly_in(image: Image, made: Provenance) -> Image | None:
    """What the folder's assembly gives, if there is one and it assembles."""
    if not made.folder:
        return None
    try:
        source = read_source(made.folder / image.target.ASSEMBLY)
        return assembly_for(image.target).assemble(source)
    except UserError:
        return None


def is_assembly_edited(image: Image, made: Provenance) -> bool:
    if not made.folder or not made.manifest:
        return False
    name = image.target.ASSEMBLY
    path = made.folder / name
    return path.is_file() and digest(path.read_bytes()) != made.manifest.files.get(name)


def edited_words(image: Image, original: Image) -> Iterator[EditedWord]:
    target = image.target
    for name, memory in image.memories.items():
        is_code = name in target.programs
        first = target.programs.index(name) * len(memory.words) if is_code else 0
        pairs = enumerate(zip(memory.words, original.memories[name].words, strict=True), first)
        yield from (EditedWord(name, address, is_code) for address, (a, b) in pairs if a != b)


def edited_sources(made: Provenance) -> Iterator[str]:
    built = files_written(made.folder) if made.folder and made.recipe.source else {}
    for name, source in made.sources.items():
        if name in built and digest(content(source)) != built[name]:
            yield name
