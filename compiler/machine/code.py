"""Machine code before layout: instructions on virtual registers, nested as the source was.

A back end derives its own instructions from `MachineInstruction` and `ParallelCopy`. An operand
that is no `Register`, such as a constant, is its own affair.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from ...diagnostics import Span
from ..backend import Interface
from ..ir import Bindings


@dataclass(eq=False, slots=True)
class Register:
    """Allocation gives each a place. It may be written more than once."""

    name: str | None
    span: Span
    pin: Any = None
    """The place that it must have."""
    lends_pin: bool = False
    """Other registers may use that place meanwhile, as they may a port's standard place."""


class MachineInstruction:
    """An instruction reads all its sources before it writes."""

    __slots__ = ()
    span: Span

    def read(self) -> Iterable[object]:
        return ()

    def written(self) -> Iterable[object]:
        return ()


class ParallelCopy:
    """Copies that happen at once. One vanishes if both its ends get the same place."""

    __slots__ = ()
    span: Span

    def pairs(self) -> Sequence[tuple[Any, Any]]:
        """Each is a result and its source."""
        raise NotImplementedError


@dataclass(eq=False)
class Branch:
    """`test` runs first. `if_set` is the arm to which it jumps."""

    test: list[Node]
    if_set: list[Node]
    if_clear: list[Node]
    span: Span
    is_balanced: bool = False


@dataclass(eq=False)
class Exit:
    """A `test` that may leave the block, for a place that reads no register."""

    test: list[Node]
    span: Span


@dataclass(eq=False)
class Loop:
    """`test` follows each round, and says whether there is another."""

    body: list[Node]
    test: list[Node]
    rounds: int
    """A guess, if the loop is not counted."""
    span: Span

    def body_runs(self, frequency: float) -> float:
        """Capped, so that deeply nested loops cannot overflow a float."""
        return min(frequency * self.rounds, 1e30)


@dataclass(eq=False)
class MachineCall:
    routine: MachineRoutine
    span: Span


class RegisterNames(NamedTuple):
    holder: Any
    """A register; a number, which is a constant; or something of the back end's own."""
    bindings: Bindings
    is_element: bool = False


@dataclass(eq=False, slots=True)
class Mark:
    """No instruction: from here on, these values have these names in the source."""

    named: list[RegisterNames]
    span: Span


Node = MachineInstruction | ParallelCopy | Branch | Exit | Loop | MachineCall | Mark


@dataclass(eq=False)
class MachineRoutine:
    name: str
    span: Span
    params: list[Any]
    results: list[Any]
    body: list[Node] = field(default_factory=list[Node])


@dataclass(eq=False, kw_only=True)
class MachineEntry(MachineRoutine):
    """An entry's results are its outputs, then the inputs that it keeps, and any status."""

    interface: Interface
    status: Any
    """What holds it at the end, or None if it has none."""
    has_check: bool = False

    @property
    def outputs(self) -> list[Any]:
        return self.results[: len(self.interface.outputs)]


@dataclass
class MachineCode:
    routines: list[MachineRoutine]
    """The entries, and then the subroutines, each before those that it calls."""

    @property
    def entries(self) -> list[MachineEntry]:
        return [routine for routine in self.routines if isinstance(routine, MachineEntry)]

    @property
    def subroutines(self) -> list[MachineRoutine]:
        return [routine for routine in self.routines if not isinstance(routine, MachineEntry)]

    @property
    def wipes(self) -> bool:
        return any(entry.interface.wipes for entry in self.entries)

    def weighted(self) -> list[tuple[Node, float]]:
        """Every node, with how often a run of each entry passes it."""
        calls = {routine: float(isinstance(routine, MachineEntry)) for routine in self.routines}
        nodes: list[tuple[Node, float]] = []
        for routine in self.routines:
            for node, frequency in walk(routine.body, calls[routine]):
                nodes.append((node, frequency))
                if isinstance(node, MachineCall):
                    calls[node.routine] += frequency
        return nodes

    def transform(self, change: Callable[[Node], Sequence[Node]]) -> None:
        for routine in self.routines:
            transform(routine.body, change)

    def remove(self, is_needless: Callable[[Node], bool]) -> None:
        self.transform(lambda node: [] if is_needless(node) else [node])

    def clone(self) -> Self:
        """A copy that can be transformed without changing this one."""
        twins = {routine: copy(routine) for routine in self.routines}

        def cloned(node: Node) -> Node:
            if isinstance(node, MachineCall):
                return MachineCall(twins[node.routine], node.span)
            if not isinstance(node, Branch | Exit | Loop):
                return node
            twin = copy(node)
            for name in ("test", "body", "if_set", "if_clear"):
                if hasattr(node, name):
                    setattr(twin, name, [*map(cloned, getattr(node, name))])
            return twin

        for twin in twins.values():
            twin.body = [*map(cloned, twin.body)]
        whole = copy(self)
        whole.routines = list(twins.values())
        return whole


def registers_in(operands: Iterable[object]) -> list[Register]:
    return [operand for operand in operands if isinstance(operand, Register)]


def written_by(node: Node) -> list[Register]:
    """Not what its inner blocks or its callee write."""
    if isinstance(node, MachineInstruction):
        return registers_in(node.written())
    return (
        registers_in(result for result, _ in node.pairs()) if isinstance(node, ParallelCopy) else []
    )


def inner_blocks(node: Node) -> Sequence[list[Node]]:
    match node:
        case Branch():
            return node.test, node.if_set, node.if_clear
        case Loop():
            return node.body, node.test
        case Exit():
            return (node.test,)
    return ()


def walk(nodes: Sequence[Node], frequency: float = 1) -> Iterator[tuple[Node, float]]:
    """Every node, with how often it or its padding runs."""
    pending = [(node, frequency) for node in reversed(nodes)]
    while pending:
        yield (entry := pending.pop())
        node, frequency = entry
        if not isinstance(node, Branch | Exit | Loop):
            continue
        for block in reversed(inner_blocks(node)):
            inner_frequency = frequency
            if isinstance(node, Loop):
                inner_frequency = node.body_runs(frequency)
            elif isinstance(node, Branch) and not node.is_balanced and block is not node.test:
                inner_frequency = frequency / 2
            pending += [(inner, inner_frequency) for inner in reversed(block)]


def reached(nodes: Sequence[Node]) -> Iterator[Node]:
    """Every node, and those of the subroutines too, each once."""
    bodies, seen = [nodes], set[MachineRoutine]()
    for body in bodies:
        for node, _ in walk(body):
            yield node
            if isinstance(node, MachineCall) and node.routine not in seen:
                seen.add(node.routine)
                bodies.append(node.routine.body)


def transform(nodes: list[Node], change: Callable[[Node], Sequence[Node]]) -> None:
    """Replace each node, at any depth, by what `change` makes of it."""
    for node in nodes:
        if isinstance(node, Branch | Exit | Loop):
            for block in inner_blocks(node):
                transform(block, change)
    nodes[:] = [new for node in nodes for new in change(node)]
