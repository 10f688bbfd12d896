"""A described core's instructions in the machine IR."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...diagnostics import Span
from ...isa.sequential.instructions import Opcode, Role
from ..ir import Bindings
from ..machine.code import (
    Branch,
    Exit,
    MachineCode,
    MachineInstruction,
    Mark,
    Node,
    ParallelCopy,
    Register,
)
from .rules.rule import RuleStep


@dataclass(eq=False, slots=True)
class ConstantRead:
    """One read of a constant: each may come from the bank that suits its instruction."""

    value: int


Source = Register | ConstantRead


class Style(NamedTuple):
    """How an operation is started, on a core whose words may stall."""

    is_brief: bool = False
    """Its word does not stall, so that others can follow while its unit works."""
    spends_words: bool = False
    """The wait before it is made of idle words, and not of dummy operations that stall."""


@dataclass(eq=False, slots=True)
class Step(MachineInstruction):
    opcode: Opcode
    operands: tuple[Source | int, ...]
    """The operands in the opcode's order. A number is an immediate, or stands for a target."""
    span: Span
    flag_names: Bindings = ()
    is_ordered: bool = False
    """It comes from an `ordered` block, so it keeps its place among others that do."""
    style: Style = Style()  # noqa: RUF009
    """How the scheduler has chosen to start it, on a core with units."""

    @property
    def slots(self) -> list[Source]:
        return [each for each in self.operands if not isinstance(each, int)]

    def read(self) -> list[Source | int]:
        return [self.operands[position] for position in self.opcode.source_positions]

    def written(self) -> list[Source | int]:
        return [self.operands[position] for position in self.opcode.result_positions]


@dataclass(eq=False, slots=True)
class Jump(Step):
    """The last of a test. In a `Branch` or an `Exit`, it is taken if the condition holds."""

    opposite: Opcode | None = None
    """One with the same operands that is taken in the other case."""
    is_inverted: bool = False
    """Whether a `Loop`'s jump is taken when there is no further round."""


@dataclass(eq=False, slots=True)
class Copy(ParallelCopy):
    result: Register
    source: Source
    span: Span
    ways: Sequence[RuleStep] = ()
    """The instructions that could make it, once its banks are known. The first is used."""

    def pairs(self) -> Sequence[tuple[Register, Source]]:
        return ((self.result, self.source),)


@dataclass(eq=False, slots=True)
class Padding(MachineInstruction):
    """Instructions that only take their time."""

    opcodes: tuple[Opcode, ...]
    span: Span


@dataclass(eq=False, slots=True)
class Squarings(MachineInstruction):
    """`count` of them in a row, by the shared subroutine; it overwrites `spare` on the way."""

    result: Register
    source: Register
    count: int
    span: Span
    spare: Register | None = None

    def read(self) -> Iterable[Register]:
        return (self.source,)

    def written(self) -> Iterable[Register | None]:
        return self.spare, self.result


class RejectBranch(Exit):
    """Without a test, it always leaves."""


class Delay(Exit):
    """A test of constants, whose jump leads to the next word and only takes its time."""


def step_of(way: RuleStep, names: Mapping[str, Source], span: Span) -> Step:
    """The instruction of a rule, with these in place of its names."""
    assert way.opcode
    operands: list[Source | int] = []
    for operand, argument in zip(way.opcode.operands, way.arguments, strict=True):
        if operand.role is Role.TARGET:
            operands.append(0)
        elif isinstance(argument, str):
            operands.append(names.get(argument) or Register(None, span))
        else:
            operands.append(ConstantRead(argument) if operand.role is Role.SLOT else argument)
    return Step(way.opcode, tuple(operands), span)


def count_of(nodes: Sequence[Node]) -> int:
    return sum(not isinstance(node, Mark) for node in nodes)


def is_padded(code: MachineCode) -> bool:
    return any(isinstance(node, Branch) and node.is_balanced for node, _ in code.weighted())


def constants_in(code: MachineCode) -> list[ConstantRead]:
    sources: list[object] = [entry.status for entry in code.entries]
    for node, _ in code.weighted():
        if isinstance(node, Step | Copy):
            sources += node.operands if isinstance(node, Step) else [node.source]
    return [source for source in sources if isinstance(source, ConstantRead)]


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
