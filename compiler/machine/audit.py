"""Checks an allocation without trusting liveness, coalescing or a solver.

A forward dataflow analysis finds, at each point, which registers' values each place holds on every
path. An instruction that reads a register from a place without its value is an internal error.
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
"""The analysis's state: a pair (place, register) if the place holds the register's current value.
"""


def audit_allocation(code: MachineCode, places: Places) -> None:
    """Raises an internal error if the allocation is wrong.

    It is wrong if a value is overwritten before it is read, if a pinned register is not in its
    place, or if a register shares a place with something else, such as a constant.
    """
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
    """Follows the holdings forwards through the code, and checks each read against them."""

    def __init__(self, places: Places) -> None:
        self._places = places

    def at_start(self, entry: MachineEntry) -> Holdings:
        return self._written(frozenset(), entry.params)

    def block(self, nodes: Sequence[Node], held: Holdings) -> Holdings:
        for node in nodes:
            held = self.after(node, held)
        return held

    def after(self, node: Node, held: Holdings) -> Holdings:
        """The holdings after a node, given those before it."""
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
                return self._after_loop(node, held)
            case MachineCall():
                return self.block(node.routine.body, held)
            case _:
                return held

    def _after_loop(self, loop: Loop, held: Holdings) -> Holdings:
        """Shrinks the holdings at a loop's start until a round keeps them all."""
        while True:
            at_end = self.block([*loop.body, *loop.test], held)
            if held <= at_end:
                return at_end
            held &= at_end

    def read(self, held: Holdings, sources: Iterable[object], span: Span) -> None:
        """Checks that each register among the sources is in its place."""
        for source in registers_in(sources):
            if (self._places[source], source) not in held:
                raise InternalError(f"the allocator lost the value of {source.name} at {span}")

    def _written(self, held: Holdings, results: Iterable[object]) -> Holdings:
        """The holdings after writes to these registers.

        The written place loses all that it held, and copies of the register's old value elsewhere
        no longer count.
        """
        for register in registers_in(results):
            place = self._places[register]
            others = (pair for pair in held if pair[0] != place and pair[1] is not register)
            held = frozenset((*others, (place, register)))
        return held

    def _moved(self, move: ParallelCopy, held: Holdings) -> Holdings:
        """The holdings after a copy. A result's place holds all that its source's place did."""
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
