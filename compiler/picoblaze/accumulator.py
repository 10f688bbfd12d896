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

    An operation without a result is a test.
    """

    opcode: CommandOpcode
    accumulator: Source | None
    """What the accumulator must hold, or None if the command does not read it."""
    source: Source
    result: Cell | None
    span: Span
    condition: AccumulatorOperation | None = None
    """The test that gives a SELECT its flag. A test is made again whenever it is needed."""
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
"""Gives the register that holds a small constant, where registers are spent on those."""


def expand(
    operation: AccumulatorOperation, held: AccumulatorState, resident: ResidentFinder | None
) -> tuple[list[CommandStep], AccumulatorState]:
    """The commands that carry out an operation from the state `held`, and the state after them."""
    steps: list[CommandStep] = []
    if operation.condition and held.flag is not operation.condition:
        steps, held = expand(operation.condition, held, resident)
    span, present = operation.span, held.accumulator
    first, source = operation.accumulator, operation.source
    # A byte cannot be a command's source, but the accumulator can be loaded with one.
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
