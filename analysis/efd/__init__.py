"""Reads the Explicit-Formulas Database, and translates its formulas to the language."""

from .layout import formula_files
from .reading import Reader
from .translation import Translation, translate

__all__ = ["Reader", "Translation", "formula_files", "translate"]
