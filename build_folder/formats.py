"""Writes the output formats that need more than the image, such as source lines or a contract."""

from ..assembler.formats import Format, imported
from .contents import RomContents
from .names import prefix_of


def files_of_build(contents: RomContents, name: str | None, kind: Format) -> dict[str, bytes]:
    """The files of one such format, by file name. `name` is the build's `--name`."""
    image, write = contents.image, imported(kind.writer)
    if kind.name == "c-driver":
        points = {entry.name: contents.assumptions(entry).points for entry in image.entries}
        return write(image, points, prefix_of(name), **kind.chosen)
    return write(image, contents.disassembly, contents.provenance.source_line)
