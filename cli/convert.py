"""`ucurve convert`."""

from pathlib import Path
from typing import Any

from click import argument, command, option

from .. import api
from ..diagnostics import plural, printable
from .options import examples
from .printing import print_warnings


@command(
    epilog=examples(
        "convert rom/program.mem rom.coe --width 32",
        "convert rom.coe rom.hex --to ihex:order=big --width 32",
    )
)
@argument("file", type=Path, metavar="IN")
@argument("output", type=Path, metavar="OUT")
@option("--from", "from_format", metavar="FORMAT", help="IN's format.", show_default="by content")
@option("--to", "to_format", metavar="FORMAT", help="OUT's format.", show_default="by suffix")
@option("--width", type=int, metavar="W", help="The bits in a word, if IN does not state them.")
def convert(file: Path, output: Path, **as_in_api: Any) -> None:
    """Write a memory file in another format.

    `ucurve list formats` shows the formats. Options follow a name, as in mif:depth=1024.
    """
    done = api.convert(file, output, **as_in_api)
    print_warnings(done.warnings)
    size = f"{plural(done.depth, 'word')} of {plural(done.width, 'bit')}"
    print(printable(f"{file} ({done.from_format}): {size} -> {output} ({done.to_format})"))
