"""Bounds on a loop's integers: guesses many, and keeps those that every round preserves."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from ...fields import Field
from ..symbolic.prover import Prover
from ..symbolic.terms import Bounds, Condition, Value, bounds_of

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
