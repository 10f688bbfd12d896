"""Checks the allocation of both register files, and trusts nothing that made it.

Each check follows the code forwards, knowing what every register holds on all ways there.
"""

from collections.abc import Iterable, Mapping, Sequence

from ...diagnostics import InternalError, Span
from .code import Branch, Call, Code, Copies, Loop, Node, Register, Source, Step
from .lines import ZERO, Line

Holdings = frozenset[Register]


def audit_allocation(code: Code, numbers: Mapping[Register, int]) -> None:
    audit, places = Follower(numbers), list(numbers.values())
    if any(r.is_resident and places.count(number) > 1 for r, number in numbers.items()):
        raise InternalError("the allocator let a constant be overwritten")
    if any(register.pin not in (None, number) for register, number in numbers.items()):
        raise InternalError("the allocator broke a pin")
    for entry in code.entries:
        held: Holdings = frozenset()
        for register in entry.params:
            held = audit.write(held, register)
        audit.read(held, entry.params, entry.span)
        audit.read(audit.block(entry.body, held), entry.results, entry.span)


class Follower:
    def __init__(self, numbers: Mapping[Register, int]) -> None:
        self._numbers = numbers

    def block(self, nodes: Sequence[Node], held: Holdings) -> Holdings:
        for node in nodes:
            match node:
                case Step():
                    self.read(held, [node.source], node.span)
                    held = self.write(held, node.destination) if node.destination else held
                case Copies():
                    held = self._copied(node, held)
                case Branch():
                    held = self.block(node.if_set, held) & self.block(node.if_clear, held)
                case Loop():
                    while not held <= (end := self.block(node.body, held)):
                        held &= end
                    held = end
                case Call():
                    held = self.block(node.routine.body, held)
        return held

    def _copied(self, copies: Copies, held: Holdings) -> Holdings:
        self.read(held, copies.sources.values(), copies.span)
        numbers = self._numbers
        if len({numbers[register] for register in copies.sources}) < len(copies.sources):
            raise InternalError(f"the allocator made two copies into one place at {copies.span}")
        for register, source in copies.sources.items():
            stays = isinstance(source, Register) and numbers[source] == numbers[register]
            held = held | {register} if stays else self.write(held, register)
        return held

    def read(self, held: Holdings, sources: Iterable[Source | None], span: Span) -> None:
        for source in sources:
            if isinstance(source, Register) and not source.is_resident and source not in held:
                raise InternalError(f"the allocator lost the value of {source.name} at {span}")

    def write(self, held: Holdings, register: Register) -> Holdings:
        number = self._numbers[register]
        return frozenset((*(other for other in held if self._numbers[other] != number), register))


def audit_controller(entries: Sequence[Sequence[Line]], controller: int) -> None:
    parts = [[line for line in lines if line.controller == controller] for lines in entries]
    audit, start = _ControllerAudit([line for part in parts for line in part]), 0
    for part in parts:
        audit.follow(start, frozenset())
        start += len(part)


_Contents = frozenset[tuple[int | None, object]]


class _ControllerAudit:
    def __init__(self, lines: Sequence[Line]) -> None:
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

    def _changes(self, line: Line) -> set[int | None]:
        if line.mnemonic == "CALL":
            if (start := self._labelled[str(line.operand)]) not in self._changed_by:
                self._changed_by[start] = self.follow(start, frozenset({(ZERO, 0)}))
            return self._changed_by[start]
        keeps = line.mnemonic in ("OUTPUT", "TEST", "COMPARE") or line.is_padding
        return set() if keeps else {line.register}
