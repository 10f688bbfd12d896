"""Reads the Explicit-Formulas Database (EFD), and translates its formulas to the language.

This folder takes a formula's file, with the files of its curve shape and its coordinate system. It
gives a `.uc` text with the formula, its contract, and any declarations that the library lacks. A
formula of the database is proved by proving that text, so there is only one prover, and what is
proved is what `ucurve import` prints.

The database also has many formulas as *three-operand code*, with one operation on each line. That
is in a file of its own, with the formula's name and the suffix `.op3`.

Read `translation.py` first. `reading.py` makes its input, and `proofs.py` uses its output.
"""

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
