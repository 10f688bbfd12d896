"""The compiler: takes checked programs and a `Request`, and gives assembly text for one ROM.

`lowering/` turns the checked tree into an SSA form with structured regions (`ir.py`). `entries.py`
runs the analyses that can refuse a program. `passes.py` lists the optimisations that follow, and
`search.py` tries them under several plans to trade words against cycles. A back end for each engine
(`sequential/`, `fixed_control/`, `kummer/`, `picoblaze/`) then selects instructions, schedules them
and allocates their places.

Read `ir.py` first, then `building.py`, on which most passes are built, and then `pipeline.py`,
which is the way in.
"""

from .backend import Compiled, Level
from .kummer.schedule import Schedule, ScheduleKey, Scheduling, Wanted
from .pipeline import compile_programs, passes_for, traits_for
from .placement import Placement
from .request import Request

__all__ = [
    "Compiled",
    "Level",
    "Placement",
    "Request",
    "Schedule",
    "ScheduleKey",
    "Scheduling",
    "Wanted",
    "compile_programs",
    "passes_for",
    "traits_for",
]
