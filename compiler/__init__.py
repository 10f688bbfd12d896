"""Checked source to assembly text."""

from .backend import Compiled, Level
from .kummer.schedule import Key, Schedule, Scheduling
from .pipeline import compile_program, passes_for

__all__ = ["Compiled", "Key", "Level", "Schedule", "Scheduling", "compile_program", "passes_for"]
