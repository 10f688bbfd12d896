"""Names in a build folder: the `--name` that keeps its files and HDL apart, and file names."""

import re
from pathlib import PurePosixPath

from ..diagnostics import UserError, printable

PATTERN = r"^[A-Za-z](_?[A-Za-z0-9]){0,31}\Z"
"""What C, Verilog and VHDL all take as the start of an identifier."""


def checked_name(name: str | None) -> str | None:
    """A build's `--name`, which is refused unless it can start an identifier."""
    if name is not None and not re.match(PATTERN, name):
        hint = "use up to 32 letters and digits, a letter first; a single `_` may stand between two"
        raise UserError(f"a build cannot be named `{printable(name[:80])}`", hint=hint)
    return name


def prefix_of(name: str | None) -> str:
    return f"{name}_" if name else ""


def is_inside(name: str) -> bool:
    """Whether a name from a manifest or a `.loc` stays within the folder."""
    path = PurePosixPath(name)
    return (
        bool(path.parts)
        and not path.is_absolute()
        and ".." not in path.parts
        and not {"\\", ":", "\0"} & set(name)
    )
