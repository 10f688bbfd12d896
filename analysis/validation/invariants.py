"""Bounds on a loop's integers: guesses many, and keeps those that every round preserves."""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from ..symbolic.algebra import Algebra
from ..symbolic.prover import Prover
from ..symbolic.terms import Condition, Term, Value, bounds_of

_POWERS_OF_TWO = (8, 32)


class Carried(NamedTuple):
    """A variable before the second round, before any later one, and after that one."""

    first: Value
    current: Value
    following: Value


def invariant_of(
    carried: Sequence[Carried],
    entered: Condition,
    guard: Condition,
    continues: Condition,
    prover: Prover,
) -> Condition:
    """What holds of the `current` values, of which the `guard` is known to."""
    algebra = prover.algebra
    facts = [
        (holds(each.current), holds(each.following))
        for each in carried
        if isinstance(each.current, Term) and each.current.bounds != (0, algebra.field.size - 1)
        for holds in _guesses(each.first, algebra)
        if holds(each.current) != 1 and prover.implies(entered, holds(each.first))
    ]
    while True:
        invariant = reduce(algebra.both, (now for now, _ in facts), guard)
        known = reduce(algebra.both, (invariant, entered, continues))
        kept = [(now, later) for now, later in facts if prover.implies(known, later)]
        if len(kept) == len(facts):
            return invariant
        facts = kept


def _guesses(first: Value, algebra: Algebra) -> Iterator[Callable[[Value], Condition]]:
    low, high = bounds_of(first) or (0, 0)
    for least in dict.fromkeys([0, 1, low, first]):
        yield lambda value, least=least: algebra.negation(algebra.greater(least, value))
    limits = [(1 << bits) - 1 for bits in (*_POWERS_OF_TWO, algebra.field.bits)]
    for most in dict.fromkeys([first, high, algebra.field.size - 1, *limits]):
        yield lambda value, most=most: algebra.negation(algebra.greater(value, most))
