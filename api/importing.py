"""A formula of the Explicit-Formulas Database as `.uc` text."""

import os
from pathlib import Path

from ..diagnostics import UserError, limits


def import_formula(file: str | Path) -> str:
    """`file` is a formula or an `.op3`, in its place in the database's tree."""
    from ..analysis import efd

    if os.path.isdir(file):
        hint = "name one formula, as in g1p/data/shortw/jacobian/doubling/dbl-2007-bl"
        raise UserError(f"{file} is a folder", hint=hint)
    with limits.deep_recursion():
        return efd.translate(efd.Reader().formula(Path(file))).text
