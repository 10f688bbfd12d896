"""Formulas of the Explicit-Formulas Database as `.uc` text."""

import os
from pathlib import Path

from ..diagnostics import Source, UserError, limits
from .proving import TIMEOUT


def import_formula(file: str | Path) -> str:
    """Translate a formula or an `.op3` file to `.uc` text, or all the formulas of a folder."""
    from ..analysis import efd

    path, prover = Path(file), efd.DatabaseProver(TIMEOUT)
    with limits.room_for_nesting(Source(str(path), "").whole()):
        if not os.path.isdir(path):
            return efd.translate(prover.formula(path)).text
        files = efd.formula_files(path)
        # An `.op3` file repeats its formula, so those are used only if there is nothing else.
        formulas = [each for each in files if not efd.is_op3(each)] or files
        if not formulas:
            hint = "name a folder of the database, or one whose formulas have `coords` lines"
            raise UserError(f"{file} holds no formulas", hint=hint)
        translations = []
        errors: list[UserError] = []
        for each in formulas:
            try:
                translations.append(efd.translate(prover.formula(each)))
            except UserError as error:
                errors.append(error)
        if errors:
            raise UserError.of_all(errors)
        return efd.joined_text(translations)
