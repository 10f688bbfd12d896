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
"""Gives the filled templates by file name, for a prefix."""
_LONGEST_EXCERPT = 120


class Provenance(NamedTuple):
    recipe: Recipe
    sources: Mapping[str, Source]
    """By their names in a build folder."""
    read: Sequence[Path]
    originals: Sequence[Path] = ()
    """The files that `save` leaves as they are, even where their copies belong."""
    assembly: str | None = None
    templates: Templates | None = None
    name: str | None = None
    """Of the build that it was loaded from."""
    folder: Path | None = None
    manifest: Manifest | None = None
    """That folder's, as it was read."""

    @property
    def inputs(self) -> list[Path]:
        """The same for each build, although caches and stored schedules save some reading."""
        prelude = programs.prelude_files() if self.recipe.curve else []
        schedules = programs.schedule_files() if SCHEDULE in self.sources else []
        return sorted({*self.read, *self.originals, *prelude, *schedules})

    def programs(self, entries: Sequence[Entry]) -> "list[Program] | None":
        """Those of these entries, checked anew from the copies. None if it was not compiled."""
        from ..language.copies import programs_from_copies

        if not (source := self.recipe.source):
            return None
        curve, names = (source.curve_file, source.curve), [entry.name for entry in entries]
        return programs_from_copies(
            self.sources, source.uses, FOLDER, source.main, curve, names, source.settings
        )

    def settle_byte_orders(self, image: Image) -> None:
        """Gives the ports that state no byte order that of the curve's standards."""
        with suppress(UserError):  # the curve's file is gone, so bytes will be refused
            image.settle_byte_orders(usual_byte_order(self._shape()))

    def _shape(self) -> str | None:
        """The shape of its curve, if it has one. A folder of 0.1.0 does not state it."""
        curve, source = self.recipe.curve, self.recipe.source
        if not curve or curve.shape:
            return curve and curve.shape
        from ..language import load_curve
        from ..language.copies import shape_in_copies

        if source:
            return shape_in_copies(self.sources, source.curve_file, source.curve)
        return load_curve(curve.name).shape

    def excerpt(self, origin: Origin | None) -> str:
        """The line, fit for a message."""
        return printable(self.source_line(origin).strip()[:_LONGEST_EXCERPT]) if origin else ""

    def source_line(self, origin: Origin) -> str:
        source = self.sources.get(origin.file)
        return source.line_text(origin.line) if source else ""
