"""A loop's invariants: guesses many, and keeps those that every round preserves.

They are bounds on its integers, variables that keep their value, and variables that stay equal.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from ...fields import Field
from ..symbolic.algebra import Algebra
from ..symbolic.prover import Prover
from ..symbolic.terms import Bounds, Condition, Decision, Term, Value, bounds_of

_POWERS_OF_TWO = (8, 32)


class Carried(NamedTuple):
    """A variable before the second round, before any later one, and after that one."""

    first: Value
    current: Value
    following: Value


class _Guess(NamedTuple):
    variable: int
    limit: Value
    is_upper: bool


def models_of(carried: Sequence[Carried], algebra: Algebra) -> list[int | None]:
    """For each variable, the first that always equals it; or None if it keeps its `first` value.

    This is optimistic value numbering. It assumes that nothing changes, and splits the classes of
    equal variables until a round from such a state leads to such a state. Each `current` must be
    a symbol of its own, or the condition that one is set.
    """
    firsts, unknowns, _ = zip(*carried, strict=True)
    models: list[int | None] = [None] * len(carried)
    while True:
        assumed = starting_from(starts_of(models, firsts, unknowns), carried, algebra)
        classes: dict[Hashable, int] = {}
        refined: list[int | None] = []
        for number, (first, current, following) in enumerate(carried):
            following = assumed(following)
            if models[number] is None and following == first:
                refined.append(None)
            else:
                key = models[number], first, following, bounds_of(current)
                refined.append(classes.setdefault(key, number))
        if refined == models:
            return models
        models = refined


def starting_from(
    starts: Sequence[Value], carried: Sequence[Carried], algebra: Algebra
) -> Callable[[Value], Value]:
    """A function that gives a term's value in a round which begins with `starts`."""
    replacements: dict[Term, Value] = {}
    for (first, current, _), start in zip(carried, starts, strict=True):
        if isinstance(current, Term) and current != first:
            replacements[current.atom if isinstance(current, Decision) else current] = start
    oldest = min((symbol.number for symbol in replacements), default=len(algebra.made))
    return algebra.substitution(replacements, lambda term: term.number > oldest)


def starts_of(
    models: Sequence[int | None], firsts: Sequence[Value], unknowns: Sequence[Value]
) -> list[Value]:
    """What the variables hold before any round but the first."""
    return [
        first if model is None else unknowns[model]
        for model, first in zip(models, firsts, strict=True)
    ]


def invariant_of(
    carried: Sequence[Carried],
    entered: Condition,
    guard: Condition,
    continues: Condition,
    prover: Prover,
) -> tuple[Condition, list[Bounds]]:
    """What holds of the `current` values, of which the `guard` is known to, and their bounds."""
    algebra = prover.algebra

    def holds(guess: _Guess, value: Value) -> Condition:
        pair = (value, guess.limit) if guess.is_upper else (guess.limit, value)
        return algebra.negation(algebra.greater(*pair))

    guesses = [
        guess
        for guess in _guesses(carried, algebra.field)
        if holds(guess, carried[guess.variable].current) != 1
        and prover.implies(entered, holds(guess, carried[guess.variable].first), False)
    ]
    while True:
        facts = (holds(guess, carried[guess.variable].current) for guess in guesses)
        invariant = reduce(algebra.both, facts, guard)
        known = reduce(algebra.both, (invariant, entered, continues))
        kept = [
            guess
            for guess in guesses
            if prover.implies(known, holds(guess, carried[guess.variable].following), False)
        ]
        if kept == guesses:
            return invariant, [_bounds(n, each, kept) for n, each in enumerate(carried)]
        guesses = kept


def _guesses(carried: Sequence[Carried], field: Field) -> Iterator[_Guess]:
    usual = [field.size - 1, *((1 << bits) - 1 for bits in (*_POWERS_OF_TWO, field.bits))]
    for number, (first, current, following) in enumerate(carried):
        if current != first and bounds_of(current) not in ((0, 1), (0, field.size - 1)):
            lows, highs = zip(*(bounds_of(v) or (0, 0) for v in (first, following)), strict=True)
            own = [first] * (not bounds_of(current))
            yield from (_Guess(number, low, False) for low in dict.fromkeys([0, 1, *lows, *own]))
            yield from (
                _Guess(number, high, True) for high in dict.fromkeys([*highs, *usual, *own])
            )


def _bounds(number: int, carried: Carried, facts: Sequence[_Guess]) -> Bounds:
    typed = bounds_of(carried.current) or ()
    lows, highs = [*typed[:1]], [*typed[1:]]
    for variable, limit, is_upper in facts:
        if variable == number and isinstance(limit, int):
            (highs if is_upper else lows).append(limit)
    return (max(lows), min(highs)) if lows and highs and max(lows) < min(highs) else typed or None
