"""The nodes that a sequential core adds to the machine IR."""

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

Constant = int | tuple[int, ...]
"""A number. In code for several curves, a constant that varies has a number for each curve."""


@dataclass(eq=False, slots=True)
class ConstantRead:
    """One read of a constant: each may come from the bank that suits its instruction."""

    value: Constant


Source = Register | ConstantRead
"""What an operand that is a slot refers to, until allocation gives it that slot."""


class Style(NamedTuple):
    """The scheduler's choices for starting one operation, on a core whose words may stall.

    On such a core, some starts keep their word for many cycles (`bundles.stalls`). That waits for
    the unit without spending words, but nothing else can be issued in the meantime.
    """

    is_brief: bool = False
    """Whether the start avoids its stall, so that other words can follow while its unit works."""
    spends_words: bool = False
    """Whether any wait before the start is made of idle words. Otherwise it may use a dummy: a
    start whose result is never stored, and whose stall lets many cycles pass in one word."""


@dataclass(eq=False, slots=True)
class Step(MachineInstruction):
    """One instruction of the core, on virtual registers and constants."""

    opcode: Opcode
    operands: tuple[Source | int, ...]
    """The operands in the opcode's order. A number is an immediate, or is a placeholder for a
    jump's target, which layout gives as a label."""
    span: Span
    flag_names: Bindings = ()
    """The source's names for the condition that the step leaves in the flag."""
    is_ordered: bool = False
    """Whether the step comes from an `ordered` block. Such steps keep their order."""
    style: Style = Style()  # noqa: RUF009
    """How the scheduler has chosen to start it, on a core with units."""

    @property
    def slots(self) -> list[Source]:
        """The operands that need a slot."""
        return [each for each in self.operands if not isinstance(each, int)]

    @property
    def operands_by_name(self) -> dict[str, Source | int]:
        names = (operand.name for operand in self.opcode.operands)
        return dict(zip(names, self.operands, strict=True))

    def read(self) -> list[Source | int]:
        return [self.operands[position] for position in self.opcode.source_positions]

    def written(self) -> list[Source | int]:
        return [self.operands[position] for position in self.opcode.result_positions]


@dataclass(eq=False, slots=True)
class Jump(Step):
    """The conditional jump that ends a test.

    In a `Branch` or an `Exit`, the jump is taken if the condition holds.
    """

    opposite: Opcode | None = None
    """The jump that has the same operands and is taken in the other case, if there is one."""
    is_inverted: bool = False
    """Whether the jump that ends a `Loop` is taken to leave the loop, and not to repeat it."""


@dataclass(eq=False, slots=True)
class Copy(ParallelCopy):
    """A copy to a register. It disappears if both its ends get the same slot."""

    result: Register
    source: Source
    span: Span
    idioms: Sequence[RuleStep] = ()
    """The instructions that could make the copy, once its banks are known. The first is used."""

    def pairs(self) -> Sequence[tuple[Register, Source]]:
        return ((self.result, self.source),)


@dataclass(eq=False, slots=True)
class Padding(MachineInstruction):
    """Instructions that only take their time."""

    opcodes: tuple[Opcode, ...]
    span: Span


@dataclass(eq=False, slots=True)
class Squarings(MachineInstruction):
    """`count` squarings in a row, done by the shared subroutine, which also overwrites `spare`."""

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
    """A jump to the code that rejects the inputs. Without a test, it is always taken."""


class Delay(Exit):
    """A dummy test of constants that evens out a balanced branch. It jumps to the next word."""


def constant_name(value: Constant) -> str:
    """What comments call a constant: its number, if that is short and the same on all curves."""
    if isinstance(value, int) and value < 1 << 20:
        return str(int(value))
    return "constant"


def step_of(idiom: RuleStep, names: Mapping[str, Source], span: Span) -> Step:
    """The step for an idiom. `names` maps the idiom's names, such as r and x, to operands.

    A name that is missing from `names` gets a new register.
    """
    assert idiom.opcode
    operands: list[Source | int] = []
    for operand, argument in idiom.operands:
        if operand.role is Role.TARGET:
            operands.append(0)
        elif isinstance(argument, str):
            operands.append(names.get(argument) or Register(None, span))
        elif operand.role is Role.SLOT:
            operands.append(ConstantRead(argument))
        else:
            operands.append(argument)
    return Step(idiom.opcode, tuple(operands), span)


def code_length(nodes: Sequence[Node]) -> int:
    """The number of nodes, without the marks, which make no code."""
    return sum(1 for node in nodes if not isinstance(node, Mark))


def is_padded(code: MachineCode) -> bool:
    """Whether the code has a balanced branch, whose arms may need padding."""
    return any(isinstance(node, Branch) and node.is_balanced for node, _ in code.weighted())


def constants_in(code: MachineCode) -> list[ConstantRead]:
    """Every read of a constant, in the order of the code. A constant status counts as one."""
    sources: list[object] = [entry.status for entry in code.entries]
    for node, _ in code.weighted():
        if isinstance(node, Step):
            sources += node.operands
        elif isinstance(node, Copy):
            sources.append(node.source)
    return [source for source in sources if isinstance(source, ConstantRead)]


def copies_in_turn(sources: Mapping[Register, Source], span: Span) -> Iterator[Copy]:
    """Sequentialises a parallel copy: no register is overwritten before it has been read."""
    pending = {register: source for register, source in sources.items() if register is not source}
    while pending:
        needed = set(pending.values())
        free = [register for register in pending if register not in needed]
        for register in free:
            yield Copy(register, pending.pop(register), span)
        if not free:  # only cycles are left, and a spare register breaks one
            first = next(iter(pending))
            spare = Register(first.name, span)
            yield Copy(spare, first, span)
            pending = {r: spare if source is first else source for r, source in pending.items()}


def ends_of(copies: Sequence[Copy]) -> list[tuple[Register, Register]]:
    """The source and the result of each copy between registers, for coalescing."""
    return [(copy.source, copy.result) for copy in copies if isinstance(copy.source, Register)]
