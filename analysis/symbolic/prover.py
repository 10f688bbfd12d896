"""Proves that two values are equal wherever a condition holds, case by case.

It looks only at the terms that the two do not share. A "no" means that it found no proof.
"""

import heapq
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from operator import eq
from typing import TYPE_CHECKING, NamedTuple

from ...fields import PrimeField
from .algebra import Algebra, has_product
from .expansion import Identities
from .sampling import TermSampler
from .terms import (
    Choice,
    Condition,
    Decision,
    LinearTerm,
    Product,
    Term,
    Value,
    bounds_of,
    has_few_values,
    is_below,
)

if TYPE_CHECKING:
    from .integers import Integers

_BOTH = 3
_SHALLOW, _GLANCE = 10, 40
_DIVISIONS_TRIED, _QUOTIENTS_TRIED = 2, 4
_MOST_FAILURES = 200
"""After so many the ROM is most likely wrong, and quick attempts no longer ask the solver."""


class _Effort(NamedTuple):
    steps: int
    terms: int
    patience: int


_QUICK, _HARD = _Effort(200, 500, 1), _Effort(2000, 3000, 6)


class Prover:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.obstacle: Condition = 0
        """The case in which the last proof failed."""
        self.sampler = TermSampler()
        """It spares the attempts that a sample shows to be hopeless."""
        self._identities = Identities(algebra.field)
        self._attempts_to_skip, self._pause = 0, 1
        self._steps_left = self._failures = 0
        self._effort = _QUICK

    @cached_property
    def integers(self) -> "Integers":
        from .integers import Integers  # slow to import, and often not needed

        return Integers(self.algebra)

    def is_impossible(self, condition: Condition, tries_hard: bool = True) -> bool:
        attempts = [(self.algebra.on_integers(condition), False), (condition, True)]
        return not condition or any(
            not any(self.sampler.of(claim)) and self.integers.is_impossible(claim, in_full)
            for claim, in_full in attempts[: 1 + tries_hard]
        )

    def implies(self, path: Condition, claim: Condition, tries_hard: bool = True) -> bool:
        return self.is_impossible(self.algebra.unless(path, claim), tries_hard)

    def same(self, a: Value, b: Value, path: Condition, tries_hard: bool = False) -> bool:
        self._effort = effort = _HARD if tries_hard else _QUICK
        self._steps_left = effort.steps
        if self._same(a, b, path, effort.patience):
            return True
        return self._steps_left < 0 and self._same_as_integers(a, b, path)

    def simplified(self, value: Value, path: Condition, region: set[Term] | None = None) -> Value:
        """Without the choices that `path` decides. Terms outside the `region` stay as they are."""
        done: dict[Term, Value] = {}

        def new(term: Value) -> Value:
            if not isinstance(term, Term) or (region is not None and term not in region):
                return term
            if term not in done:
                if (chosen := self._chosen(term, path)) is not term:
                    done[term] = new(chosen)
                elif region is None and isinstance(term, Decision):
                    done[term] = term
                else:
                    parts = term.parts if region is None else region.intersection(term.parts)
                    if any(new(part) is not part for part in parts):
                        done[term] = self.algebra.rebuilt(term, new)
            return done.setdefault(term, term)

        return new(value if region is not None else self.algebra.flattened(value))

    def _is_identity(self, a: Value, b: Value) -> bool:
        """Whether two elements are equal as polynomials, whatever any choice in them gives.

        That spares a rewritten formula the split into cases. Each failure doubles the pause
        before the next attempt, so a ROM that needs the cases loses little.
        """
        algebra, size = self.algebra, self.algebra.field.size
        for value in (a, b):
            if not has_product(value) or not is_below(value, size) or _outermost_condition(value):
                return False
        if self.sampler.of(a) != self.sampler.of(b):
            return False
        difference = algebra.subtract(a, b)
        if self._identities.is_known(difference):
            return True
        self._attempts_to_skip -= 1
        if self._attempts_to_skip >= 0:
            return False
        if self._identities.vanishes(difference, self.sampler):
            return True
        self._attempts_to_skip, self._pause = self._pause, 2 * self._pause
        return False

    def _same(self, a: Value, b: Value, path: Condition, patience: int) -> bool:
        """`patience` counts the splits left for values that no sample shows alike."""
        a, b = self._chosen(a, path), self._chosen(b, path)
        if a == b or not path or self._is_identity(a, b):
            return True
        self._steps_left -= 1
        if self._steps_left < 0:
            self.obstacle = path
            return False
        condition = _outermost_condition(a) or _outermost_condition(b)
        for region in self._regions(a, b, path):
            simpler = self.simplified(a, path, region), self.simplified(b, path, region)
            if simpler != (a, b):
                return self._same(*simpler, path, patience)
        if not condition:
            # Before a split on the bits of a small remainder turns it into constants.
            if self._effort is _HARD and self._same_without_remainders(a, b, path, patience):
                return True
            patience -= not any(map(eq, self.sampler.of(a), self.sampler.of(b)))
            if patience < 0 or not (condition := self._open_condition(a, b, path)):
                return self._same_without_choices(a, b, path, patience)
        cases = self.algebra.both(condition, path), self.algebra.unless(path, condition)
        return all(self._same(a, b, case, patience) for case in cases)

    def _same_without_choices(self, a: Value, b: Value, path: Condition, patience: int) -> bool:
        algebra, size = self.algebra, self.algebra.field.size
        difference = algebra.subtract(a, b)
        if not any(self.sampler.of(difference)) and self._identities.vanishes(
            difference, self.sampler
        ):
            return self.implies(
                path, algebra.both(algebra.within(a, size), algebra.within(b, size))
            )
        if self._is_reduced_to(a, b, path):
            return True
        if self._effort is _QUICK and self._same_without_remainders(a, b, path, max(patience, 0)):
            return True
        return self._same_as_integers(a, b, path)

    def _is_reduced_to(self, a: Value, b: Value, path: Condition) -> bool:
        """Whether a is a sum that is congruent to the residue b, and in range on this path."""
        algebra = self.algebra
        if type(a) is not LinearTerm or not isinstance(b, LinearTerm | Product) or b.ring is None:
            return False
        if b.ring.size not in algebra.rings or a.ring == b.ring:
            return False
        limit = min(b.ring.size, a.ring.size) if a.ring else b.ring.size
        return any(
            algebra.sum([(integer, 1)], b.ring) == b
            and self.implies(path, algebra.within(integer, limit), False)
            for integer in (algebra.unwrapped(a) if a.ring else [a])
        )

    def _same_without_remainders(self, a: Value, b: Value, path: Condition, patience: int) -> bool:
        """Puts a sum of integers for each unshared remainder whose quotient the path decides."""
        algebra = self.algebra
        if not algebra.divisions:
            return False
        region, _ = self._unshared(a, b, path, _GLANCE)
        if region.isdisjoint(algebra.divisions):
            return False
        sums: dict[Term, Value] = {}
        for term in sorted(region, key=lambda term: term.number):
            for integer, modulus in self._possible_integers(term):
                if self.implies(path, algebra.within(integer, modulus), False):
                    sums[term] = integer
                    break
        new = algebra.substitution(sums, region.__contains__)
        return (new(a), new(b)) != (a, b) and self._same(new(a), new(b), path, patience)

    def _possible_integers(self, term: Term) -> Iterator[tuple[Value, int]]:
        """Sums of which the term is the remainder, each with the modulus."""
        algebra = self.algebra
        for dividend, modulus in algebra.divisions.get(term, [])[-_DIVISIONS_TRIED:]:
            low, high = bounds_of(dividend) or (0, modulus)
            for quotient in range(low // modulus, high // modulus + 1)[:_QUOTIENTS_TRIED]:
                yield algebra.sum([(dividend, 1), (quotient * modulus, -1)], None), modulus
        if type(term) is LinearTerm and type(term.ring) is PrimeField and not has_product(term):
            for integer in algebra.unwrapped(term):
                yield integer, term.ring.modulus

    def _same_as_integers(self, a: Value, b: Value, path: Condition) -> bool:
        algebra = self.algebra
        differ = algebra.either(algebra.greater(a, b), algebra.greater(b, a))
        is_hopeless = self._effort is _QUICK and has_product(a) and has_product(b)
        self.obstacle = path if is_hopeless else algebra.both(differ, path)
        if self._effort is _QUICK and self._failures > _MOST_FAILURES:
            return not self.obstacle
        is_shown = self.is_impossible(self.obstacle, self._effort is _HARD)
        self._failures += not is_shown
        return is_shown

    def _chosen(self, value: Value, path: Condition) -> Value:
        """What a choice, or a multiple of one, comes to on this path."""
        while condition := _outermost_condition(value):
            if (truth := self.algebra.decided(condition, path)) is None:
                break
            core = next(iter(value.parts)) if isinstance(value, LinearTerm) else value
            arm = (core.if_set if truth else core.if_clear) if type(core) is Choice else int(truth)
            if isinstance(value, LinearTerm):
                value = self.algebra.rebuilt(value, lambda _, arm=arm: arm)
            else:
                value = arm
        return value

    def _regions(self, a: Value, b: Value, path: Condition) -> Iterator[set[Term]]:
        """Where to look for choices that the path has made."""
        plain = [value for value in (a, b) if not _outermost_condition(value)]
        if len(plain) == 2:
            # One old term keeps the search going through all the later ones that both share.
            region, is_whole = self._unshared(a, b, path, _GLANCE)
            yield region
            if not is_whole:
                yield self._unshared(a, b, path, self._effort.terms)[0]
        # One side may have made a choice in a term that the other still has.
        yield self._nearest(plain, path, self._effort.terms // 4 if len(plain) == 2 else _SHALLOW)

    def _unshared(self, a: Value, b: Value, path: Condition, most: int) -> tuple[set[Term], bool]:
        """Of the `most` latest terms, those that only one side has; and whether that is all."""
        sides: dict[Term, int] = {}
        waiting: list[int] = []
        region, open_count = set[Term](), 0

        def reach(term: Value, side: int) -> int:
            """Gives the change in the number of waiting terms that only one side has reached."""
            if not isinstance(term, Term) or (before := sides.get(term, 0)) | side == before:
                return 0
            sides[term] = before | side
            if not before:
                heapq.heappush(waiting, -term.number)
            return -1 if before else side != _BOTH

        open_count += reach(a, 1) + reach(b, 2)
        while open_count and len(sides) < most:
            term = self.algebra.made[-heapq.heappop(waiting)]
            side = sides[term]
            open_count += sum([reach(part, side) for part in self._needed(term, path)])
            if side != _BOTH:
                region.add(term)
                open_count -= 1
        return region, not open_count

    def _nearest(self, roots: list[Value], path: Condition, most: int) -> set[Term]:
        region, pending = set[Term](), deque(roots)
        while pending and len(region) < most:
            if isinstance(term := pending.popleft(), Term) and term not in region:
                region.add(term)
                pending += self._needed(term, path)
        return region

    def _needed(self, term: Term, path: Condition) -> list[Value]:
        test = term.condition if isinstance(term, Choice) else term
        if isinstance(test, Decision) and (truth := self.algebra.decided(test, path)) is not None:
            return [term.if_set if truth else term.if_clear] if isinstance(term, Choice) else []
        return list(term.parts)

    def _open_condition(self, a: Value, b: Value, path: Condition) -> Decision | None:
        unshared, _ = self._unshared(a, b, path, self._effort.terms)
        latest_first = sorted(unshared, key=lambda term: -term.number)
        tests = map(_outermost_condition, _worth_splitting(latest_first))
        return next((t for t in tests if t and self.algebra.decided(t, path) is None), None)


def _worth_splitting(unshared: list[Term]) -> Iterator[Value]:
    for term in unshared:
        if isinstance(term, Choice):
            yield term
        elif isinstance(term, LinearTerm | Product):
            yield from (p for p in term.parts if isinstance(p, Term) and has_few_values(p))
    # The sum of two swapped values needs no swap, even if both sides use that sum elsewhere.
    for term in (each for whole in unshared for each in (whole, *whole.parts)):
        if isinstance(term, LinearTerm):
            yield from (part for part in term.parts if isinstance(part, Choice))


def _outermost_condition(value: Value) -> Decision | None:
    if isinstance(value, LinearTerm) and len(value.coefficients) == 1:
        (value,) = value.coefficients
    if isinstance(value, Choice):
        return value.condition
    return value if isinstance(value, Decision) else None
