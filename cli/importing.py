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
    """Print formulas of the Explicit-Formulas Database as .uc.

    FILE is a formula, an .op3, or a folder of them: in the database's tree, or flat as in pyecsca.
    """
    print(api.import_formula(file), end="")
