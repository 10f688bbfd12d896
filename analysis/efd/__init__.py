"""Reads the Explicit-Formulas Database, and translates its formulas to the language."""

from .layout import formula_files, is_database_file
from .proofs import Prover
from .reading import Reader
from .translation import translate

__all__ = ["Prover", "Reader", "formula_files", "is_database_file", "translate"]
