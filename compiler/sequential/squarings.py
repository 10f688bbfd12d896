"""Binds every run of squarings to the two registers between which their subroutine alternates.

The subroutine ends in the first. A run's first squaring moves its value in, and its last moves it
out unless it belongs in that register's bank, so neither needs a copy.
"""

from ..machine.code import MachineCode, Node, Register
from .code import Copy, Source, Squarings, step_of
from .machine import InstructionSet


def use_squaring_routine(
    code: MachineCode, bank: dict[Source, str], machine: InstructionSet
) -> None:
    """Adds the two registers to `bank`. Any that it does not name count as being in the first's."""
    if not any(isinstance(node, Squarings) for node, _ in code.weighted()):
        return
    assert machine.squaring
    (way, home, away), span = machine.squaring, code.routines[0].span
    at_home, abroad = Register(None, span), Register(None, span)
    bank |= {at_home: home, abroad: away}

    def bound(run: Node) -> list[Node]:
        if not isinstance(run, Squarings):
            return [run]
        starts_away = run.count % 2 == 0 if home == away else bank.get(run.source, home) != home
        first, span = at_home if starts_away else abroad, run.span
        enter = step_of(way, {"r": first, "x": run.source}, span)
        if (starts_away + run.count) % 2:
            leave, left = step_of(way, {"r": run.result, "x": at_home}, span), run.count - 2
        else:
            leave, left = Copy(run.result, at_home, span), run.count - 1
        return [enter, Squarings(at_home, first, left, span, spare=abroad), leave]

    code.transform(bound)
