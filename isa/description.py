"""What the targets of all families share: their common keys, and what each can be asked."""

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
"""The start of the citation, under `assumed`, of a value that `widening.py` has supplied."""

_REMARKS = (
    "format",
    "name",
    "description",
    "clock_mhz",
    "area",
    "published",
    "assumed",
    "rom_module",
)
"""The keys that say something about a machine, and do not change what it does."""

Positive = Annotated[int, Meta(ge=1)]
Natural = Annotated[int, Meta(ge=0)]


class Conflict(Exception):
    """A mistake in a target's description. The loader points at whichever of `keys` was set last.

    If the mistake lies in a string, such as an instruction's `does`, then `within` is its span in
    that string, and the loader points there.
    """

    def __init__(
        self, message: str, hint: str | None, *keys: str, within: Span | None = None
    ) -> None:
        super().__init__(message)
        self.hint = hint
        self.keys = keys
        self.within = within


class Section(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    """A table of a target file."""


class MeasuredArea(Section, frozen=True):
    """The size of a core, as its owner has measured it."""

    size: Annotated[float, Meta(gt=0, le=1e15)]
    unit: Annotated[str, Meta(min_length=1, max_length=40)]
    device: Annotated[str, Meta(min_length=1, max_length=40)]


class RomModule(Section, frozen=True, kw_only=True, omit_defaults=True):
    """The name and the ports of the ROM's module in the core's RTL, for `-f sv-case`.

    A port whose name is empty is left out of the module.
    """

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
    """A target's table without the keys in `_REMARKS`. Equal results mean the same hardware."""
    return {key: value for key, value in table.items() if key not in _REMARKS}


class Description(Section, frozen=True, kw_only=True, dict=True):
    """The base of every target: the keys of all families, and the questions that all answer.

    `published` and `assumed` say where the value of a key, or of a whole table, comes from.
    """

    ENGINE: ClassVar[str]
    """The target's row in the table of `engines.py`."""
    ASSEMBLY: ClassVar[str] = "program.asm"
    """The name of the assembly file in a build folder."""
    HAS_FIXED_TIMING: ClassVar[bool] = False
    """Whether no data can change the sequence of words that an entry runs."""
    HAS_STREAMS: ClassVar[bool] = False
    """Whether a port may be a stream, which instructions receive or send, and so have no slot."""

    format: int = FORMAT
    name: str
    family: str
    description: str = ""
    clock_mhz: Annotated[float, Meta(gt=0, le=1e6)]
    area: MeasuredArea | UnsetType = UNSET
    rom_module: RomModule | UnsetType = UNSET
    published: dict[str, str] = {}
    assumed: dict[str, str] = {}

    @cached_property
    def layers(self) -> list[Layer]:
        """The files and options that the target was loaded from. The loader fills the list."""
        return []

    @property
    def files(self) -> list[Path]:
        """The target's file and those that it extends, but not the family's defaults."""
        return [layer.source.path for layer in self.layers[1:] if layer.source.path]

    def error_for(self, conflict: Conflict) -> UserError:
        """The error, with its place, for a conflict that shows only when the target is used."""
        span = locate(self.layers, conflict.keys, conflict.within) if self.layers else None
        return UserError(str(conflict), span, conflict.hint)

    def table(self) -> Table:
        """The target's values as a build folder stores them, without its family's defaults."""
        return without(to_builtins(self), family_layer(self.family).table)

    def notices(self) -> list[Diagnostic]:
        """A notice of the values that were derived for a new element width, if there are any."""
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
        """Half the period of the clock, in picoseconds, for a waveform."""
        return max(1, round(500_000 / max(self.clock_mhz, 1e-3)))

    @property
    def slot_bits(self) -> int:
        """The width of an element in data memory."""
        raise NotImplementedError

    @property
    def programs(self) -> tuple[str, ...]:
        """The names of the instruction memories, in the order in which they are numbered."""
        return (PROGRAM,)

    def blank_memories(self) -> dict[str, Memory]:
        """The memories that an image for this target has, with nothing written to them."""
        raise NotImplementedError

    def holds(self, location: Location) -> bool:
        """Whether a port can live at that location."""
        raise NotImplementedError

    def name_of(self, location: Location) -> str:
        """The name of a location in messages and in a manifest, such as `A3`."""
        raise NotImplementedError

    @property
    def return_levels(self) -> int:
        """How deeply calls may nest; 0 if the machine has no calls."""
        return 0

    @property
    def can_branch(self) -> bool:
        """Whether data can decide a branch. A program needs that to reject an input."""
        return True

    @property
    def has_units(self) -> bool:
        """Whether the description has functional units that work beside one another."""
        return False

    @property
    def can_wipe(self) -> bool:
        """Whether a ROM can clear data memory at its exits. Otherwise that is the host's job."""
        return True

    @property
    def host_gives_length(self) -> bool:
        """Whether the host tells the core how many words a program has."""
        return False

    @property
    def preloads_data(self) -> bool:
        """Whether data memory can be given initial contents."""
        return True

    @property
    def errata(self) -> list[str]:
        """The instructions that the hardware is known to get wrong at times."""
        return []

    def usable_slots(self) -> list[Location]:
        """The places that compiled code may keep values in."""
        return []

    def all_slots(self) -> list[Location]:
        """The usable slots, and those that the machine keeps for itself."""
        return self.usable_slots()

    def other_reservable(self) -> list[Location]:
        """The places beside the slots that a user may reserve, such as a controller's registers."""
        return []

    def overlap(self, one: Location, other: Location) -> bool:
        """Whether writing to one location changes the other."""
        return one == other

    def field_violation(self, field: Field) -> str | None:
        """Why the machine cannot work in `field`; None if it can.

        The text follows the target's name in a message, as in "cannot reduce modulo an even
        number".
        """
        raise NotImplementedError

    def radix(self, field: Field) -> int:
        """Montgomery's R, as an element of the field."""
        return field.element(1 << self.slot_bits)
