"""Runs long work in numbered chunks, on this computer's cores or on a Dask cluster.

A campaign takes a `Work`, whose chunks are independent, and a function that merges their results.
It gives the merged total, which is the same whoever ran the chunks. A journal lets an interrupted
campaign resume. Nothing here knows what the work is, so fault and leakage campaigns share it.

Read `runner.py` first.
"""

from .journal import Journal
from .runner import Progress, parts_of, run_campaign
from .work import Work
from .workers import Workers

__all__ = ["Journal", "Progress", "Work", "Workers", "parts_of", "run_campaign"]
