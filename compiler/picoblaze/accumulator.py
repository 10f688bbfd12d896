"""Spells operations as commands, making use of what the accumulator and the flag still hold."""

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
    """One command, with its operands by name. Without a result, it is a test."""

    opcode: CommandOpcode
    accumulator: Source | None
    source: Source
    result: Cell | None
    span: Span
    condition: AccumulatorOperation | None = None
    """For SELECT: the test that gives its flag. A test is made again whenever it is needed."""
    is_ordered: bool = False
    flag_names: Bindings = ()

    @cached_property
    def reads(self) -> set[Source]:
        own = {self.source, self.accumulator or self.source}
        return own | self.condition.reads if self.condition else own


class AccumulatorState(NamedTuple):
    accumulator: Source | None = None
    flag: AccumulatorOperation | None = None


Keeper = Callable[[int], Cell]
"""Gives the register that holds a small constant, where registers are spent on those."""


def spelt(
    operation: AccumulatorOperation, held: AccumulatorState, resident: Keeper | None
) -> tuple[list[CommandStep], AccumulatorState]:
    steps, span = list[CommandStep](), operation.span
    if operation.condition and held.flag is not operation.condition:
        steps, held = spelt(operation.condition, held, resident)
    first, source, (present, flag) = operation.accumulator, operation.source, held
    prefers_other = source == present or (isinstance(source, Byte) and first != present)
    if first and operation.opcode in _COMMUTATIVE and prefers_other:
        first, source = source, first
    operand: Cell | None = None
    if source == (first or present):
        pass
    elif isinstance(source, Cell):
        operand = source
    elif first is None:
        first = source
    elif resident and not source.counter:
        operand = resident(source.number)
    else:
        operand, present = Register(None, span), source
        steps += [loading(source, span), CommandStep(CommandOpcode.LOAD, None, span, operand)]
    if first and first != present:
        steps.append(loading(first, span))
    result = operation.result
    steps.append(CommandStep(operation.opcode, operand, span, result, tests=result is None))
    steps[-1].flag_names = operation.flag_names
    if result:
        return steps, AccumulatorState(result, flag)
    return steps, AccumulatorState(
        source if operation.opcode is CommandOpcode.LOAD else None, operation
    )
