"""Reads the Explicit-Formulas Database, and translates its formulas to the language."""

from .layout import formula_files, is_database_file, is_op3
from .proofs import DatabaseProver
from .translation import joined_text, translate

__all__ = [
    "DatabaseProver",
    "formula_files",
    "is_database_file",
    "is_op3",
    "joined_text",
    "translate",
]
