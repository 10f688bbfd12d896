"""`ucurve import`."""

from pathlib import Path

from click import argument, command

from .. import api
from .options import examples


@command(
    "import", epilog=examples("import examples/efd/hessian/projective/doubling/mdbl > mdbl.uc")
)
@argument("file", type=Path)
def import_formula(file: Path) -> None:
    """Print a formula of the Explicit-Formulas Database as .uc.

    FILE is a formula or an .op3, in its place in the database's tree.
    """
    print(api.import_formula(file), end="")
