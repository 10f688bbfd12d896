"""What the target files of all families share."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from msgspec import UNSET, Meta, Struct, UnsetType, to_builtins

from ..diagnostics import Diagnostic, Span, UserError, listed
from ..fields import Field
from .layers import Layer, family_layer, leaves, locate, without
from .memory import PROGRAM, Location, Memory
from .toml_text import Table

FORMAT = 1
DERIVED = "derived for the new width: "
"""How the source of a value begins, under `assumed`, if `widening.py` has supplied it."""

Positive = Annotated[int, Meta(ge=1)]
Natural = Annotated[int, Meta(ge=0)]


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table of a target file."""


class MeasuredArea(Section, frozen=True):
    """What the owner of a core has measured."""

    size: Annotated[float, Meta(gt=0, le=1e15)]
    unit: Annotated[str, Meta(min_length=1, max_length=40)]
    device: Annotated[str, Meta(min_length=1, max_length=40)]


class RomModule(Section, frozen=True, kw_only=True, omit_defaults=True):
    """The module that holds the program in the core's RTL. An empty name leaves that port out."""

    name: str = "program_rom"
    clock: str = "clk"
    address: str = "address"
    data: str = "data"
    enable: str = ""
    clear: str = ""
    reset: str = ""
    reset_level: Literal["low", "high"] = "low"
    address_width: str = ""
    data_width: str = ""


def hardware_in(table: Mapping[str, Any]) -> dict[str, Any]:
    """A target without what is only said about it. Where this is equal, so is the machine."""
    remarks = ("format", "name", "description", "clock_mhz", "area", "published", "assumed")
    remarks += ("rom_module",)
    return {key: value for key, value in table.items() if key not in remarks}


class Description(Section, frozen=True, kw_only=True, dict=True):
    """A whole target file, and what every family can say of its machine.

    `published` and `assumed` give the source of a key, or of a table.
    """

    ENGINE: ClassVar[str]
    """The target's row in the table of `engines.py`."""
    ASSEMBLY: ClassVar[str] = "program.asm"
    """What a build folder calls its assembly."""
    HAS_FIXED_TIMING: ClassVar[bool] = False
    """Whether no data can change the sequence of words that an entry runs."""
    HAS_STREAMS: ClassVar[bool] = False
    """Whether a port may travel through the core's own I/O."""

    format: int = FORMAT
    name: str
    family: str
    description: str = ""
    clock_mhz: Annotated[float, Meta(gt=0, le=1e6)]
    area: MeasuredArea | UnsetType = UNSET
    rom_module: RomModule | UnsetType = UNSET
    published: dict[str, str] = {}
    assumed: dict[str, str] = {}

    def validate(self) -> None:
        """Raise `Conflict` if the values cannot describe one machine."""
        raise NotImplementedError

    @cached_property
    def layers(self) -> list[Layer]:
        """The files and the options that it was loaded from, for messages. The loader fills it."""
        return []

    @property
    def files(self) -> list[Path]:
        """The target's file and those that it extends. The family's defaults are no such file."""
        return [layer.source.path for layer in self.layers[1:] if layer.source.path]

    def error_for(self, conflict: "Conflict") -> UserError:
        """The located error for a fault that shows only when the target is used."""
        span = locate(self.layers, conflict.keys, conflict.within) if self.layers else None
        return UserError(str(conflict), span, conflict.hint)

    def table(self) -> Table:
        """The target's values as a build folder stores them, without its family's."""
        return without(to_builtins(self), family_layer(self.family).table)

    def notices(self) -> list[Diagnostic]:
        """What every build for it should say: which values are derived, and not stated."""
        derived = [
            f"{key}={value}"
            for key, value in leaves(self.table())
            if self.assumed.get(key, "").startswith(DERIVED)
        ]
        if not derived:
            return []
        message = f"assumed for the new width: {listed(derived, most=8)}"
        hint = "state your core's own with -p; `ucurve show` on the build folder gives the rules"
        return [Diagnostic(message, hint=hint, severity="notice")]

    @property
    def half_period_ps(self) -> int:
        """Of the clock, in a waveform."""
        return max(1, round(500_000 / max(self.clock_mhz, 1e-3)))

    @property
    def slot_bits(self) -> int:
        """The width of an element in data memory."""
        raise NotImplementedError

    @property
    def programs(self) -> tuple[str, ...]:
        """The instruction memories. Where they are numbered together, one follows the other."""
        return (PROGRAM,)

    def blank_memories(self) -> dict[str, Memory]:
        raise NotImplementedError

    def holds(self, location: Location) -> bool:
        """Whether a port can live there."""
        raise NotImplementedError

    def name_of(self, location: Location) -> str:
        raise NotImplementedError

    @property
    def return_levels(self) -> int:
        return 0

    @property
    def can_branch(self) -> bool:
        """Without that, a program cannot reject an input."""
        return True

    @property
    def has_units(self) -> bool:
        """Whether its description has functional units that work beside one another."""
        return False

    @property
    def can_wipe(self) -> bool:
        """Whether a ROM can clear data memory at its exits. Otherwise that is the host's job."""
        return True

    @property
    def host_gives_length(self) -> bool:
        return False

    @property
    def preloads_data(self) -> bool:
        return True

    @property
    def errata(self) -> list[str]:
        """The instructions that the hardware is known to get wrong at times."""
        return []

    def usable_slots(self) -> list[Location]:
        """The places that compiled code may keep values in."""
        return []

    def all_slots(self) -> list[Location]:
        """The usable ones, and those that the machine keeps for itself."""
        return self.usable_slots()

    def other_reservable(self) -> list[Location]:
        return []

    def overlap(self, one: Location, other: Location) -> bool:
        """Whether writing the one changes the other."""
        return one == other

    def field_violation(self, field: Field) -> str | None:
        """Why the machine cannot work in `field`, in words that follow its name."""
        raise NotImplementedError

    def require_field(self, field: Field, span: Span | None) -> None:
        """Raise `UserError` if the machine cannot work in `field`."""
        if violation := self.field_violation(field):
            from .remedies import remedies  # which loads other targets

            raise UserError(f"target {self.name} {violation}", span, remedies(self, field))

    def radix(self, field: Field) -> int:
        """Montgomery's R, as an element of the field."""
        return field.element(1 << self.slot_bits)


class Conflict(Exception):
    """A fault in a description. The loader shows whichever of `keys` was set last.

    If the fault lies `within` the text that a key gives, it shows that part of the text.
    """

    def __init__(
        self, message: str, hint: str | None, *keys: str, within: Span | None = None
    ) -> None:
        super().__init__(message)
        self.hint = hint
        self.keys = keys
        self.within = within
