"""The options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Option

from ..diagnostics import UserError

_TARGET = Option(
    "-t", "--target", metavar="TARGET", help="A built-in target, a target file, or a build folder."
)

Target = Annotated[str, _TARGET]
OptionalTarget = Annotated[str | None, _TARGET]
Curve = Annotated[
    str | None,
    Option(
        "-c", "--curve", metavar="CURVE", help="A curve's name, or a .uc file that declares one."
    ),
]
Output = Annotated[
    Path | None,
    Option("-o", "--output", metavar="DIR", help="The build folder.", show_default="build/NAME"),
]
Formats = Annotated[
    list[str] | None,
    Option("-f", "--format", metavar="FORMAT", help="Also write the memories in this format."),
]
Overrides = Annotated[
    list[str] | None,
    Option("-p", "--set", metavar="KEY=VALUE", help="Override one value of the target."),
]
MaxCycles = Annotated[
    int, Option(min=1, metavar="N", help="Stop a simulated job after this many cycles.")
]
Json = Annotated[bool, Option("--json", help="Print one JSON object a line.")]


def pairs(arguments: Sequence[str] | None, example: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for argument in arguments or ():
        name, equals, value = (part.strip() for part in argument.partition("="))
        if not (name and equals and value):
            raise UserError(f"`{argument[:80]}` is not NAME=VALUE", hint=f"write it like {example}")
        if found.setdefault(name, value) != value:
            raise UserError(f"`{name}` is given twice", hint="keep one of the values")
    return found
