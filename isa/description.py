"""What the target files of all families share."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

FORMAT = 1

Positive = Annotated[int, Meta(ge=1)]
Natural = Annotated[int, Meta(ge=0)]


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table of a target file."""


class Description(Section, frozen=True, kw_only=True, dict=True):
    """A whole target file. `published` and `assumed` give the source of a key, or of a table."""

    WIDTH_KEYS: ClassVar[tuple[str, ...]] = ()
    FIXED_LATENCIES: ClassVar[tuple[str, ...]] = ()
    """Whoever changes one of the widths must state all of `cycles` again, except for these."""

    format: int = FORMAT
    name: str
    family: str
    description: str = ""
    clock_mhz: Annotated[float, Meta(gt=0, le=1e6)]
    published: dict[str, str] = {}
    assumed: dict[str, str] = {}

    def validate(self) -> None:
        """Raise `Conflict` if the values cannot describe one machine."""


class Conflict(Exception):
    """A fault in a description. The loader shows whichever of `keys` was set last."""

    def __init__(self, message: str, hint: str, *keys: str) -> None:
        super().__init__(message)
        self.hint = hint
        self.keys = keys
