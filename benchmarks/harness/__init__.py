"""What the benchmarks share."""

from .builds import Build, folders, in_parallel, roms
from .pieces import ROOT, Unavailable, exact, options, picture, routed
from .text import table
from .timing import timed

__all__ = [
    "ROOT",
    "Build",
    "Unavailable",
    "exact",
    "folders",
    "in_parallel",
    "options",
    "picture",
    "roms",
    "routed",
    "table",
    "timed",
]
