"""What a ROM was made from."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from .. import programs
from ..diagnostics import Source, UserError, printable
from ..isa import Entry, Image, Origin
from ..programs.byte_orders import usual_byte_order
from .manifest import Manifest, Recipe
from .sources import FOLDER, SCHEDULE

if TYPE_CHECKING:
    from ..language import Program

Templates = Callable[[str], dict[str, bytes]]
"""A function from the build's prefix to the filled ROM templates, by file name."""
_LONGEST_EXCERPT = 120


class Provenance(NamedTuple):
    """The inputs of a ROM, and the build folder that it was loaded from, if any."""

    recipe: Recipe
    sources: Mapping[str, Source]
    """The source files, by their names in a build folder."""
    files_read: Sequence[Path]
    originals: Sequence[Path] = ()
    """The user's own input files. `save` never writes over one, even to put its copy there."""
    assembly: str | None = None
    templates: Templates | None = None
    name: str | None = None
    """The `--name` of the build that the ROM was loaded from."""
    folder: Path | None = None
    manifest: Manifest | None = None
    """The manifest of `folder`, as it was read."""

    @property
    def inputs(self) -> list[Path]:
        """All files that the build depends on, also those that a cache spared it reading."""
        prelude = programs.prelude_files() if self.recipe.curve else []
        schedules = programs.schedule_files() if SCHEDULE in self.sources else []
        return sorted({*self.files_read, *self.originals, *prelude, *schedules})

    def programs(self, entries: Sequence[Entry]) -> "list[Program] | None":
        """The programs of these entries, checked anew from the source copies.

        The answer is None for a ROM that was assembled, and not compiled.
        """
        from ..language.copies import programs_from_copies

        if not (source := self.recipe.source):
            return None
        curve, names = (source.curve_file, source.curve), [entry.name for entry in entries]
        return programs_from_copies(
            self.sources, source.uses, FOLDER, source.main, curve, names, source.settings
        )

    def settle_byte_orders(self, image: Image) -> None:
        """Where a port states no byte order, give it the one that the curve's standards use."""
        with suppress(UserError):  # the curve's file is gone, so bytes will be refused
            image.settle_byte_orders(usual_byte_order(self._shape()))

    def _shape(self) -> str | None:
        """The shape of the ROM's curve, if it has one."""
        curve, source = self.recipe.curve, self.recipe.source
        if not curve:
            return None
        if curve.shape:
            return curve.shape
        # A folder of release 0.1.0 does not state the shape, so the curve's source must.
        from ..language import load_curve
        from ..language.copies import shape_in_copies

        if source:
            return shape_in_copies(self.sources, source.curve_file, source.curve)
        return load_curve(curve.name).shape

    def excerpt(self, origin: Origin | None) -> str:
        """A source line, shortened and made printable for a message."""
        return printable(self.source_line(origin).strip()[:_LONGEST_EXCERPT]) if origin else ""

    def source_line(self, origin: Origin) -> str:
        source = self.sources.get(origin.file)
        return source.line_text(origin.line) if source else ""
