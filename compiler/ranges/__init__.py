"""Range analysis: takes a function, and gives the bounds of each integer where it is used.

The language's integers are unbounded, and a machine's wrap around. The `integers` pass needs these
bounds to refuse a program in which that would show, and to spell out remainders and slices.
"""

from .analysis import Ranges
from .intervals import Bounds, Interval

__all__ = ["Bounds", "Interval", "Ranges"]
