"""The driver of a build, which needs what the source says of its curve and its points."""

from ..assembler.formats import Format, imported
from ..diagnostics import UserError
from .contents import Contents
from .names import prefix_of


def driver_files(contents: Contents, name: str | None, kind: Format) -> dict[str, bytes]:
    from ..assembler.formats.driver import Conventions  # which is slow to import

    image, curve = contents.image, contents.made.recipe.curve
    if curve and not curve.shape:
        message = "the driver's byte order depends on the curve's shape, and this build names none"
        raise UserError(message, hint="build it again from its source")
    points = {entry.name: contents.assumptions(entry).points for entry in image.entries}
    conventions = Conventions(curve.shape if curve else None, points)
    return imported(kind.writer)(image, conventions, prefix_of(name), **kind.chosen)
