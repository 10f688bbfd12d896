"""The formats that need more than the image: the source's lines, its curve or its points."""

from ..assembler.formats import Format, imported
from .contents import RomContents
from .names import prefix_of


def files_of_build(contents: RomContents, name: str | None, kind: Format) -> dict[str, bytes]:
    if kind.name == "c-driver":
        return _driver_files(contents, name, kind)
    return imported(kind.writer)(contents.image, contents.disassembly, contents.made.source_line)


def _driver_files(contents: RomContents, name: str | None, kind: Format) -> dict[str, bytes]:
    image = contents.image
    points = {entry.name: contents.assumptions(entry).points for entry in image.entries}
    return imported(kind.writer)(image, points, prefix_of(name), **kind.chosen)
