"""Connects every run of squarings to the subroutine that all runs share.

The subroutine squares back and forth between two fixed registers, `at_home` and `abroad`, and
always ends in `at_home`. A run's first squaring stands before the call, and so moves the value into
one of the two without a copy.

If the number of remaining squarings would take the value to `abroad`, the subroutine does one
fewer, and the last squaring stands after the call and writes the run's result. Otherwise a copy
moves the result out of `at_home`, and allocation can often remove that copy.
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
        # `starts_away` means that the first squaring goes towards home. With two banks, the
        # source's bank decides that. With one, the direction is chosen so that the run ends with a
        # squaring and needs no copy.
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
