"""Checked source to assembly text."""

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
