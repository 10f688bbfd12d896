"""The options that several commands share."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from click import IntRange, option

from ..diagnostics import UserError, limits

_target = partial(
    option,
    "-t",
    "--target",
    metavar="TARGET",
    help="A built-in target, a target file, or a build folder.",
)

target = _target(required=True)
optional_target = _target()
curve = option(
    "-c", "--curve", metavar="CURVE", help="A curve's name, or a .uc file that declares one."
)
output = option(
    "-o", "--output", type=Path, metavar="DIR", help="The build folder.", show_default="build/NAME"
)
formats = option(
    "-f",
    "--format",
    "formats",
    multiple=True,
    metavar="FORMAT",
    help="Also write the memories in this format.",
)
overrides = option(
    "-p",
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override one value of the target.",
    callback=lambda _, __, values: pairs(values, "-p cycles.add=40"),
)
max_cycles = option(
    "--max-cycles",
    type=IntRange(min=1),
    default=limits.MAX_CYCLES,
    show_default=True,
    metavar="N",
    help="Stop a simulated job after this many cycles.",
)
as_json = option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def pairs(arguments: Sequence[str], example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for argument in arguments:
        name, equals, value = (part.strip() for part in argument.partition("="))
        if not (name and equals and value):
            raise UserError(f"`{argument[:80]}` is not NAME=VALUE", hint=f"write it like {example}")
        if found.setdefault(name, value) != value:
            raise UserError(f"`{name}` is given twice", hint="keep one of the values")
    return found
