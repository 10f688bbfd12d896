"""Infers the invariants of a source loop from one symbolic round.

There are three kinds: bounds on integers, variables that keep their value, and variables that stay
equal. Each is found by assuming much, and dropping what a round does not preserve: the bounds by
the Houdini algorithm, and the others by optimistic value numbering. A compiler uses such facts, so
its ROM may equal the source only where they hold.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from ...fields import Field
from ..symbolic.algebra import Algebra
from ..symbolic.prover import Prover
from ..symbolic.terms import Bounds, Condition, Decision, Term, Value, bounds_of

_USUAL_WIDTHS = (8, 32)
"""Widths in bits whose greatest values are tried as upper bounds."""


class Carried(NamedTuple):
    """A loop-carried variable, as three terms."""

    first: Value
    """The value after the first round, which runs as ordinary code."""
    current: Value
    """The value at the start of an arbitrary later round, usually a symbol."""
    following: Value
    """The value at the end of that round, in terms of the `current` values."""


class _Guess(NamedTuple):
    """A candidate invariant: an upper or a lower limit on the variable with this index."""

    variable: int
    limit: Value
    is_upper: bool


def models_of(carried: Sequence[Carried], algebra: Algebra) -> list[int | None]:
    """The *model* of each variable: the index of the first variable that always equals it.

    A variable that never changes has None. For example, [None, 1, 1] says that variable 0 is
    constant, and that variables 1 and 2 stay equal.

    This is optimistic value numbering. It assumes that every variable keeps its `first` value, and
    splits the classes of equal variables until a round preserves them. Each `current` must be a
    symbol of its own, or the condition that such a symbol is 1.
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
    oldest = min((symbol.number for symbol in replacements), default=len(algebra.all_terms))
    return algebra.substitution(replacements, lambda term: term.number > oldest)


def starts_of(
    models: Sequence[int | None], firsts: Sequence[Value], unknowns: Sequence[Value]
) -> list[Value]:
    """The variables at the start of a later round: each is its model's unknown, or its `first`."""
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
    """An invariant on the `current` values, and the bounds that it gives each variable.

    `entered` holds before the second round, `guard` at the start of any round, and `continues` if
    another follows.
    """
    algebra = prover.algebra

    def holds(guess: _Guess, value: Value) -> Condition:
        pair = (value, guess.limit) if guess.is_upper else (guess.limit, value)
        return algebra.negation(algebra.greater(*pair))

    guesses = [
        guess
        for guess in _guesses(carried, algebra.field)
        if holds(guess, carried[guess.variable].current) != 1
        and prover.implies(entered, holds(guess, carried[guess.variable].first), tries_hard=False)
    ]
    while True:
        facts = (holds(guess, carried[guess.variable].current) for guess in guesses)
        invariant = reduce(algebra.both, facts, guard)
        known = reduce(algebra.both, (invariant, entered, continues))
        preserved = [
            guess
            for guess in guesses
            if prover.implies(
                known, holds(guess, carried[guess.variable].following), tries_hard=False
            )
        ]
        if preserved == guesses:
            return invariant, [_bounds(n, each, preserved) for n, each in enumerate(carried)]
        guesses = preserved


def _guesses(carried: Sequence[Carried], field: Field) -> Iterator[_Guess]:
    """Candidate bounds for each variable that changes and is neither a bit nor an element."""
    usual = [field.size - 1, *((1 << bits) - 1 for bits in (*_USUAL_WIDTHS, field.bits))]
    for number, (first, current, following) in enumerate(carried):
        if current == first or bounds_of(current) in ((0, 1), (0, field.size - 1)):
            continue
        first_low, first_high = bounds_of(first) or (0, 0)
        following_low, following_high = bounds_of(following) or (0, 0)
        lows: list[Value] = [0, 1, first_low, following_low]
        highs: list[Value] = [first_high, following_high, *usual]
        if not bounds_of(current):  # a counter may only rise, or only fall
            lows.append(first)
            highs.append(first)
        for low in dict.fromkeys(lows):
            yield _Guess(number, low, is_upper=False)
        for high in dict.fromkeys(highs):
            yield _Guess(number, high, is_upper=True)


def _bounds(number: int, carried: Carried, facts: Sequence[_Guess]) -> Bounds:
    """The tightest bounds from a variable's type and the proved facts.

    If those would leave only one value, or none, the result is the bounds of the type.
    """
    typed = bounds_of(carried.current)
    lows = [typed[0]] if typed else []
    highs = [typed[1]] if typed else []
    for variable, limit, is_upper in facts:
        if variable == number and isinstance(limit, int):
            if is_upper:
                highs.append(limit)
            else:
                lows.append(limit)
    if lows and highs and max(lows) < min(highs):
        return max(lows), min(highs)
    return typed
