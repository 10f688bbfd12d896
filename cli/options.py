"""The options that several commands share."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from click import IntRange, argument, option

from ..build_folder.names import checked_name
from ..diagnostics import UserError, limits, parse_integer
from ..jobs.making import is_plain_word

Command = TypeVar("Command", bound=Callable[..., Any])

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
name = option(
    "--name",
    metavar="PREFIX",
    help="Prefix the memory files, and the modules and constants in them.",
    callback=lambda _, __, value: checked_name(value),  # now, and not after a long build
)
depfile = option(
    "--depfile", type=Path, metavar="FILE", help="Tell Make or Ninja which files were read."
)
parameters = option(
    "-D",
    "--define",
    "parameters",
    multiple=True,
    metavar="NAME=VALUE",
    help="Set a `param`.",
    callback=lambda _, __, values: pairs(values, "-D w=5"),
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
entry = option("--entry", metavar="NAME", help="Where to start.", show_default="the first entry")
interrupts = option(
    "--interrupt",
    "interrupts",
    type=IntRange(min=0),
    multiple=True,
    metavar="CYCLE",
    help="Raise a PicoBlaze's interrupt then.",
)
inputs = option("--inputs", type=Path, metavar="FILE", help="JSON Lines or CSV, a job in each row.")
as_bytes = option(
    "--bytes", "as_bytes", is_flag=True, help="Print outputs as the curve's standards write them."
)
as_json = option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")


def examples(*arguments: str) -> str:
    """The examples at the end of a command's help. The files that they name are in a clone."""
    return "\n".join(["\b", "Examples:", *(f"  ucurve {each}" for each in arguments)])


def integer(text: str | int) -> int:
    """The click type for a number in any base."""
    return text if isinstance(text, int) else parse_integer(text, None)


def which_jobs(command: Command) -> Command:
    """Add the arguments and options that choose a build, and the jobs to run on it."""
    for decorate in (
        as_json,
        max_cycles,
        interrupts,
        entry,
        inputs,
        argument("values", nargs=-1, metavar="[NAME=VALUE]..."),
        argument("folder", type=Path, metavar="DIR"),
    ):
        command = decorate(command)
    return command


def pairs(arguments: Sequence[str], example: str) -> dict[str, str]:
    """The values of NAME=VALUE arguments, by name. An error shows `example`, and no secret."""
    found: dict[str, str] = {}
    for number, pair in enumerate(arguments, 1):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals and value):
            is_name = is_plain_word(pair.rstrip("= "))  # anything else may be a key
            shown = f"`{pair}`" if is_name else f"value {number}"
            raise UserError(f"{shown} is not NAME=VALUE", hint=f"write it like {example}")
        if found.setdefault(name, value) != value:
            raise UserError(f"`{name}` is given twice", hint="keep one of the values")
    return found
