"""Proves that two values are equal wherever a path condition holds.

The values are terms (`terms.py`), in which a *choice* is a multiplexer. The prover resolves the
choices that the path condition (`path`) decides, and splits into cases on the others, until both
sides have the same normal form. What is left goes to polynomial expansion, and then to the SMT
solver.

The prover looks mainly at the terms that the two sides do not share, so the cost of a proof does
not grow with the length of the run. A result of False means only that no proof was found.
"""

import heapq
from collections import deque
from collections.abc import Iterator
from functools import cached_property
from operator import eq
from typing import TYPE_CHECKING, NamedTuple, TypeGuard

from ...fields import PrimeField
from ...graphs import post_order
from .algebra import Algebra, has_product
from .expansion import Identities
from .sampling import TermSampler
from .terms import (
    INTEGERS,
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
    from .integers import IntegerSolver

_LEFT, _RIGHT = 1, 2
"""Flags for the sides of an equation that contain a term."""
_BOTH = _LEFT | _RIGHT
_SHALLOW = 10
"""How many terms are searched for decided choices if a side is itself a choice."""
_GLANCE = 40
"""How many terms a first, cheap search for unshared terms visits."""
_DIVISIONS_TRIED = 2
"""How many of the divisions that gave one remainder are tried, counting from the latest."""
_QUOTIENTS_TRIED = 4
"""How many possible quotients are tried for each of those divisions."""
_MOST_FAILURES = 200
"""The failures after which the ROM is most likely wrong, and quick attempts skip the solver."""


class _Effort(NamedTuple):
    """The budget of one proof."""

    steps: int
    """How many cases it may look at."""
    terms: int
    """How many terms a search may visit."""
    patience: int
    """How many nested splits it may make on values that agree on no sample."""


_QUICK = _Effort(steps=200, terms=500, patience=1)
_HARD = _Effort(steps=2000, terms=3000, patience=6)


class Prover:
    """Answers questions about the terms of one algebra. Only a "yes" can be relied on."""

    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.failed_case: Condition = 0
        """The case in which the last proof failed."""
        self.sampler = TermSampler()
        """Values of terms on random inputs, which refute many false claims cheaply."""
        self._identities = Identities(algebra.field)
        self._attempts_to_skip = 0
        self._pause = 1
        """How many expansions `_is_identity` will skip after its next failure."""
        self._steps_left = 0
        self._failures = 0
        self._effort = _QUICK

    @cached_property
    def integers(self) -> "IntegerSolver":
        from .integers import IntegerSolver  # slow to import, and often not needed

        return IntegerSolver(self.algebra)

    def is_impossible(self, condition: Condition, tries_hard: bool = True) -> bool:
        """Whether it is proved that no inputs meet the condition."""
        if not condition:
            return True
        if self._is_refuted(self.algebra.on_integers(condition), in_full=False):
            return True
        return tries_hard and self._is_refuted(condition, in_full=True)

    def _is_refuted(self, condition: Condition, in_full: bool) -> bool:
        """Asks the solver whether a condition is impossible, unless a sample meets it."""
        if any(self.sampler.of(condition)):
            return False
        return self.integers.is_impossible(condition, in_full)

    def implies(self, path: Condition, claim: Condition, tries_hard: bool = True) -> bool:
        """Whether the claim is proved to hold wherever the path does."""
        return self.is_impossible(self.algebra.unless(path, claim), tries_hard=tries_hard)

    def same(self, a: Value, b: Value, path: Condition, tries_hard: bool = False) -> bool:
        """Whether `a == b` is proved wherever the path holds."""
        self._effort = effort = _HARD if tries_hard else _QUICK
        self._steps_left = effort.steps
        if self._same(a, b, path, effort.patience):
            return True
        # If the case splits ran out of steps, the solver may still prove the whole claim.
        return self._steps_left < 0 and self._same_as_integers(a, b, path)

    def simplified(self, value: Value, path: Condition, region: set[Term] | None = None) -> Value:
        """The value without the choices that the path decides. Only terms in `region` change."""
        done: dict[Term, Value] = {}

        def may_change(value: Value) -> TypeGuard[Term]:
            return isinstance(value, Term) and (region is None or value in region)

        def needed(term: Term) -> list[Term]:
            """The operands that must be simplified before this term can be."""
            if (chosen := self._chosen(term, path)) is not term:
                parts = [chosen]
            elif region is None and isinstance(term, Decision):
                parts = []
            else:
                parts = term.parts
            return [part for part in parts if may_change(part) and part not in done]

        def new(value: Value) -> Value:
            if not may_change(value):
                return value
            if value not in done:
                for term in post_order(value, needed):
                    done[term] = renewed(term)
            return done[value]

        def renewed(term: Term) -> Value:
            if (chosen := self._chosen(term, path)) is not term:
                return new(chosen)
            if region is None and isinstance(term, Decision):
                return term
            if any(new(part) is not part for part in term.parts):
                return self.algebra.rebuilt(term, new)
            return term

        return new(value if region is not None else self.algebra.flattened(value))

    def _is_identity(self, a: Value, b: Value) -> bool:
        """Whether two elements are equal as polynomials, whatever any choice in them gives.

        This proves a rewritten formula without a split into cases. Each failure doubles the number
        of attempts that are then skipped, so a ROM that needs the cases loses little time.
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
        """Proves `a == b` in one case, which `path` describes.

        `patience` is the number of splits still allowed on values that differ on every sample.
        """
        a, b = self._chosen(a, path), self._chosen(b, path)
        if a == b or not path or self._is_identity(a, b):
            return True
        self._steps_left -= 1
        if self._steps_left < 0:
            self.failed_case = path
            return False
        condition = _outermost_condition(a) or _outermost_condition(b)
        for region in self._regions(a, b, path):
            simpler = self.simplified(a, path, region), self.simplified(b, path, region)
            if simpler != (a, b):
                return self._same(*simpler, path, patience)
        if not condition:
            # This comes first, since a split on a small remainder's bits would make it a constant.
            if self._effort is _HARD and self._same_without_remainders(a, b, path, patience):
                return True
            if not any(map(eq, self.sampler.of(a), self.sampler.of(b))):
                patience -= 1
            if patience < 0 or not (condition := self._open_condition(a, b, path)):
                return self._same_without_choices(a, b, path, patience)
        cases = self.algebra.both(condition, path), self.algebra.unless(path, condition)
        return all(self._same(a, b, case, patience) for case in cases)

    def _same_without_choices(self, a: Value, b: Value, path: Condition, patience: int) -> bool:
        """The last resorts, for a case that is not to be split further."""
        algebra, size = self.algebra, self.algebra.field.size
        difference = algebra.subtract(a, b)
        seems_zero = not any(self.sampler.of(difference))
        if seems_zero and self._identities.vanishes(difference, self.sampler):
            # Values that are equal in the field are equal as integers only if both are reduced.
            are_reduced = algebra.both(algebra.within(a, size), algebra.within(b, size))
            return self.implies(path, are_reduced)
        if self._is_reduced_to(a, b, path):
            return True
        if self._effort is _QUICK and self._same_without_remainders(a, b, path, max(patience, 0)):
            return True
        return self._same_as_integers(a, b, path)

    def _is_reduced_to(self, a: Value, b: Value, path: Condition) -> bool:
        """Whether the sum `a` is congruent to the residue `b`, and is reduced on this path."""
        algebra = self.algebra
        if type(a) is not LinearTerm or not isinstance(b, LinearTerm | Product) or b.ring is None:
            return False
        if b.ring.size not in algebra.rings or a.ring == b.ring:
            return False
        if a.ring:
            limit, integers = min(b.ring.size, a.ring.size), algebra.unwrapped(a)
        else:
            limit, integers = b.ring.size, [a]
        return any(
            algebra.sum([(integer, 1)], b.ring) == b
            and self.implies(path, algebra.within(integer, limit), tries_hard=False)
            for integer in integers
        )

    def _same_without_remainders(self, a: Value, b: Value, path: Condition, patience: int) -> bool:
        """Tries the proof again, with x - q*m in place of unshared remainders x % m.

        A remainder is replaced only if the path implies that its quotient is the constant q.
        """
        algebra = self.algebra
        if not algebra.divisions:
            return False
        region, _ = self._unshared(a, b, path, _GLANCE)
        if region.isdisjoint(algebra.divisions):
            return False
        sums: dict[Term, Value] = {}
        for term in sorted(region, key=lambda term: term.number):
            for integer, modulus in self._possible_integers(term):
                if self.implies(path, algebra.within(integer, modulus), tries_hard=False):
                    sums[term] = integer
                    break
        new = algebra.substitution(sums, region.__contains__)
        return (new(a), new(b)) != (a, b) and self._same(new(a), new(b), path, patience)

    def _possible_integers(self, term: Term) -> Iterator[tuple[Value, int]]:
        """Integer sums that equal the term if they lie in [0, m), each with its modulus m."""
        algebra = self.algebra
        for dividend, modulus in algebra.divisions.get(term, [])[-_DIVISIONS_TRIED:]:
            low, high = bounds_of(dividend) or (0, modulus)
            for quotient in range(low // modulus, high // modulus + 1)[:_QUOTIENTS_TRIED]:
                yield algebra.sum([(dividend, 1), (quotient * modulus, -1)], INTEGERS), modulus
        if type(term) is LinearTerm and type(term.ring) is PrimeField and not has_product(term):
            for integer in algebra.unwrapped(term):
                yield integer, term.ring.modulus

    def _same_as_integers(self, a: Value, b: Value, path: Condition) -> bool:
        """Whether the solver proves that the values cannot differ on the path."""
        algebra = self.algebra
        differ = algebra.either(algebra.greater(a, b), algebra.greater(b, a))
        # A quick query cannot compare field products, so it only tries to refute the path itself.
        is_hopeless = self._effort is _QUICK and has_product(a) and has_product(b)
        self.failed_case = path if is_hopeless else algebra.both(differ, path)
        if self._effort is _QUICK and self._failures > _MOST_FAILURES:
            return not self.failed_case
        is_shown = self.is_impossible(self.failed_case, tries_hard=self._effort is _HARD)
        if not is_shown:
            self._failures += 1
        return is_shown

    def _chosen(self, value: Value, path: Condition) -> Value:
        """What a choice, or a multiple of one, comes to on this path."""
        while condition := _outermost_condition(value):
            if (truth := self.algebra.decided(condition, path)) is None:
                break
            unscaled = next(iter(value.parts)) if isinstance(value, LinearTerm) else value
            arm: Value = int(truth)
            if type(unscaled) is Choice:
                arm = unscaled.if_set if truth else unscaled.if_clear
            if isinstance(value, LinearTerm):
                value = self.algebra.rebuilt(value, lambda _, arm=arm: arm)
            else:
                value = arm
        return value

    def _regions(self, a: Value, b: Value, path: Condition) -> Iterator[set[Term]]:
        """Sets of terms in which to look for choices that the path decides, the cheapest first."""
        plain = [value for value in (a, b) if not _outermost_condition(value)]
        if len(plain) == 2:
            # A short search comes first: to reach one early unshared term, the full search must
            # walk through all the later terms that both sides share.
            region, is_whole = self._unshared(a, b, path, _GLANCE)
            yield region
            if not is_whole:
                yield self._unshared(a, b, path, self._effort.terms)[0]
        # Shared terms come last. One side may have resolved a choice that lies in such a term.
        yield self._nearest(plain, path, self._effort.terms // 4 if len(plain) == 2 else _SHALLOW)

    def _unshared(self, a: Value, b: Value, path: Condition, most: int) -> tuple[set[Term], bool]:
        """The terms that only one side contains, and whether the search has found them all.

        The search visits about `most` terms. It takes the latest first, so all the users of a
        term come before it, and its sides are known by its turn.
        """
        sides: dict[Term, int] = {}
        waiting: list[int] = []  # a heap of negated term numbers
        one_sided = 0  # how many waiting terms only one side has reached

        def reach(term: Value, side: int) -> None:
            nonlocal one_sided
            if not isinstance(term, Term):
                return
            before = sides.get(term, 0)
            sides[term] = after = before | side
            if not before:
                heapq.heappush(waiting, -term.number)
                if side != _BOTH:
                    one_sided += 1
            elif after != before:
                one_sided -= 1

        reach(a, _LEFT)
        reach(b, _RIGHT)
        region: set[Term] = set()
        while one_sided and len(sides) < most:
            term = self.algebra.all_terms[-heapq.heappop(waiting)]
            side = sides[term]
            for part in self._needed(term, path):
                reach(part, side)
            if side != _BOTH:
                region.add(term)
                one_sided -= 1
        return region, not one_sided

    def _nearest(self, roots: list[Value], path: Condition, most: int) -> set[Term]:
        """The first `most` terms that a breadth-first search from the roots meets."""
        region, pending = set[Term](), deque(roots)
        while pending and len(region) < most:
            if isinstance(term := pending.popleft(), Term) and term not in region:
                region.add(term)
                pending += self._needed(term, path)
        return region

    def _needed(self, term: Term, path: Condition) -> list[Value]:
        """The parts on which the term's value depends on this path."""
        if isinstance(term, Choice):
            truth = self.algebra.decided(term.condition, path)
            if truth is not None:
                return [term.if_set if truth else term.if_clear]
        elif isinstance(term, Decision) and self.algebra.decided(term, path) is not None:
            return []
        return list(term.parts)

    def _open_condition(self, a: Value, b: Value, path: Condition) -> Decision | None:
        """A condition to split on: one that the path leaves open, in the latest unshared term."""
        unshared, _ = self._unshared(a, b, path, self._effort.terms)
        latest_first = sorted(unshared, key=lambda term: -term.number)
        for value in _worth_splitting(latest_first):
            condition = _outermost_condition(value)
            if condition and self.algebra.decided(condition, path) is None:
                return condition
        return None


def _worth_splitting(unshared: list[Term]) -> Iterator[Value]:
    """The choices in and just below the unshared terms, the most promising first."""
    for term in unshared:
        if isinstance(term, Choice):
            yield term
        elif isinstance(term, LinearTerm | Product):
            yield from (p for p in term.parts if isinstance(p, Term) and has_few_values(p))
    # A sum of two conditionally swapped values is the same either way, so one side may omit the
    # swap. The choices in such a sum are worth a split even if the sum itself is shared.
    for whole in unshared:
        for term in (whole, *whole.parts):
            if isinstance(term, LinearTerm):
                yield from (part for part in term.parts if isinstance(part, Choice))


def _outermost_condition(value: Value) -> Decision | None:
    """The condition of a choice, or a condition itself, also if it is scaled or offset."""
    if isinstance(value, LinearTerm) and len(value.coefficients) == 1:
        (value,) = value.coefficients
    if isinstance(value, Choice):
        return value.condition
    return value if isinstance(value, Decision) else None
