"""The `explore` workflow: builds a grid of machines and programs, and sets time against area.

It takes `SweepOptions`, and gives a `DesignPoint` for each combination, with the Pareto front
marked. Start with `sweep.py`, which has the steps. `grid.py` lists the variants, `builds.py` builds
and times each, and `rows.py` adds the areas and clocks of `implementations.py`. `spreadsheet.py`
and `plot.py` write the points.
"""

from .options import FigureOptions, SweepOptions, datapath_counts
from .points import DesignPoint
from .sweep import Progress, run_sweep

__all__ = [
    "DesignPoint",
    "FigureOptions",
    "Progress",
    "SweepOptions",
    "datapath_counts",
    "run_sweep",
]
