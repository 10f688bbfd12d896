"""Checked source to assembly text."""

from .pipeline import PASSES, Compiled, compile_program
from .search import Level

__all__ = ["PASSES", "Compiled", "Level", "compile_program"]
