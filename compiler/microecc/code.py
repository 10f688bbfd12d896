"""Machine code before layout: instructions on registers, still nested as the source was."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ...diagnostics import Span
from ...isa.microecc.instructions import Opcode, Slot
from ..backend import Interface
from ..ir import Bindings


@dataclass(eq=False, slots=True)
class Register:
    """Allocation gives each a slot. It may be written more than once."""

    name: str | None
    span: Span
    pin: Slot | None = None


@dataclass(eq=False, slots=True)
class Constant:
    """One read of a constant: each may come from the bank that suits its instruction."""

    value: int


Source = Register | Constant


@dataclass(eq=False, slots=True)
class Step:
    """An arithmetic instruction, or a test, which has no result."""

    opcode: Opcode
    result: Register | None
    sources: tuple[Source, Source]
    span: Span
    flag_names: Bindings = ()


@dataclass(eq=False, slots=True)
class Copy:
    result: Register
    source: Source
    span: Span
    opcode: Opcode | None = None
    """Set where it must look like the instruction in the opposite arm."""


@dataclass(eq=False, slots=True)
class Padding:
    """Instructions that only take their time."""

    opcodes: tuple[Opcode, ...]
    span: Span


@dataclass(eq=False, slots=True)
class Squarings:
    """`count` of them in a row, by the shared subroutine; it overwrites `spare` on the way."""

    result: Register
    source: Register
    count: int
    span: Span
    spare: Register | None = None


@dataclass(eq=False, slots=True)
class Branch:
    """Without a test, it uses the flag as the last one left it."""

    test: Step | None
    if_set: list[Node]
    if_clear: list[Node]
    is_balanced: bool
    span: Span


@dataclass(eq=False, slots=True)
class Reject:
    """Leaves if the flag equals `if_flag`, or always if that is None."""

    test: Step | None
    if_flag: bool | None
    span: Span

    @property
    def opcode(self) -> Opcode:
        return Opcode.JMP if self.if_flag is None else Opcode.JT if self.if_flag else Opcode.JF


@dataclass(eq=False, slots=True)
class Repeat:
    """Goes round while the body leaves the flag at `if_flag`; without one, by a tree of calls."""

    body: list[Node]
    if_flag: bool | None
    rounds: int
    """A guess, if the loop is not counted."""
    span: Span

    def body_runs(self, often: float) -> float:
        """Capped, so that deeply nested loops cannot overflow a float."""
        return min(often * self.rounds, 1e30)


@dataclass(eq=False, slots=True)
class Call:
    routine: Routine
    span: Span


class Named(NamedTuple):
    holder: Register | int
    """A number is a constant."""
    bindings: Bindings
    is_element: bool


@dataclass(eq=False, slots=True)
class Mark:
    """No instruction: from here on, these values have these names in the source."""

    named: list[Named]
    span: Span


Node = Step | Copy | Padding | Squarings | Branch | Reject | Repeat | Call | Mark


def count_of(nodes: Sequence[Node]) -> int:
    return sum(not isinstance(node, Mark) for node in nodes)


@dataclass(eq=False)
class Routine:
    name: str
    span: Span
    params: list[Register]
    results: list[Register]
    body: list[Node] = field(default_factory=list[Node])


@dataclass(eq=False, kw_only=True)
class Entry(Routine):
    """Its results are its outputs, then the inputs that it keeps, and last any status."""

    interface: Interface
    status: Source | None
    """A constant if it always succeeds."""
    has_check: bool = False

    @property
    def outputs(self) -> list[Register]:
        return self.results[: len(self.interface.outputs)]

    @property
    def last(self) -> Opcode:
        return Opcode.RET if self.interface.returns else Opcode.END


def writes(node: Node) -> list[Register]:
    if isinstance(node, Squarings):
        return [node.result, node.spare] if node.spare else [node.result]
    return [node.result] if isinstance(node, Step | Copy) and node.result else []


def reached(nodes: Sequence[Node]) -> Iterator[Node]:
    """Those of the subroutines too, each once."""
    bodies, seen = [nodes], set[Routine]()
    for body in bodies:
        for node, _ in walk(body):
            yield node
            if isinstance(node, Call) and node.routine not in seen:
                seen.add(node.routine)
                bodies.append(node.routine.body)


def inner_blocks(node: Node) -> Sequence[list[Node]]:
    if isinstance(node, Branch):
        return node.if_set, node.if_clear
    return (node.body,) if isinstance(node, Repeat) else ()


def walk(nodes: Sequence[Node], frequency: float = 1) -> Iterator[tuple[Node, float]]:
    """Every node and test, with how often it or its padding runs."""
    pending = [(node, frequency) for node in reversed(nodes)]
    while pending:
        yield (entry := pending.pop())
        node, often = entry
        if isinstance(node, Branch | Reject) and node.test:
            yield node.test, often
        if isinstance(node, Repeat):
            often = node.body_runs(often)
        elif isinstance(node, Branch) and not node.is_balanced:
            often /= 2
        pending += [(inner, often) for block in inner_blocks(node)[::-1] for inner in block[::-1]]


def transform(nodes: list[Node], change: Callable[[Node], Sequence[Node]]) -> None:
    """Replace each node, at any depth, by what `change` makes of it."""
    for node in nodes:
        for block in inner_blocks(node):
            transform(block, change)
    nodes[:] = [new for node in nodes for new in change(node)]


@dataclass
class Code:
    routines: list[Routine]
    """The entries, and then the subroutines, each before those that it calls."""

    @property
    def entries(self) -> list[Entry]:
        return [routine for routine in self.routines if isinstance(routine, Entry)]

    @property
    def wipes(self) -> bool:
        return any(entry.interface.wipes for entry in self.entries)

    @property
    def is_padded(self) -> bool:
        return any(isinstance(node, Branch) and node.is_balanced for node, _ in self.weighted())

    def constants(self) -> list[Constant]:
        sources = [entry.status for entry in self.entries]
        for node, _ in self.weighted():
            if isinstance(node, Step | Copy):
                sources += node.sources if isinstance(node, Step) else [node.source]
        return [source for source in sources if isinstance(source, Constant)]

    def weighted(self) -> list[tuple[Node, float]]:
        calls = {routine: float(isinstance(routine, Entry)) for routine in self.routines}
        nodes: list[tuple[Node, float]] = []
        for routine in self.routines:
            for node, often in walk(routine.body, calls[routine]):
                nodes.append((node, often))
                if isinstance(node, Call):
                    calls[node.routine] += often
        return nodes

    def transform(self, change: Callable[[Node], Sequence[Node]]) -> None:
        for routine in self.routines:
            transform(routine.body, change)

    def remove(self, is_needless: Callable[[Node], bool]) -> None:
        self.transform(lambda node: [] if is_needless(node) else [node])

    def clone(self) -> Code:
        """A copy that can be transformed without changing this one."""
        twins = {routine: replace(routine) for routine in self.routines}

        def cloned(node: Node) -> Node:
            match node:
                case Branch():
                    arms = [*map(cloned, node.if_set)], [*map(cloned, node.if_clear)]
                    return replace(node, if_set=arms[0], if_clear=arms[1])
                case Repeat():
                    return replace(node, body=[*map(cloned, node.body)])
                case Call():
                    return Call(twins[node.routine], node.span)
                case _:
                    return node

        for twin in twins.values():
            twin.body = [*map(cloned, twin.body)]
        return Code(list(twins.values()))


def copies_in_turn(sources: Mapping[Register, Source], span: Span) -> Iterator[Copy]:
    """As if all at once: no register is overwritten while another copy still needs it."""
    pending = {register: source for register, source in sources.items() if register is not source}
    while pending:
        needed = set(pending.values())
        free = [register for register in pending if register not in needed]
        for register in free:
            yield Copy(register, pending.pop(register), span)
        if not free:  # a cycle
            first = next(iter(pending))
            yield Copy(spare := Register(first.name, span), first, span)
            pending = {r: spare if source is first else source for r, source in pending.items()}


def ends_of(copies: Sequence[Copy]) -> list[tuple[Register, Register]]:
    """The source and the result of those that copy a register."""
    return [(copy.source, copy.result) for copy in copies if isinstance(copy.source, Register)]
