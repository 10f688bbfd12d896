"""Expands operations into commands, making use of what the accumulator and the flag still hold."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...diagnostics import Span
from ...isa.picoblaze.commands import CommandOpcode
from ..ir import Bindings
from ..machine.code import Register
from .code import Byte, Cell, CommandStep, Source, loading

_COMMUTATIVE = (CommandOpcode.ADD, CommandOpcode.MUL)


@dataclass(eq=False)
class AccumulatorOperation:
    """A command with both its operands named, before it is known what the accumulator holds.

    An operation without a result is a test, which sets the flag.
    """

    opcode: CommandOpcode
    accumulator: Source | None
    """What the accumulator must hold, or None if the command does not read it."""
    source: Source
    result: Cell | None
    span: Span
    condition: AccumulatorOperation | None = None
    """The test that gives a SELECT its flag. It is repeated if another test has changed the flag.
    """
    is_ordered: bool = False
    flag_names: Bindings = ()

    @cached_property
    def reads(self) -> set[Source]:
        own = {self.source, self.accumulator or self.source}
        if self.condition:
            return own | self.condition.reads
        return own


class AccumulatorState(NamedTuple):
    """The value in the accumulator, and the test whose outcome is in the flag; None if unknown."""

    accumulator: Source | None = None
    flag: AccumulatorOperation | None = None


ResidentFinder = Callable[[int], Cell]
"""Gives the preloaded register that holds a one-byte constant. A plan that spends no registers on
such constants has no finder, and a controller then sends the byte each time."""


def expand(
    operation: AccumulatorOperation, held: AccumulatorState, resident: ResidentFinder | None
) -> tuple[list[CommandStep], AccumulatorState]:
    """The commands that carry out an operation from the state `held`, and the state after them."""
    steps: list[CommandStep] = []
    if operation.condition and held.flag is not operation.condition:
        steps, held = expand(operation.condition, held, resident)
    span, present = operation.span, held.accumulator
    first, source = operation.accumulator, operation.source
    # The operands of a sum or product are exchanged if the accumulator already holds `source`. They
    # are also exchanged if `source` is a byte and the accumulator must be loaded anyway, since a
    # byte can be loaded into it but cannot be another command's source.
    prefers_other = source == present or (isinstance(source, Byte) and first != present)
    if first and operation.opcode in _COMMUTATIVE and prefers_other:
        first, source = source, first

    operand: Cell | None
    if source == (first or present):
        operand = None  # the command reads the accumulator as its source
    elif isinstance(source, Cell):
        operand = source
    elif first is None:  # a byte is the only operand, so it goes into the accumulator
        operand, first = None, source
    elif resident and not source.counter:
        operand = resident(source.number)
    else:  # a byte reaches a register by way of the accumulator
        operand, present = Register(None, span), source
        steps += [loading(source, span), CommandStep(CommandOpcode.LOAD, None, span, operand)]
    if first and first != present:
        steps.append(loading(first, span))

    opcode, result = operation.opcode, operation.result
    command = CommandStep(opcode, operand, span, result, tests=result is None)
    command.flag_names = operation.flag_names
    steps.append(command)
    if result:
        return steps, AccumulatorState(result, held.flag)
    left_in_accumulator = source if opcode is CommandOpcode.LOAD else None
    return steps, AccumulatorState(left_in_accumulator, flag=operation)
