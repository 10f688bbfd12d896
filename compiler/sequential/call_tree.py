"""Repeats a subroutine a fixed number of times with nothing but CALL.

This replaces a loop's counter and test: a round costs one CALL and one RET. Here a call of
`times_8` runs the body eight times:

    times_8:  CALL times_4
    times_4:  CALL times_1
    times_3:  CALL times_1
    times_2:  CALL times_1
    times_1:  ...               the loop's body
              RET

Each level of the tree calls the level below a few times, and then falls through into it. Its
fan-out is how often that runs the level below: here 2 for `times_8`, and 4 for `times_4`. A count
that is no multiple of the whole tree's also calls the labels further down, as 11 = 8 + 3.
"""

from functools import partial
from itertools import accumulate, product
from operator import mul

from ...diagnostics import Span
from ...isa.sequential.meaning import Control
from .lines import Listing, control_line
from .machine import InstructionSet

_MOST_LEVELS = 4
_WIDEST = 16
"""The greatest fan-out: how many times a level may run the one below."""


def call_tree(
    machine: InstructionSet, rounds: int, levels: int, name: str, span: Span, frequency: float
) -> tuple[Listing, Listing]:
    """The calls that stand in a loop's place, and the lines that precede its body.

    The tree uses at most `levels` of the return stack, and has the fan-outs that take fewest words.
    """
    shapes = product(range(1, _WIDEST + 1), repeat=min(levels, _MOST_LEVELS) - 1)
    fan_outs = min(
        shapes, key=lambda fan_outs: sum(fan_outs) + sum(_top_calls(rounds, fan_outs).values())
    )
    entries: list[int] = []
    for times, count in _top_calls(rounds, fan_outs).items():
        entries += [times] * min(count, machine.traits.words + 1)  # more cannot fit in any case
    call = partial(control_line, machine, Control.CALL, span)
    calls: Listing = [call(frequency, f"{name}_times_{n}") for n in entries]
    # Each round takes one call. Those that the loop does not make itself are spread evenly over the
    # tree's words, which gives the right total.
    inner_frequency = frequency * (rounds - len(entries)) / max(1, sum(fan_outs) - len(fan_outs))
    tree: Listing = []
    for fan_out, unit in reversed(list(zip(fan_outs, _rounds_by_level(fan_outs), strict=False))):
        for left in range(fan_out, 1, -1):
            tree.append(f"{name}_times_{left * unit}")
            tree.append(call(inner_frequency, f"{name}_times_{unit}"))
    return calls, [*tree, f"{name}_times_1"]


def _rounds_by_level(fan_outs: tuple[int, ...]) -> list[int]:
    """How many rounds each level runs when it is entered at its top, the lowest level first."""
    return list(accumulate(fan_outs, mul, initial=1))


def _top_calls(rounds: int, fan_outs: tuple[int, ...]) -> dict[int, int]:
    """The calls that stand in the loop's place: maps n to the number of calls of `times_n`."""
    *lower, whole = _rounds_by_level(fan_outs)
    calls, rest = {whole: rounds // whole}, rounds % whole
    for unit in reversed(lower):
        if rest >= unit:
            calls[rest - rest % unit] = 1
        rest %= unit
    return calls
