"""What the benchmarks share."""

from .builds import Build, folders, in_parallel, roms
from .optimisations import Optimisation, optimised
from .pieces import ROOT, Unavailable, exact, options, picture, routed
from .text import table
from .timing import timed

__all__ = [
    "ROOT",
    "Build",
    "Optimisation",
    "Unavailable",
    "exact",
    "folders",
    "in_parallel",
    "optimised",
    "options",
    "picture",
    "roms",
    "routed",
    "table",
    "timed",
]
