"""Formats the special comments that ucurve adds to PicoBlaze assembly (PSM).

Xilinx's language has no ports, no source lines and no second controller. So these are written as
comments, which ucurve's assembler reads and other assemblers ignore.
"""

from ..origin import Origin, quoted

DECLARATION = ";@"
"""The prefix of a directive such as `.input`."""
SECOND = ";@1"
"""The prefix of a line of the second controller's program."""


def origin_line(origin: Origin) -> str:
    """The comment that gives the origin of the following lines, for both controllers."""
    return f";@loc {quoted(origin.file)}, {origin.line}"


def declaration_line(directive: str) -> str:
    return DECLARATION + directive


def second_line(line: str) -> str:
    """A line of the second controller's program, as a comment.

    The prefix takes the place of the line's leading blanks, so that the columns stay aligned.
    """
    if not line or line.startswith(DECLARATION):
        return line
    return f"{SECOND} {line.removeprefix(' ' * (len(SECOND) + 1))}"
