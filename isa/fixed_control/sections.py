"""The tables that describe a fixed controller, and how its core issues words."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from ..description import Natural, Section
from ..sequential.sections import Cycles, Number

Few = Annotated[int, Meta(ge=0, le=64)]
Overhead = Annotated[int, Meta(ge=0, le=1 << 20)]


class RoutineRoom(Section, frozen=True, kw_only=True, omit_defaults=True):
    """The part of program memory that the controller runs as one routine."""

    words: Annotated[list[tuple[Natural, Natural]], Meta(min_length=1)]
    """Address ranges, each as its first and its last address. They run one after the other."""
    cycles: Overhead = 0
    """The controller's delay before each run of the routine."""
    idle_words: Few = 0
    """How many words at the routine's end must do nothing."""


class Repeat(Section, frozen=True):
    """An item of a route that runs one routine many times."""

    repeat: str
    rounds: Annotated[int, Meta(ge=1, le=1 << 14)]


class CommandSection(Section, frozen=True, kw_only=True, omit_defaults=True):
    """A command of the host's: the routines that it runs, and the places of its ports."""

    code: Natural
    """The number by which the host asks for the command."""
    route: Annotated[list[str | Repeat], Meta(min_length=1, max_length=64)]
    cycles: Overhead = 0
    """The controller's delay, once per command."""
    inputs: dict[str, str] = {}
    """The place of each input: a slot's name, "key" for the key register, or `KEPT`."""
    outputs: dict[str, str] = {}
    montgomery: list[str] = []
    """The ports that are in Montgomery form."""
    constants: dict[str, Number] = {}
    """The values that the host loads before this command, by the name of their slot."""
    keeps: list[str] = []
    """The slots that the command must not change."""


class ControllerKeySection(Section, frozen=True, kw_only=True, omit_defaults=True):
    """A register for the secret scalar, with which the controller does a ladder's swaps.

    Each round of the routine `acts_in` takes the next bit, beginning at the end that `first` names.
    While that bit is 1, the two slots of each pair in `swaps` trade addresses.
    """

    bits: Annotated[int, Meta(ge=1, le=1 << 14)]
    acts_in: str
    swaps: list[tuple[str, str]]
    first: Literal["top", "bottom"] = "top"
    acts_early: Few = 0
    """How many cycles before the loop's start and end the swapping begins and ends."""
    changes_early: Few = 0
    """How many cycles before its round each bit takes effect."""


class EndingSection(Section, frozen=True, kw_only=True, omit_defaults=True):
    """The last `cycles` of a command, in which some fields of a word no longer come from the ROM.

    The `cleared` fields read as 0, and the host drives the `unknown` fields.
    """

    cycles: Few
    cleared: list[str] = []
    unknown: list[str] = []


class ControllerSection(Section, frozen=True, kw_only=True, omit_defaults=True):
    constants: dict[str, Number] = {}
    """The values that the host loads once, by the name of their slot."""
    zero_words: list[Natural] = []
    """The addresses whose words must be 0."""
    key: ControllerKeySection | UnsetType = UNSET
    ending: EndingSection = EndingSection(cycles=0)


class Bundles(Section, frozen=True, kw_only=True, omit_defaults=True):
    """How a core issues words whose control bits may start and store several things at once."""

    starts_on_edge: bool = False
    """Whether a start does nothing if the word before has a start for the same unit."""
    late_fields: list[str] = []
    """The fields that a unit reads one cycle after it is started."""
    stalls: dict[str, Cycles] = {}
    """The cycles for which a start stalls the core, by its mnemonic; see `bundles.py`."""
    mixed_repeats_next: bool = False
    """Whether the word after a mixed word is issued twice; see `bundles.py`."""
