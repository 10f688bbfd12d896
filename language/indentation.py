"""Finds the blocks of pasted code by its indentation, since it cannot be parsed."""

import re
from collections.abc import Iterator

from ..diagnostics import Source
from .notation import STEP

_FURTHEST = 2_000
"""How many lines to look through."""
_HEAD = re.compile(r"(?:wiping\b.*?)?(?:formula|program|def)\s")
_DECLARATION = re.compile(rf"{_HEAD.pattern}|(?:curve|shape|coordinates|use)\s+[\w\"]")
_LOOP = re.compile(r"(?i)(?:leaky\s+)?(?:for|while)\b")
_OTHER_ARM = re.compile(r"(?i)\}?\s*(?:else|elif)\b")
_END = re.compile(r"(?i)[}\s]+$|(?:end\s*(?:if|function)?|fi)[.;]?$")
"""A line that only closes a block, such as `}`, `end if` or `fi`."""


class Outline:
    """The block structure of a text, as its indentation shows it. Lines are given by number."""

    def __init__(self, source: Source) -> None:
        self._source = source

    def indented_below(self, head: int) -> Iterator[tuple[int, str]]:
        """The lines of the block that begins at line `head`, each with its number."""
        outer, _ = self._line(head)
        for number, column, code in self._lines(range(head + 1, head + _FURTHEST)):
            if column <= outer:
                return
            yield number, code

    def head_above(self, line: int) -> int | None:
        """The first line of the formula, program or function that a line is in."""
        above = self._lines(range(line, max(0, line - _FURTHEST), -1))
        return next((number for number, _, code in above if _HEAD.match(code)), None)

    def is_followed(self, line: int) -> bool:
        """Whether a statement of the same routine could run after that line.

        If none can, a `return` on that line can be rewritten as a plain assignment to the outputs.
        """
        head = self.head_above(line) or 0
        depth, own = self._line(line)
        if _LOOP.match(own) or self._is_in_a_loop(line, head):
            return True
        head_column, head_code = self._line(head)
        other_arm: int | None = None  # the column of an `else` whose lines are being skipped
        for _, column, code in self._lines(range(line + 1, line + _FURTHEST)):
            if _DECLARATION.match(code) or (head_code.startswith("def") and column <= head_column):
                break
            if other_arm is not None and column > other_arm:
                continue
            other_arm = column if _OTHER_ARM.match(code) and column < depth else None
            if (
                other_arm is None
                and not _END.match(code)
                and not code.startswith(("const", "param"))
            ):
                return True
        return False

    def _is_in_a_loop(self, line: int, head: int) -> bool:
        inner, _ = self._line(line)
        for _, column, code in self._lines(range(line - 1, max(head, line - _FURTHEST), -1)):
            if column < inner:
                if _LOOP.match(code):
                    return True
                inner = column
        return False

    def _lines(self, numbers: range) -> Iterator[tuple[int, int, str]]:
        """The number, column and code of each of these lines that has code."""
        for number in numbers:
            column, code = self._line(number)
            if code:
                yield number, column, code

    def _line(self, number: int) -> tuple[int, str]:
        """The column where a line's code begins, and the code without step number or comment."""
        line = self._source.line_text(number).expandtabs()
        step = STEP.match(line, len(line) - len(line.lstrip()))
        code = line[step.end() if step else 0 :].lstrip()
        column = len(line) - len(code)
        if code.startswith("//"):
            return column, ""
        return column, code.partition("#")[0].strip()
