"""Checked source to assembly text."""

from .backend import Compiled, Level
from .kummer.schedule import Schedule, ScheduleKey, Scheduling
from .pipeline import compile_programs, passes_for

__all__ = [
    "Compiled",
    "Level",
    "Schedule",
    "ScheduleKey",
    "Scheduling",
    "compile_programs",
    "passes_for",
]
