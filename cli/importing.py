"""`ucurve import`."""

from pathlib import Path

from click import argument, command

from .. import api


@command("import", epilog="Example: ucurve import shortw/jacobian/doubling/dbl-2007-bl > dbl.uc")
@argument("file", type=Path)
def import_formula(file: Path) -> None:
    """Print a formula of the Explicit-Formulas Database as a .uc source.

    FILE is a formula or an .op3, in its place in the database's tree.
    """
    print(api.import_formula(file), end="")
