"""Checks an allocation without trusting the ordering, liveness or coalescing.

It follows the code forwards, knowing for each number which registers' values are there.
"""

from collections.abc import Iterable, Mapping, Sequence

from ...diagnostics import InternalError, Span
from .code import Branch, Call, Code, Copies, Loop, Node, Register, Source, Step

Holdings = frozenset[Register]


def audit_allocation(code: Code, numbers: Mapping[Register, int]) -> None:
    audit, places = _Audit(numbers), list(numbers.values())
    if any(r.is_resident and places.count(number) > 1 for r, number in numbers.items()):
        raise InternalError("the allocator let a constant be overwritten")
    for entry in code.entries:
        held: Holdings = frozenset()
        for register in entry.params:
            held = audit.write(held, register)
        audit.read(held, entry.params, entry.span)
        audit.read(audit.block(entry.body, held), entry.results, entry.span)


class _Audit:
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
