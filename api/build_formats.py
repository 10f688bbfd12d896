"""The formats that need more than the image: the source's lines, its curve or its points."""

from ..assembler.formats import Format, imported
from ..diagnostics import UserError
from .contents import Contents
from .names import prefix_of


def files_of_build(contents: Contents, name: str | None, kind: Format) -> dict[str, bytes]:
    if kind.name == "c-driver":
        return _driver_files(contents, name, kind)
    return imported(kind.writer)(contents.image, contents.disassembly, contents.made.source_line)


def _driver_files(contents: Contents, name: str | None, kind: Format) -> dict[str, bytes]:
    from ..assembler.formats.driver import Conventions  # which is slow to import

    image, curve = contents.image, contents.made.recipe.curve
    if curve and not curve.shape:
        message = "the driver's byte order depends on the curve's shape, and this build names none"
        raise UserError(message, hint="build it again from its source")
    points = {entry.name: contents.assumptions(entry).points for entry in image.entries}
    conventions = Conventions(curve.shape if curve else None, points)
    return imported(kind.writer)(image, conventions, prefix_of(name), **kind.chosen)
