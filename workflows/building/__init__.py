"""The `build` workflow: from `BuildOptions` to a ROM's contents that have passed the self-check.

`steps.py` has the order of the work. The compiler is not trusted, so the source is tested against
its contracts (`contract_check.py`), and the assembled words against the source (`selfcheck.py`).
"""

from ...build_folder.contents import RomContents
from .options import (
    BuildOptions,
    Listeners,
    PlacementOptions,
    ScheduleOptions,
    require_effort,
    several,
)

__all__ = [
    "BuildOptions",
    "Listeners",
    "PlacementOptions",
    "ScheduleOptions",
    "build_contents",
    "require_effort",
    "several",
]


def build_contents(options: BuildOptions, listeners: Listeners | None = None) -> RomContents:
    """Compile, assemble and test. Nothing is written but the schedule file."""
    from .steps import Build  # here, so that `asm` and `run` start without the compiler

    return Build(options, listeners or Listeners()).run()
