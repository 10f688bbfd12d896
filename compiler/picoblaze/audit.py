"""Checks the allocation of a controller's registers, and trusts nothing that made it.

It follows the code forwards, knowing what every register holds on all ways there.
"""

from collections.abc import Sequence

from ...diagnostics import InternalError
from .lines import ZERO, ControllerLine


def audit_controller(entries: Sequence[Sequence[ControllerLine]], controller: int) -> None:
    parts = [[line for line in lines if line.controller == controller] for lines in entries]
    audit, start = _ControllerAudit([line for part in parts for line in part]), 0
    for part in parts:
        audit.follow(start, frozenset())
        start += len(part)


_Contents = frozenset[tuple[int | None, object]]


class _ControllerAudit:
    def __init__(self, lines: Sequence[ControllerLine]) -> None:
        self._lines = lines
        self._labelled = {line.label: index for index, line in enumerate(lines) if line.label}
        self._changed_by: dict[int, set[int | None]] = {}

    def follow(self, start: int, contents: _Contents) -> set[int | None]:
        """Gives the registers that the code from there changes."""
        seen, waiting, changed = dict[int, _Contents](), [(start, contents)], set[int | None]()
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
            contents |= {held} if line.holds is not None else set()
            if line.mnemonic == "JUMP":
                waiting.append((self._labelled[str(line.operand)], contents))
            if line.condition or line.mnemonic not in ("JUMP", "RETURN"):
                waiting.append((index + 1, contents))
        return changed

    def _changes(self, line: ControllerLine) -> set[int | None]:
        if line.mnemonic == "CALL":
            if (start := self._labelled[str(line.operand)]) not in self._changed_by:
                self._changed_by[start] = self.follow(start, frozenset({(ZERO, 0)}))
            return self._changed_by[start]
        keeps = line.mnemonic in ("OUTPUT", "TEST", "COMPARE") or line.is_padding
        return set() if keeps else {line.register}
