"""Checks an allocation without trusting liveness, coalescing or the solver.

It follows the code forwards, knowing for each slot which registers' values it holds.
"""

from collections.abc import Iterable, Mapping, Sequence

from ...diagnostics import InternalError, Span
from ...isa.microecc.instructions import Slot
from .code import Branch, Call, Code, Copy, Node, Register, Reject, Repeat, Source, Squarings, Step

Holdings = frozenset[tuple[Slot, Register]]


def audit_allocation(
    code: Code, slots: Mapping[Source, Slot], usable: Sequence[Sequence[Slot]]
) -> None:
    audit = Follower(slots)
    for entry in code.entries:
        held: Holdings = frozenset()
        for register in entry.params:
            held = audit.write(held, register)
        audit.read(audit.block(entry.body, held), entry.results, entry.span)
    for source, slot in slots.items():
        if slot not in usable[slot.bank] or getattr(source, "pin", None) not in (None, slot):
            raise InternalError(f"the allocator broke a pin or a reservation with {slot}")
    constants = {
        (slot, source.value) for source, slot in slots.items() if not isinstance(source, Register)
    }
    variables = {slot for source, slot in slots.items() if isinstance(source, Register)}
    places = {slot for slot, _ in constants}
    if len(places) < len(constants) or places & variables:
        raise InternalError("the allocator let a constant be overwritten")


class Follower:
    def __init__(self, slots: Mapping[Source, Slot]) -> None:
        self._slots = slots

    def block(self, nodes: Sequence[Node], held: Holdings) -> Holdings:
        for node in nodes:
            held = self._after(node, held)
        return held

    def _after(self, node: Node, held: Holdings) -> Holdings:
        if isinstance(node, Branch | Reject) and node.test:
            self.read(held, node.test.sources, node.span)
        match node:
            case Step():
                self.read(held, node.sources, node.span)
                return self.write(held, node.result) if node.result else held
            case Copy():
                self.read(held, [node.source], node.span)
                source, slot = self._slots[node.source], self._slots[node.result]
                alike = {(slot, register) for place, register in held if place == source}
                return self.write(held, node.result) | alike
            case Squarings():
                self.read(held, [node.source], node.span)
                return self.write(self.write(held, node.spare or node.result), node.result)
            case Branch():
                return self.block(node.if_set, held) & self.block(node.if_clear, held)
            case Repeat():
                while not held <= (end := self.block(node.body, held)):
                    held &= end
                return end
            case Call():
                return self.block(node.routine.body, held)
            case _:
                return held

    def read(self, held: Holdings, sources: Iterable[Source], span: Span) -> None:
        for source in sources:
            if isinstance(source, Register) and (self._slots[source], source) not in held:
                raise InternalError(f"the allocator lost the value of {source.name} at {span}")

    def write(self, held: Holdings, register: Register) -> Holdings:
        slot = self._slots[register]
        others = (pair for pair in held if pair[0] != slot and pair[1] is not register)
        return frozenset((*others, (slot, register)))
