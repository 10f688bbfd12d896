"""Solves a system of equations one unknown at a time.

`plan` puts the system into triangular form, without eliminating anything: it orders the equations
so that each has an unknown that no earlier one mentions. `solve` then finds each of those unknowns
as the root of a polynomial in one variable. All other unknowns stay free.
"""

from collections.abc import Sequence

from .domains import Meaningless
from .terms import ContractTerm, Degree
from .valuation import Valuation

Step = tuple[ContractTerm, ContractTerm]
"""A term that must be zero, and the unknown to solve it for."""
_HIGHEST_DEGREE = 12


def plan(zeros: Sequence[ContractTerm], unknowns: Sequence[ContractTerm]) -> list[Step]:
    """Orders the equations so that no step changes an unknown of an earlier step.

    If no order fits all the equations, they are added from the lowest degree up, and any that does
    not fit is left out. Among unknowns of equal degree, the one listed first is solved for, and the
    others stay free.
    """
    ranks = {unknown: rank for rank, unknown in enumerate(unknowns)}
    steps = _triangular_order(zeros, ranks)
    if steps is not None:
        return steps
    steps = []
    for zero in sorted(zeros, key=lambda zero: _total_degree(zero, ranks)):
        planned = [earlier for earlier, _ in steps]
        steps = _triangular_order([*planned, zero], ranks) or steps
    return steps


def solve(steps: Sequence[Step], valuation: Valuation, attempts: int) -> None:
    """Carries out the steps. A step with no root draws its free unknowns again, a few times."""
    for zero, unknown in steps:
        before = dict(valuation.values)
        is_determined = all(other in before or other is unknown for other in zero.degrees)
        allowed = 1 if is_determined else attempts
        for attempt in range(1, allowed + 1):
            try:
                valuation.solve(zero, unknown)
                break
            except Meaningless:
                if attempt == allowed:
                    raise
                valuation.values = dict(before)


def _triangular_order(
    zeros: Sequence[ContractTerm], ranks: dict[ContractTerm, int]
) -> list[Step] | None:
    """A step for every equation, or None if there is no such order.

    The order is built from its end: an unknown that only one equation mentions can be found last.
    """
    steps: list[Step] = []
    remaining = list(zeros)
    while remaining:
        mentions: dict[ContractTerm, list[ContractTerm]] = {}
        for zero in remaining:
            for unknown in zero.degrees.keys() & ranks.keys():
                mentions.setdefault(unknown, []).append(zero)
        candidates = [
            (zero, unknown)
            for unknown, (zero, *others) in mentions.items()
            if not others and 0 < zero.degrees[unknown].numerator <= _HIGHEST_DEGREE
        ]
        if not candidates:
            return None
        zero, unknown = min(candidates, key=lambda step: _difficulty(*step, ranks))
        steps.append((zero, unknown))
        remaining.remove(zero)
    return steps[::-1]


def _difficulty(
    zero: ContractTerm, unknown: ContractTerm, ranks: dict[ContractTerm, int]
) -> tuple[Degree, int]:
    return zero.degrees[unknown], ranks[unknown]


def _total_degree(zero: ContractTerm, ranks: dict[ContractTerm, int]) -> int:
    return sum(degree.numerator for unknown, degree in zero.degrees.items() if unknown in ranks)
