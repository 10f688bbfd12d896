"""Solves a system of equations one unknown at a time."""

from collections.abc import Sequence

from .domains import Meaningless
from .terms import ContractTerm
from .valuation import Valuation

Step = tuple[ContractTerm, ContractTerm]
"""A term that must be zero, and the unknown to solve it for."""
_HIGHEST_DEGREE = 12


def plan(zeros: Sequence[ContractTerm], unknowns: Sequence[ContractTerm]) -> list[Step]:
    """Steps, of which none disturbs an earlier one. An equation that does not fit is left out.

    The earlier an unknown is listed, the sooner it is solved for rather than left free.
    """
    ranks = {unknown: rank for rank, unknown in enumerate(unknowns)}
    if (steps := _peeled(zeros, ranks)) is not None:
        return steps
    steps = []
    for zero in sorted(zeros, key=lambda zero: _total_degree(zero, ranks)):
        steps = _peeled([*(kept for kept, _ in steps), zero], ranks) or steps
    return steps


def solve(steps: Sequence[Step], valuation: Valuation, attempts: int) -> None:
    """A step that has no root draws its free unknowns again."""
    for zero, unknown in steps:
        before = dict(valuation.values)
        is_determined = all(other in before or other is unknown for other in zero.degrees)
        for left in reversed(range(1 if is_determined else attempts)):
            try:
                valuation.solve(zero, unknown)
                break
            except Meaningless:
                if not left:
                    raise
                valuation.values = dict(before)


def _peeled(zeros: Sequence[ContractTerm], ranks: dict[ContractTerm, int]) -> list[Step] | None:
    """An unknown that only one equation has can be found last."""
    steps, left = list[Step](), list(zeros)
    while left:
        homes: dict[ContractTerm, list[ContractTerm]] = {}
        for zero in left:
            for unknown in zero.degrees.keys() & ranks.keys():
                homes.setdefault(unknown, []).append(zero)
        choices = {
            (*zero.degrees[unknown], ranks[unknown]): (zero, unknown)
            for unknown, (zero, *others) in homes.items()
            if not others and 0 < zero.degrees[unknown][0] <= _HIGHEST_DEGREE
        }
        if not choices:
            return None
        steps.append(choices[min(choices)])
        left.remove(steps[-1][0])
    return steps[::-1]


def _total_degree(zero: ContractTerm, ranks: dict[ContractTerm, int]) -> int:
    return sum(top for unknown, (top, _) in zero.degrees.items() if unknown in ranks)
