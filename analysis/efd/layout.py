"""Where the database keeps things. Only a path gives the operation and the characteristic."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...diagnostics import UserError, listed, read_source
from .operations import OPERATIONS

_BINARY_CLASSES = {"g1p": False, "g12o": True}
_TELLTALE = re.compile(r"^(compute|satisfying) +\w", re.M)
_LAYOUT = "leave it in its tree, as SHAPE/SYSTEM/OPERATION/NAME"


@dataclass(frozen=True)
class Location:
    formula: Path
    """The file with the assumptions: for an `.op3`, its formula's."""
    variables: Path
    coordinates: Path
    shape: str
    system: str
    operation: str
    is_binary: bool


def locate(path: Path) -> Location:
    folders = ["", "", "", *Path(os.path.abspath(path)).parent.parts]
    *above, shape, system, operation = folders
    if operation.lower() not in OPERATIONS:
        hint = f"{_LAYOUT}; the operations are {listed(OPERATIONS)}"
        raise UserError(f"{path} is not in an operation's folder of the database", hint=hint)
    formula = path.with_suffix("") if is_op3(path) else path
    if above[-1].lower() == "auto-code":
        formula = _up(path, 5) / "data" / shape / system / operation / formula.name
    variables, coordinates = _up(formula, 2) / "variables", _up(formula, 3) / "coordinates"
    for needed in (variables, coordinates, formula):
        if not os.path.isfile(needed):
            raise UserError(f"{path} needs {needed}, which is missing", hint=_LAYOUT)
    classes = (_BINARY_CLASSES.get(folder.lower()) for folder in reversed(above))
    is_binary = next((found for found in classes if found is not None), False)
    return Location(formula, variables, coordinates, shape, system, operation.lower(), is_binary)


def is_database_file(path: Path) -> bool:
    """Also one that has left its tree, so that the message can say so."""
    if path.suffix.lower() == ".uc" or not os.path.isfile(path):
        return False
    if is_op3(path) or _is_operation(path.parent):
        return True
    with suppress(UserError):
        return bool(_TELLTALE.search(read_source(path).text))
    return False


def is_op3(path: Path) -> bool:
    return path.suffix.lower() == ".op3"


def formula_files(folder: Path) -> list[Path]:
    """The formulas and `.op3` files at any depth, without notes and editors' leavings."""
    return sorted(
        Path(parent, name)
        for parent, _, names in os.walk(folder)
        if _is_operation(Path(parent))
        for name in names
        if _is_formula(Path(name))
    )


def _is_operation(folder: Path) -> bool:
    return os.path.basename(os.path.abspath(folder)).lower() in OPERATIONS


def _is_formula(file: Path) -> bool:
    if file.name.startswith((".", "#", "README")) or file.name.endswith("~"):
        return False
    return not file.suffix[1:].isalpha()


def _up(path: Path, levels: int) -> Path:
    return Path(os.path.normpath(path.joinpath(*[".."] * levels)))
