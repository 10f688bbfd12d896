"""What a build is asked to do. The fields are the options of `ucurve build`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...diagnostics import UserError, limits
from ...files import Overlay, StrPath
from ...isa import Target

if TYPE_CHECKING:
    from ...language.tree import Routine

_MOST_EFFORT = 10_000


@dataclass(frozen=True)
class PlacementOptions:
    """The places of the code and its ports, on a core shared with hand-written microcode."""

    origin: int = 0
    """The address of the first word."""
    pins: Mapping[str, str] = field(default_factory=dict[str, str])
    """The place that a port must have, by the port's name, as in {"P.X": "A3"}."""
    reserved: Sequence[str] = ()
    """The places that the code must leave alone, as in "A0..A7"."""
    reserved_levels: int = 0
    """The levels of the return stack that are left to callers."""
    end: str | None = None
    """How a routine ends: "return", "stop", or None for the target's usual way."""


@dataclass(frozen=True)
class ScheduleOptions:
    """The file for a Kummer build's schedule, and how long to search for one."""

    file: Path | None = None
    locked: bool = False
    """Whether the build fails if the stored schedule is missing or out of date."""
    reschedule: bool = False
    effort: float = 1


@dataclass(frozen=True)
class BuildOptions:
    source: StrPath
    target: StrPath | Target
    curve: StrPath | None = None
    programs: Sequence[str] = ()
    routines: Sequence[str] = ()
    level: str = "2"
    wipe: bool | None = None
    """Whether entries clear data memory. By default, programs with a secret input do."""
    any_curve: bool = False
    keep_formulas: bool = False
    parameters: Mapping[str, object] = field(default_factory=dict[str, object])
    overrides: Mapping[str, object] = field(default_factory=dict[str, object])
    max_cycles: int = limits.MAX_CYCLES
    job_files: Sequence[StrPath] = ()
    placement: PlacementOptions = PlacementOptions()
    schedule: ScheduleOptions = ScheduleOptions()
    overlay: Overlay = field(default_factory=dict[str, str])
    """Texts that stand in for files, such as an editor's unsaved buffers."""

    def for_entry(self, routine: "Routine") -> "BuildOptions":
        """The options that build this program or formula alone."""
        if routine.is_program:
            return replace(self, programs=[routine.name], routines=[])
        return replace(self, programs=[], routines=[routine.name])


class Listeners(NamedTuple):
    """The callbacks that hear how a build is going."""

    dumps: Mapping[str, Callable[[str], object]] = {}
    """The function that takes the IR after a pass, by the name of the pass."""
    schedule_progress: Callable[[float, int, int], object] | None = None
    """Takes the share of the search that is done, the best cycles, and their lower bound."""
    test_progress: Callable[[str, int, int], object] | None = None
    """Takes what is being tested, the jobs that are done, and their total."""


def several(given: str | Sequence[str] | None) -> list[str]:
    """The distinct names of an argument that may be one name, a sequence or None."""
    if isinstance(given, str):
        return [given]
    return list(dict.fromkeys(given or ()))


def require_effort(effort: float) -> None:
    if not 0 <= effort <= _MOST_EFFORT:
        raise UserError(f"the effort cannot be {effort}", hint=f"give 0 to {_MOST_EFFORT:,}")
