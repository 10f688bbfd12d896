"""The command that writes a page about a build folder."""

from collections.abc import Sequence
from pathlib import Path

from click import argument, command, option

from .. import api
from ..diagnostics import printable
from .options import examples, pairs


@command(epilog=examples("report rom", "report rom k=5 -o ladder.html"))
@argument("folder", type=Path, metavar="DIR")
@argument("values", nargs=-1, metavar="[NAME=VALUE]...")
@option(
    "-o", "--output", type=Path, metavar="FILE", help="The page.", show_default="DIR/report.html"
)
def report(folder: Path, values: Sequence[str], output: Path | None) -> None:
    """Write an HTML page of the schedule, cycles and slots.

    Each NAME=VALUE is an input of the run that it shows. The others are drawn.
    """
    print(printable(str(api.report(folder, pairs(values, "x=9"), output=output))))
