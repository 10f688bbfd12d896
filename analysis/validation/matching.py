"""Replaces the ROM's values by the source's own terms as soon as they are proved equal.

Each such match is a cut point: later proofs stop there. Sample values only suggest the pairs.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain
from random import Random

from ...fields import Field, PrimeField
from ..symbolic.algebra import has_product
from ..symbolic.prover import Prover
from ..symbolic.remainders import as_remainder
from ..symbolic.sampling import SAMPLES, Samples, TermSampler
from ..symbolic.terms import (
    Choice,
    Condition,
    Decision,
    LinearTerm,
    Term,
    Value,
    bounds_of,
    has_few_values,
    is_below,
)
from .machine import SymbolicMachine
from .source import SourceMeaning

_LATER, _EARLIER = 6, 2
"""How many candidates to try on each side of the anchor."""
_RECENT = 3
_DRAWS = 24


class Matcher:
    """Made once the source has run, and before the ROM does."""

    def __init__(
        self,
        prover: Prover,
        meaning: SourceMeaning,
        scalars: Sequence[Term],
        machine: SymbolicMachine,
    ) -> None:
        self._prover = prover
        self._algebra = algebra = prover.algebra
        self._factor = machine.factor
        self._scalings = _scalings_of(machine)
        self._needless = meaning.needless
        self._sampler = prover.sampler = self._accepted_samples(meaning, scalars)
        self._count = len(algebra.made)
        self._signed = cache(self._signed)
        self._anchors: dict[Term, int] = {}
        self._recent: dict[Value, list[tuple[int, Decision]]] = {}
        """The latest conditions of the choices that each term is made of."""

    def __call__(self, value: Value, path: Condition, *_: object) -> Value:
        value = self._matched(value, path)
        if value in self._algebra.cuts:
            return self._algebra.cuts[value]
        if (plain := self._unconverted(value)) is not None:
            matched = self._matched(as_remainder(plain, path, self._prover), path)
            if matched != plain:
                value = self._algebra.scaled(matched, self._factor)
        if value in self._needless:
            dividend, modulus = self._needless[value]
            if self._prover.implies(path, self._algebra.within(dividend, modulus), False):
                return dividend
        return value

    def _matched(self, value: Value, path: Condition) -> Value:
        if not isinstance(value, Term) or has_few_values(value) or self._is_known(value):
            return self._algebra.preferred.get(value, value)
        if unwrapped := self._unwrapped(value, path):
            return unwrapped
        candidates = chain(self._candidates(value, path), self._wrapped_candidates(value))
        return next((each for each in candidates if self._prover.same(value, each, path)), value)

    def _unconverted(self, term: Value) -> Value | None:
        """The choice between two integers, if each arm converts its own to Montgomery's form."""
        if type(term) is not Choice or self._factor == 1:
            return None
        if has_few_values(term) or self._is_known(term):
            return None
        algebra, integers = self._algebra, list[Value]()
        for arm in (term.if_set, term.if_clear):
            plain = algebra.scaled(arm, algebra.inverse(self._factor))
            if (
                type(plain) is LinearTerm
                and plain.ring is algebra.field
                and (plain.constant, *plain.coefficients.values()) == (0, 1)
            ):
                (plain,) = plain.coefficients
            if has_product(plain) or algebra.scaled(plain, self._factor) != arm:
                return None
            integers.append(plain)
        return algebra.choice(term.condition, *integers)

    @cached_property
    def _alike(self) -> dict[Samples, list[Term]]:
        alike: dict[Samples, list[Term]] = {}
        for term in self._algebra.made[: self._count]:  # in order, so that nothing goes deep
            if not isinstance(term, Decision):
                self._recent[term] = self._recent_conditions(term)
            is_wanted = not has_few_values(term) and term not in self._algebra.preferred
            if term.bounds != (0, 1) and is_wanted:
                alike.setdefault(self._sampler.of(term), []).append(term)
        return alike

    def _recent_conditions(self, term: Term) -> list[tuple[int, Decision]]:
        numbers = {c: n for part in term.parts for n, c in self._recent.get(part, ())}
        numbers |= {term.condition: term.number} if type(term) is Choice else {}
        return sorted([(number, condition) for condition, number in numbers.items()])[-_RECENT:]

    def _is_known(self, term: Term) -> bool:
        if (
            term.number < self._count
            or self._factor == 1
            or not is_below(term, self._algebra.field.size)
        ):
            return term.number < self._count
        plain = self._algebra.scaled(term, self._algebra.inverse(self._factor))
        return isinstance(plain, Term) and plain.number < self._count

    def _unwrapped(self, term: Term, path: Condition) -> Value | None:
        """The source's sum of integers, if the ROM's has it modulo something that it lies below."""
        if type(term) is not LinearTerm or type(term.ring) is not PrimeField:
            return None
        algebra, modulus = self._algebra, term.ring.modulus
        for constant in (term.constant, term.constant - modulus):
            whole = algebra.known_sum(constant, term.coefficients)
            is_sources = whole and whole.number < self._count
            if (
                whole
                and is_sources
                and self._prover.implies(path, algebra.within(whole, modulus), False)
            ):
                return whole
        return None

    def _candidates(self, term: Term, path: Condition) -> Iterator[Value]:
        """Within an arm of a choice, none that has yet to make it: that would hide the arm's."""
        samples = self._sampler.of(term)
        for ring, factor, inverse in self._scalings:
            plain = samples if factor == 1 else tuple([ring.multiply(x, inverse) for x in samples])
            alike = self._alike.get(plain, [])
            split = bisect(alike, self._anchor(term), key=lambda each: each.number) if alike else 0
            # The source goes on with a sum as it is written, even if it equals an earlier product.
            earlier = [
                each
                for each in alike[:split][::-1][:_EARLIER]
                if type(term) is Choice or not has_product(each)
            ]
            for candidate in alike[split : split + _LATER] + earlier:
                if all(self._algebra.decided(c, path) is None for _, c in self._recent[candidate]):
                    yield (
                        candidate if factor == 1 else self._algebra.sum([(candidate, factor)], ring)
                    )

    def _wrapped_candidates(self, term: Term) -> Iterator[Value]:
        """A choice among sums that wrap around may stand for an integer that can be negative."""
        if type(term) is not Choice:
            return
        arms = [arm for arm in (term.if_set, term.if_clear) if type(arm) is LinearTerm]
        for ring in dict.fromkeys(arm.ring for arm in arms):
            if type(ring) is PrimeField and (signed := self._signed(ring)):
                for integer in signed.get(self._sampler.of(term), [])[:_LATER]:
                    yield self._algebra.sum([(integer, 1)], ring)

    def _signed(self, ring: PrimeField) -> dict[Samples, list[Term]]:
        """The source's integers that can be negative, by their samples in the ring."""
        signed: dict[Samples, list[Term]] = {}
        for samples, terms in self._alike.items():
            for term in terms:
                if term.bounds and term.bounds[0] < 0:
                    signed.setdefault(tuple(map(ring.element, samples)), []).append(term)
        return signed

    def _anchor(self, value: Value) -> int:
        """The number of the latest of the source's terms that it is made of."""
        if not isinstance(value, Term):
            return -1
        if value.number < self._count:
            return value.number
        if value not in self._anchors:
            self._anchors[value] = max([self._anchor(part) for part in value.parts], default=-1)
        return self._anchors[value]

    def _accepted_samples(self, meaning: SourceMeaning, scalars: Sequence[Term]) -> TermSampler:
        """On a scalar that the source rejects, the ROM's integers need not be the source's."""
        algebra, random = self._algebra, Random(0)
        accepts = algebra.on_integers(algebra.negation(meaning.refused))
        jobs: list[Sequence[int]] = []
        for draw in range(_DRAWS):
            trial = TermSampler()
            for scalar in scalars:
                bits = scalar.bounds[1].bit_length() if scalar.bounds else 0
                widths = [bits if draw < 4 else random.randint(1, bits) for _ in range(SAMPLES)]
                trial.assign(scalar, list(map(random.getrandbits, widths)))
            rows = zip(*map(trial.of, [accepts, *scalars]), strict=True)
            jobs += [job for is_accepted, *job in rows if is_accepted]
            if len(jobs) >= SAMPLES:
                break
        if not jobs and (found := self._prover.integers.example(accepts, scalars)):
            jobs.append([found.get(scalar, 0) for scalar in scalars])
        sampler = TermSampler()
        for scalar, values in zip(scalars, zip(*(jobs * SAMPLES)[:SAMPLES]), strict=False):  # noqa: B905
            sampler.assign(scalar, values)
        for first, current, _ in (each for loop in meaning.loops for each in loop.carried):
            if current != first and bounds_of(current) not in ((0, 1), (0, algebra.field.size - 1)):
                sampler.follow(current, first)
        return sampler


def _scalings_of(machine: SymbolicMachine) -> list[tuple[Field, int, int]]:
    """How the ROM may hold a value of the source: in a ring, times a factor with this inverse."""
    field, target = machine.algebra.field, machine.image.target
    factors: dict[Field, int] = {field: machine.factor}
    for ring in machine.algebra.rings.values():
        if machine.factor != 1 and machine.has_multiplier(ring.size):
            factors[ring] = target.radix(ring)
    scaled = [(ring, r, ring.power(r, -1)) for ring, r in factors.items() if r != 1]
    return [*scaled, (field, 1, 1)]
