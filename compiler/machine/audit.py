"""Checks an allocation without trusting liveness, coalescing or a solver.

It follows the code forwards, knowing for each place which registers' values it holds.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from ...diagnostics import InternalError, Span
from .code import (
    Branch,
    Exit,
    Loop,
    MachineCall,
    MachineCode,
    MachineEntry,
    MachineInstruction,
    Node,
    ParallelCopy,
    Register,
    registers_in,
)

Places = Mapping[Any, Hashable]
"""The places of the registers, and of whatever else the back end has placed."""
Holdings = frozenset[tuple[Hashable, Register]]


def audit_allocation(code: MachineCode, places: Places) -> None:
    tracker = Tracker(places)
    for entry in code.entries:
        held = tracker.at_start(entry)
        tracker.read(held, entry.params, entry.span)
        tracker.read(tracker.block(entry.body, held), entry.results, entry.span)
    registers = registers_in(places)
    if any(register.pin not in (None, places[register]) for register in registers):
        raise InternalError("the allocator broke a pin")
    of_others = {place for holder, place in places.items() if not isinstance(holder, Register)}
    if not of_others.isdisjoint(places[register] for register in registers):
        raise InternalError("the allocator let a constant be overwritten")


class Tracker:
    def __init__(self, places: Places) -> None:
        self._places = places

    def at_start(self, entry: MachineEntry) -> Holdings:
        return self._written(frozenset(), entry.params)

    def block(self, nodes: Sequence[Node], held: Holdings) -> Holdings:
        for node in nodes:
            held = self.after(node, held)
        return held

    def after(self, node: Node, held: Holdings) -> Holdings:
        match node:
            case MachineInstruction():
                self.read(held, node.read(), node.span)
                return self._written(held, node.written())
            case ParallelCopy():
                return self._moved(node, held)
            case Branch():
                held = self.block(node.test, held)
                return self.block(node.if_set, held) & self.block(node.if_clear, held)
            case Exit():
                return self.block(node.test, held)
            case Loop():
                while not held <= (end := self.block([*node.body, *node.test], held)):
                    held &= end
                return end
            case MachineCall():
                return self.block(node.routine.body, held)
            case _:
                return held

    def read(self, held: Holdings, sources: Iterable[object], span: Span) -> None:
        for source in registers_in(sources):
            if (self._places[source], source) not in held:
                raise InternalError(f"the allocator lost the value of {source.name} at {span}")

    def _written(self, held: Holdings, results: Iterable[object]) -> Holdings:
        for register in registers_in(results):
            place = self._places[register]
            others = (pair for pair in held if pair[0] != place and pair[1] is not register)
            held = frozenset((*others, (place, register)))
        return held

    def _moved(self, move: ParallelCopy, held: Holdings) -> Holdings:
        """A result also holds the value of every register that its source does."""
        pairs, places = move.pairs(), self._places
        self.read(held, (source for _, source in pairs), move.span)
        results = registers_in(result for result, _ in pairs)
        if len({places[result] for result in results}) < len(results):
            raise InternalError(f"the allocator made two copies into one place at {move.span}")
        alike = {
            (places[result], register)
            for result, source in pairs
            for place, register in held
            if place == places.get(source) and register not in results
        }
        return self._written(held, results) | alike
