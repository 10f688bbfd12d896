"""Range analysis: takes a function, and gives the bounds of each integer where it is used.

The language's integers are unbounded, and a machine's wrap around. The pass `integers` needs these
bounds to refuse a program in which that would show, and to expand remainders and slices.

The technique is abstract interpretation, over intervals (`intervals.py`) and linear inequalities
(`linear.py`), which `facts.py` combines. Read `analysis.py` first.
"""

from .analysis import Ranges
from .intervals import Bounds, Interval

__all__ = ["Bounds", "Interval", "Ranges"]
