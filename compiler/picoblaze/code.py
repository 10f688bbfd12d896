"""The nodes that the PicoBlaze coprocessor adds to the machine IR."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...diagnostics import Span
from ...isa.picoblaze.commands import CommandOpcode
from ..ir import Bindings, LoopCount
from ..machine import code
from ..machine.code import Exit, MachineInstruction, Node, ParallelCopy, Register


@dataclass(eq=False)
class Resident:
    """A register of the datapath that is set aside for one purpose throughout the ROM.

    It holds a constant, an input that has a default, or the status.
    """

    name: str | None
    span: Span
    value: int | None = None
    """The value with which the register is preloaded, if any."""


@dataclass(eq=False)
class ByteCounter:
    """A loop's counter, in the registers of every controller."""

    count: LoopCount

    @property
    def size(self) -> int:
        """The bytes of the counter, and so the registers that it takes in each controller."""
        return max(1, (self.count.first.bit_length() + 7) // 8)


class Byte(NamedTuple):
    """A one-byte operand that a controller sends with the BYTE command.

    It is the constant `number`, plus the current value of a loop's `counter` if there is one.
    """

    number: int
    counter: ByteCounter | None = None


Cell = Register | Resident
"""A register of the datapath, before it has a number."""
Source = Cell | Byte


@dataclass(eq=False)
class CommandStep(MachineInstruction):
    """One command to the datapath. Without a source, it reads the accumulator."""

    opcode: CommandOpcode
    source: Source | None
    span: Span
    destination: Cell | None = None
    """Where the command stores its result, beside the accumulator."""
    tests: bool = False
    """Whether the command sets the flag."""
    stops: bool = False
    """Whether the command ends the run."""
    flag_names: Bindings = ()

    def read(self) -> Sequence[Source | None]:
        return (self.source,)

    def written(self) -> Sequence[Cell | None]:
        return (self.destination,)


@dataclass(eq=False)
class Copies(ParallelCopy):
    """Copies that happen at once. They change the accumulator, but not the flag."""

    sources: dict[Cell, Source]
    span: Span

    def pairs(self) -> Sequence[tuple[Cell, Source]]:
        return list(self.sources.items())


@dataclass(eq=False)
class ControllerReject(Exit):
    """A jump to the rejection, which is taken if the flag equals `if_flag`."""

    if_flag: bool


@dataclass(eq=False)
class ControllerLoop(code.Loop):
    goes_on: ByteCounter | bool
    """What decides whether another round follows: the loop's counter, or for an uncounted loop the
    value of the flag that means another round."""


@dataclass(eq=False, kw_only=True)
class ControllerEntry(code.MachineEntry):
    ending: list[Node]
    """The code after the body, which sets any status, and stops unless the entry returns."""


@dataclass
class ControllerCode(code.MachineCode):
    rejections: dict[bool, list[Node]]
    """The code that rejects: under True for entries that return, under False for those that
    stop."""
    status: Resident

    @property
    def programs(self) -> list[ControllerEntry]:
        """The entries, typed so that their endings can be reached."""
        return [entry for entry in self.entries if isinstance(entry, ControllerEntry)]

    @property
    def bodies(self) -> list[list[Node]]:
        """Every outermost list of nodes: routines, endings and rejections."""
        endings = [entry.ending for entry in self.programs]
        return [*(routine.body for routine in self.routines), *endings, *self.rejections.values()]


def nodes_in(nodes: Sequence[Node]) -> Iterator[Node]:
    return (node for node, _ in code.walk(nodes))


def loading(source: Source, span: Span) -> CommandStep:
    """The command that loads the accumulator."""
    opcode = CommandOpcode.BYTE if isinstance(source, Byte) else CommandOpcode.LOAD
    return CommandStep(opcode, source, span)
