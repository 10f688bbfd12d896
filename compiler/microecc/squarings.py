"""Binds every run of squarings to the two registers between which their subroutine alternates.

The subroutine ends in bank A. A run's first squaring moves its value in, and its last moves it
out if it belongs in bank B, so neither needs a copy.
"""

from ...isa.microecc.instructions import Opcode
from .code import Code, Copy, Node, Register, Source, Squarings, Step


def use_squaring_routine(code: Code, bank: dict[Source, int]) -> None:
    """Adds the two registers to `bank`. Any that it does not name count as being in bank A."""
    span = code.routines[0].span
    in_a, in_b = Register(None, span), Register(None, span)
    bank |= {in_a: 0, in_b: 1}

    def bound(run: Node) -> list[Node]:
        if not isinstance(run, Squarings):
            return [run]
        start, span = bank.get(run.source, 0), run.span
        first = in_a if start else in_b
        enter = Step(Opcode.MUL, first, (run.source, run.source), span)
        if (start + run.count) % 2:
            leave, left = Step(Opcode.MUL, run.result, (in_a, in_a), span), run.count - 2
        else:
            leave, left = Copy(run.result, in_a, span), run.count - 1
        return [enter, Squarings(in_a, first, left, span, spare=in_b), leave]

    code.transform(bound)
