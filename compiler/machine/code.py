"""Machine code before layout: instructions on virtual registers, nested as the source was.

A back end derives its own instructions from `MachineInstruction` and `ParallelCopy`. Register
allocation ignores any operand that is not a `Register`, such as a constant.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from ...diagnostics import Span
from ...graphs import reachable
from ..backend import Interface
from ..ir import Bindings


@dataclass(eq=False, slots=True)
class Register:
    """A virtual register, which allocation gives a place. It may be written more than once."""

    name: str | None
    span: Span
    pin: Any = None
    """The place that the register must have, or None if the allocator may choose."""
    lends_pin: bool = False
    """Whether other registers may use the pinned place while this register is dead.

    That is so for a port in its default place (`placement.standard_places`).
    """


class MachineInstruction:
    """The base of a back end's instructions. An instruction reads all sources before it writes."""

    __slots__ = ()
    span: Span

    def read(self) -> Iterable[object]:
        return ()

    def written(self) -> Iterable[object]:
        return ()


class ParallelCopy:
    """Copies that happen at once. A copy vanishes if its source and result get the same place."""

    __slots__ = ()
    span: Span

    def pairs(self) -> Sequence[tuple[Any, Any]]:
        """The result and the source of each copy."""
        raise NotImplementedError


@dataclass(eq=False)
class Branch:
    """A choice between two arms. `test` runs first, and `if_set` is the arm to which it jumps."""

    test: list[Node]
    if_set: list[Node]
    if_clear: list[Node]
    span: Span
    is_balanced: bool = False


@dataclass(eq=False)
class Exit:
    """An early exit, as for `reject`: `test` may jump away, to code that reads no register."""

    test: list[Node]
    span: Span


@dataclass(eq=False)
class Loop:
    """A loop that runs at least once. `test` follows each round, and says whether another does."""

    body: list[Node]
    test: list[Node]
    rounds: int
    """The number of rounds, which is a guess if the loop is not counted."""
    span: Span

    def body_runs(self, frequency: float) -> float:
        """How often the body runs if the loop runs `frequency` times, capped to fit a float."""
        return min(frequency * self.rounds, 1e30)


@dataclass(eq=False)
class MachineCall:
    """A call of a subroutine, which reads the callee's `params` and writes its `results`."""

    routine: MachineRoutine
    span: Span


class RegisterNames(NamedTuple):
    """The names that the source gives to the value in `holder`."""

    holder: Any
    """A register; a number, which is a constant; or something of the back end's own."""
    bindings: Bindings
    is_element: bool = False
    """Whether the value is a field element, which the machine may hold in Montgomery form."""


@dataclass(eq=False, slots=True)
class Mark:
    """A pseudo-instruction for the debugger: from here on, these values have these names."""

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
    """A routine that is an entry of the ROM.

    Its `results` are its outputs, then the inputs that must outlast a run, and any status.
    """

    interface: Interface
    status: Any
    """What holds the status at the end, or None if the entry has no status."""
    has_check: bool = False
    """Whether the entry runs a `check`, and so may end with an alarm."""

    @property
    def outputs(self) -> list[Any]:
        return self.results[: len(self.interface.outputs)]


@dataclass
class MachineCode:
    """All the code of one ROM."""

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
        """Every node, with its frequency: how often it runs if each entry runs once."""
        calls = dict.fromkeys(self.routines, 0.0)
        for entry in self.entries:
            calls[entry] = 1.0
        nodes: list[tuple[Node, float]] = []
        for routine in self.routines:
            for node, frequency in walk(routine.body, calls[routine]):
                nodes.append((node, frequency))
                if isinstance(node, MachineCall):
                    calls[node.routine] += frequency
        return nodes

    def transform(self, change: Callable[[Node], Sequence[Node]]) -> None:
        """Replaces each node of each routine by what `change` makes of it, in place."""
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
            twin.test = [*map(cloned, twin.test)]
            if isinstance(twin, Branch):
                twin.if_set = [*map(cloned, twin.if_set)]
                twin.if_clear = [*map(cloned, twin.if_clear)]
            elif isinstance(twin, Loop):
                twin.body = [*map(cloned, twin.body)]
            return twin

        for twin in twins.values():
            twin.body = [*map(cloned, twin.body)]
        whole = copy(self)
        whole.routines = list(twins.values())
        return whole


def registers_in(operands: Iterable[object]) -> list[Register]:
    return [operand for operand in operands if isinstance(operand, Register)]


def written_by(node: Node) -> list[Register]:
    """The registers that a node writes itself, without its inner blocks or its callee."""
    if isinstance(node, MachineInstruction):
        return registers_in(node.written())
    if isinstance(node, ParallelCopy):
        return registers_in(result for result, _ in node.pairs())
    return []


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
    """Yields every node at any depth, with an estimate of how often it runs.

    Each arm of a branch counts half. An arm of a balanced branch counts in full, since the other
    arm is padded to take as long.
    """
    pending = [(node, frequency) for node in reversed(nodes)]
    while pending:
        node, frequency = pending.pop()
        yield node, frequency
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
    """Yields every node at any depth, and then those of each subroutine that they may call."""
    for node, _ in walk(nodes):
        yield node
    for routine in reachable(_callees(nodes), lambda routine: _callees(routine.body)):
        for node, _ in walk(routine.body):
            yield node


def _callees(nodes: Sequence[Node]) -> list[MachineRoutine]:
    return [node.routine for node, _ in walk(nodes) if isinstance(node, MachineCall)]


def transform(nodes: list[Node], change: Callable[[Node], Sequence[Node]]) -> None:
    """Replaces each node, at any depth, by what `change` makes of it, in place."""
    for node in nodes:
        if isinstance(node, Branch | Exit | Loop):
            for block in inner_blocks(node):
                transform(block, change)
    nodes[:] = [new for node in nodes for new in change(node)]
