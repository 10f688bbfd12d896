"""Checks the allocation of a controller's registers, independently of the code that made it.

It is a forward dataflow analysis, which finds what each register holds on all paths to a line. A
line that expects a certain byte or counter in its register (`holds`) must find it there.
"""

from collections.abc import Sequence

from ...diagnostics import InternalError
from .lines import ZERO, ControllerLine


def audit_controller(entries: Sequence[Sequence[ControllerLine]], controller: int) -> None:
    """Raises `InternalError` if a line of this controller may find the wrong byte in a register."""
    parts = [[line for line in lines if line.controller == controller] for lines in entries]
    audit = _ControllerAudit([line for part in parts for line in part])
    start = 0
    for part in parts:
        audit.follow(start, frozenset())
        start += len(part)


_Contents = frozenset[tuple[int | None, object]]
"""Pairs of a register and what it is known to hold: a byte, or a counter."""


class _ControllerAudit:
    def __init__(self, lines: Sequence[ControllerLine]) -> None:
        self._lines = lines
        self._labelled = {line.label: index for index, line in enumerate(lines) if line.label}
        self._changed_by: dict[int, set[int | None]] = {}
        """The registers that each subroutine changes, by the index of its first line."""

    def follow(self, start: int, contents: _Contents) -> set[int | None]:
        """Checks the code from the line `start` on, and gives the registers that it changes."""
        seen: dict[int, _Contents] = {}
        changed: set[int | None] = set()
        waiting = [(start, contents)]
        while waiting:
            index, contents = waiting.pop()
            if index in seen and seen[index] <= contents:
                continue
            contents = seen[index] = seen.get(index, contents) & contents
            line = self._lines[index]
            is_load, held = line.mnemonic == "LOAD", (line.register, line.holds)
            if not is_load and line.holds is not None and held not in contents:
                raise InternalError(f"`{line.text}` finds the wrong byte, at {line.span}")
            lost = self._changes(line)
            changed |= lost
            contents = frozenset(pair for pair in contents if pair[0] not in lost)
            if line.holds is not None:
                contents |= {held}
            if line.mnemonic == "JUMP":
                waiting.append((self._labelled[str(line.operand)], contents))
            if line.condition or line.mnemonic not in ("JUMP", "RETURN"):
                waiting.append((index + 1, contents))
        return changed

    def _changes(self, line: ControllerLine) -> set[int | None]:
        """The registers that a line overwrites. A subroutine is checked at its first call."""
        if line.mnemonic == "CALL":
            start = self._labelled[str(line.operand)]
            if start not in self._changed_by:
                self._changed_by[start] = self.follow(start, frozenset({(ZERO, 0)}))
            return self._changed_by[start]
        only_reads = line.mnemonic in ("OUTPUT", "TEST", "COMPARE") or line.is_padding
        return set() if only_reads else {line.register}
