"""The tables that describe a fixed controller, and how its core issues words."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, UnsetType

from ..description import Natural, Section
from ..sequential.sections import Cycles, Number

Few = Annotated[int, Meta(ge=0, le=64)]
Overhead = Annotated[int, Meta(ge=0, le=1 << 20)]


class RoutineRoom(Section, frozen=True, kw_only=True, omit_defaults=True):
    """The addresses of a routine: stretches of words, which run one after the other."""

    words: Annotated[list[tuple[Natural, Natural]], Meta(min_length=1)]
    cycles: Overhead = 0
    idle_words: Few = 0


class Repeat(Section, frozen=True):
    """An item of a route that runs one routine many times."""

    repeat: str
    rounds: Annotated[int, Meta(ge=1, le=1 << 14)]


class CommandSection(Section, frozen=True, kw_only=True, omit_defaults=True):
    """A command of the host's: the routines that it runs, and the places of its ports."""

    code: Natural
    route: Annotated[list[str | Repeat], Meta(min_length=1, max_length=64)]
    cycles: Overhead = 0
    inputs: dict[str, str] = {}
    outputs: dict[str, str] = {}
    montgomery: list[str] = []
    constants: dict[str, Number] = {}
    keeps: list[str] = []


class ControllerKeySection(Section, frozen=True, kw_only=True, omit_defaults=True):
    """A key register, whose bits make pairs of slots trade places."""

    bits: Annotated[int, Meta(ge=1, le=1 << 14)]
    acts_in: str
    swaps: list[tuple[str, str]]
    first: Literal["top", "bottom"] = "top"
    acts_early: Few = 0
    changes_early: Few = 0


class EndingSection(Section, frozen=True, kw_only=True, omit_defaults=True):
    """The last cycles of a command, in which the host already has some of the word's fields."""

    cycles: Few
    cleared: list[str] = []
    unknown: list[str] = []


class ControllerSection(Section, frozen=True, kw_only=True, omit_defaults=True):
    constants: dict[str, Number] = {}
    zero_words: list[Natural] = []
    key: ControllerKeySection | UnsetType = UNSET
    ending: EndingSection = EndingSection(cycles=0)


class Bundles(Section, frozen=True, kw_only=True, omit_defaults=True):
    """How a core issues words whose control bits may start and store several things at once."""

    starts_on_edge: bool = False
    late_fields: list[str] = []
    stalls: dict[str, Cycles] = {}
    mixed_repeats_next: bool = False
