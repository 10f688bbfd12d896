"""Binds every run of squarings to the two registers between which their subroutine alternates.

The subroutine always ends in the home register. A run's first squaring stands before the call, and
moves the value in. If the rest would not end at home, the last squaring stands after the call, and
moves the value out. Otherwise a copy does that, which allocation can often remove.
"""

from ..machine.code import MachineCode, Node, Register
from .code import Copy, Source, Squarings, step_of
from .machine import InstructionSet


def use_squaring_routine(
    code: MachineCode, bank: dict[Source, str], machine: InstructionSet
) -> None:
    """Rewrites each `Squarings` in place, and adds the two registers to `bank`.

    A register that `bank` does not name counts as being in the home bank.
    """
    if not any(isinstance(node, Squarings) for node, _ in code.weighted()):
        return
    assert machine.squaring
    idiom, home, away = machine.squaring
    span = code.routines[0].span
    at_home, abroad = Register(None, span), Register(None, span)
    bank |= {at_home: home, abroad: away}

    def bound(run: Node) -> list[Node]:
        if not isinstance(run, Squarings):
            return [run]
        is_even = run.count % 2 == 0
        # In one bank either start will do, so take that which needs no copy at the end.
        starts_away = is_even if home == away else bank.get(run.source, home) != home
        first = at_home if starts_away else abroad
        enter = step_of(idiom, {"r": first, "x": run.source}, run.span)
        ends_away = starts_away == is_even
        if ends_away:
            leave = step_of(idiom, {"r": run.result, "x": at_home}, run.span)
            by_subroutine = run.count - 2
        else:
            leave = Copy(run.result, at_home, run.span)
            by_subroutine = run.count - 1
        return [enter, Squarings(at_home, first, by_subroutine, run.span, spare=abroad), leave]

    code.transform(bound)
