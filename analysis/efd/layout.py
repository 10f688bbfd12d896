"""The layout of the database's tree: SHAPE/SYSTEM/OPERATION/NAME.

A formula's file does not say which operation it is, or in which characteristic. Only its path does.
A formula outside the tree is *flat*: it has a `coords` line, and its name gives the operation.
"""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...diagnostics import UserError, listed
from ...files import read_source
from .operations import OPERATIONS

_BINARY_CLASSES = {"g1p": False, "g12o": True}
"""Whether the curves under each of the database's top folders are binary."""
_DATABASE_LINE = re.compile(r"^(compute|satisfying) +\w", re.M)
_COORDS = re.compile(r"^\s*coords\s", re.M | re.I)
_COMPUTE = re.compile(r"^\s*compute\s", re.M | re.I)
_LAYOUT_HINT = "leave it in its tree, as SHAPE/SYSTEM/OPERATION/NAME, or give it a `coords` line"
_LARGEST_FLAT_FILE = 1 << 20
_PREFIXES = {
    "addition": ("add", "madd", "mmadd", "zadd"),
    "doubling": ("dbl", "mdbl"),
    "tripling": ("tpl", "mtpl"),
    "negation": ("neg",),
    "scaling": ("z", "scale"),
    "diffadd": ("dadd", "mdadd"),
    "ladder": ("ladd", "mladd"),
}


@dataclass(frozen=True)
class FormulaPaths:
    """The files that a formula of the tree needs, and what its path says about it."""

    formula: Path
    """The formula's own file, which has the `assume` lines. An `.op3` file has only steps."""
    variables: Path
    """The file that describes the coordinate system."""
    coordinates: Path
    """The file that describes the shape, despite the name that the database gives it."""
    shape: str
    system: str
    operation: str
    is_binary: bool


def locate(path: Path) -> FormulaPaths:
    """Finds the files that belong to a formula or an `.op3` in the tree."""
    folders = ["", "", "", *Path(os.path.abspath(path)).parent.parts]  # padded for a short path
    *above, shape, system, operation = folders
    if operation.lower() not in OPERATIONS:
        hint = f"{_LAYOUT_HINT}; the operations are {listed(OPERATIONS)}"
        raise UserError(f"{path} is not in an operation's folder of the database", hint=hint)
    formula = path.with_suffix("") if is_op3(path) else path
    # A file under `auto-code` has its formula at the same path under `data`.
    if above[-1].lower() == "auto-code":
        formula = _up(path, 5) / "data" / shape / system / operation / formula.name
    variables, coordinates = _up(formula, 2) / "variables", _up(formula, 3) / "coordinates"
    for needed in (variables, coordinates, formula):
        if not os.path.isfile(needed):
            raise UserError(f"{path} needs {needed}, which is missing", hint=_LAYOUT_HINT)
    classes = (_BINARY_CLASSES.get(folder.lower()) for folder in reversed(above))
    is_binary = next((found for found in classes if found is not None), False)
    return FormulaPaths(
        formula, variables, coordinates, shape, system, operation.lower(), is_binary
    )


def flat_formula(path: Path) -> Path | None:
    """The file with the `coords` line: `path` itself, or for an `.op3` its formula's file.

    The result is None if that file has no such line, and so is not a flat formula.
    """
    formula = path.with_suffix("") if is_op3(path) else path
    return formula if _has_line(formula, _COORDS) else None


def steps_of_flat(path: Path) -> Path:
    """The file that has the steps: the `.op3` beside a formula that has no `compute` line."""
    if is_op3(path) or _has_line(path, _COMPUTE):
        return path
    if not os.path.isfile(code := Path(f"{path}.op3")):
        hint = "it has no `compute` line, so its steps belong there"
        raise UserError(f"{path} needs {code}, which is missing", hint=hint)
    return code


def operation_named(formula: Path) -> str:
    """The operation that a flat formula's name begins with, such as `doubling` for `dbl-2007`."""
    prefix = re.split(r"[-_.]", formula.name.lower())[0]
    for operation, prefixes in _PREFIXES.items():
        if prefix in prefixes:
            return operation
    starts = listed(f"{prefixes[0]}-" for prefixes in _PREFIXES.values())
    message = f"the name of {formula} does not say which operation it is"
    raise UserError(message, hint=f"let it begin with one of {starts}")


def is_database_file(path: Path) -> bool:
    """Whether a file is in the database's format.

    That includes a file that has left its tree, so that the error message can say so.
    """
    if path.suffix.lower() == ".uc" or not os.path.isfile(path):
        return False
    if is_op3(path) or _is_operation(path.parent) or flat_formula(path):
        return True
    with suppress(UserError):
        return bool(_DATABASE_LINE.search(read_source(path).text))
    return False


def is_op3(path: Path) -> bool:
    return path.suffix.lower() == ".op3"


def formula_files(folder: Path) -> list[Path]:
    """The formulas and `.op3` files at any depth, without notes and editors' backup files."""
    found: list[Path] = []
    for parent, _, names in os.walk(folder):
        files = [Path(parent, name) for name in names if _is_formula(Path(name))]
        found += files if _is_operation(Path(parent)) else _flat_files(files)
    return sorted(found)


def _flat_files(files: list[Path]) -> list[Path]:
    """The flat formulas among these files, and the `.op3` files that need a proof of their own.

    An `.op3` needs none if it holds the only steps that its formula has.
    """
    formulas = [file for file in files if not is_op3(file) and flat_formula(file)]
    if not formulas:
        return []
    bare = {formula for formula in formulas if not _has_line(formula, _COMPUTE)}
    return formulas + [file for file in files if is_op3(file) and file.with_suffix("") not in bare]


def _has_line(path: Path, start: re.Pattern[str]) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        return bool(start.search(read_source(path, _LARGEST_FLAT_FILE).text))
    except UserError:  # it is some other kind of file
        return False


def _is_operation(folder: Path) -> bool:
    return os.path.basename(os.path.abspath(folder)).lower() in OPERATIONS


def _is_formula(file: Path) -> bool:
    """Whether a file's name could be that of a formula or an `.op3`, unlike `notes.txt`."""
    if file.name.startswith((".", "#", "README")) or file.name.endswith("~"):
        return False
    return not file.suffix[1:].isalpha()


def _up(path: Path, levels: int) -> Path:
    return Path(os.path.normpath(path.joinpath(*[".."] * levels)))
