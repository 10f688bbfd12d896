"""Replaces the ROM's values by the source's own terms as soon as they are proved equal.

Each such match is a cut point, as in the equivalence checking of circuits: later proofs stop there,
so each spans only a few instructions. A `Matcher` takes each result of the machine, and gives an
equal term. Samples suggest which of the source's terms to try, and the prover decides.

Many of the source's terms can have the same samples. To choose among them, the matcher uses a
value's *anchor*: the latest source term from which the ROM has computed the value. The ROM mostly
follows the source's order, so the match is likely to have been made soon after the anchor.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import chain, cycle, islice
from random import Random
from typing import NamedTuple

from ...fields import Field, PrimeField
from ...graphs import post_order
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
"""How many candidates to try after a value's anchor, and how many before it."""
_RECENT = 3
"""How many conditions `Matcher._recent` keeps for each term."""
_DRAWS = 24
"""How many sets of samples are drawn in search of scalars that the source accepts."""


class _Scaling(NamedTuple):
    """A way in which the ROM may hold a value of the source: in a ring, times a factor."""

    ring: Field
    factor: int
    inverse: int


class Matcher:
    """A machine's `Refine`. It must be made after the source has run, and before the ROM does."""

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
        self._redundant_remainders = meaning.redundant_remainders
        self._sampler = prover.sampler = self._accepted_samples(meaning, scalars)
        self._source_count = len(algebra.all_terms)
        """The terms with a lower number than this are the source's."""
        self._signed = cache(self._signed)
        self._anchors: dict[Term, int] = {}
        self._recent: dict[Value, list[tuple[int, Decision]]] = {}
        """For each source term, the conditions of the latest choices among its subterms."""

    def __call__(self, value: Value, path: Condition, *_: object) -> Value:
        value = self._matched(value, path)
        if value in self._algebra.cuts:
            return self._algebra.cuts[value]
        # A choice between integers in Montgomery form may match once that form is taken off.
        if (plain := self._unconverted(value)) is not None:
            matched = self._matched(as_remainder(plain, path, self._prover), path)
            if matched != plain:
                value = self._algebra.scaled(matched, self._factor)
        # The source has dropped a `%` that changes nothing. If the ROM computes it, drop it here
        # too.
        if value in self._redundant_remainders:
            dividend, modulus = self._redundant_remainders[value]
            if self._prover.implies(
                path, self._algebra.within(dividend, modulus), tries_hard=False
            ):
                return dividend
        return value

    def _matched(self, value: Value, path: Condition) -> Value:
        """A term of the source that is proved to equal the value on this path; else the value."""
        if not isinstance(value, Term) or has_few_values(value) or self._is_known(value):
            return self._algebra.preferred.get(value, value)
        if unwrapped := self._unwrapped(value, path):
            return unwrapped
        candidates = chain(self._candidates(value, path), self._wrapped_candidates(value))
        return next((each for each in candidates if self._prover.same(value, each, path)), value)

    def _unconverted(self, term: Value) -> Value | None:
        """Rewrites `a*R if c else b*R` as `a if c else b`, where R is Montgomery's radix.

        Gives None if the term has another form, or if a or b is a field product.
        """
        if type(term) is not Choice or self._factor == 1:
            return None
        if has_few_values(term) or self._is_known(term):
            return None
        algebra = self._algebra
        integers: list[Value] = []
        for arm in (term.if_set, term.if_clear):
            plain = algebra.scaled(arm, algebra.inverse(self._factor))
            if (
                type(plain) is LinearTerm
                and plain.ring is algebra.field
                and plain.constant == 0
                and list(plain.coefficients.values()) == [1]
            ):
                (plain,) = plain.coefficients  # the integer itself, and not its element
            if has_product(plain) or algebra.scaled(plain, self._factor) != arm:
                return None
            integers.append(plain)
        return algebra.choice(term.condition, *integers)

    @cached_property
    def _by_samples(self) -> dict[Samples, list[Term]]:
        """The source's terms that are worth matching, by their samples. Also fills `_recent`."""
        alike: dict[Samples, list[Term]] = {}
        for term in self._algebra.all_terms[
            : self._source_count
        ]:  # parts come before the terms that use them, so no recursion is needed
            if not isinstance(term, Decision):
                self._recent[term] = self._recent_conditions(term)
            is_wanted = not has_few_values(term) and term not in self._algebra.preferred
            if term.bounds != (0, 1) and is_wanted:
                alike.setdefault(self._sampler.of(term), []).append(term)
        return alike

    def _recent_conditions(self, term: Term) -> list[tuple[int, Decision]]:
        """The conditions of the latest choices within the term, each with its choice's number."""
        numbers: dict[Decision, int] = {}
        for part in term.parts:
            for number, condition in self._recent.get(part, ()):
                numbers[condition] = number
        if type(term) is Choice:
            numbers[term.condition] = term.number
        return sorted([(number, condition) for condition, number in numbers.items()])[-_RECENT:]

    def _is_known(self, term: Term) -> bool:
        """Whether the term is already one of the source's, plain or in Montgomery form."""
        if term.number < self._source_count:
            return True
        if self._factor == 1 or not is_below(term, self._algebra.field.size):
            return False
        plain = self._algebra.scaled(term, self._algebra.inverse(self._factor))
        return isinstance(plain, Term) and plain.number < self._source_count

    def _unwrapped(self, term: Term, path: Condition) -> Value | None:
        """The source's integer sum s, if the term is `s % m` and s is proved to lie in [0, m)."""
        if type(term) is not LinearTerm or type(term.ring) is not PrimeField:
            return None
        algebra, modulus = self._algebra, term.ring.modulus
        for constant in (term.constant, term.constant - modulus):
            whole = algebra.known_sum(constant, term.coefficients)
            if whole is None or whole.number >= self._source_count:
                continue
            if self._prover.implies(path, algebra.within(whole, modulus), tries_hard=False):
                return whole
        return None

    def _candidates(self, term: Term, path: Condition) -> Iterator[Value]:
        """The source's terms that have this term's samples, each scaled to the ROM's form."""
        algebra = self._algebra
        samples = self._sampler.of(term)
        for ring, factor, inverse in self._scalings:
            plain = samples if factor == 1 else tuple([ring.multiply(x, inverse) for x in samples])
            for candidate in self._near_anchor(term, self._by_samples.get(plain, [])):
                # Inside an arm of a branch, skip a candidate that contains the choice between the
                # arms. The source made that term after the merge, and the arm's own term is the
                # match that later steps need.
                if all(algebra.decided(c, path) is None for _, c in self._recent[candidate]):
                    yield candidate if factor == 1 else algebra.sum([(candidate, factor)], ring)

    def _near_anchor(self, term: Term, alike: list[Term]) -> list[Term]:
        """The few of `alike` that the source made just after the term's anchor, then before it."""
        if not alike:
            return []
        split = bisect(alike, self._anchor(term), key=lambda each: each.number)
        later = alike[split : split + _LATER]
        earlier = reversed(alike[max(split - _EARLIER, 0) : split])
        # If a sum of the source happens to equal an earlier product, the source still goes on with
        # the sum. So an earlier product is a poor match, except for a choice.
        return later + [each for each in earlier if type(term) is Choice or not has_product(each)]

    def _wrapped_candidates(self, term: Term) -> Iterator[Value]:
        """Candidates for a choice among sums modulo m: the source's signed integers, modulo m.

        A ROM holds a negative integer wrapped around, so its samples differ from the source's.
        """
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
        for samples, terms in self._by_samples.items():
            for term in terms:
                if term.bounds and term.bounds[0] < 0:
                    signed.setdefault(tuple(map(ring.element, samples)), []).append(term)
        return signed

    def _anchor(self, value: Value) -> int:
        """The number of the latest source term that the value is made of, or -1."""
        if not isinstance(value, Term):
            return -1
        if value.number < self._source_count:
            return value.number
        if value not in self._anchors:
            for term in post_order(value, self._unanchored_parts):
                self._anchors[term] = max(map(self._anchor, term.parts), default=-1)
        return self._anchors[value]

    def _unanchored_parts(self, term: Term) -> list[Term]:
        terms = (part for part in term.parts if isinstance(part, Term))
        return [x for x in terms if x.number >= self._source_count and x not in self._anchors]

    def _accepted_samples(self, meaning: SourceMeaning, scalars: Sequence[Term]) -> TermSampler:
        """A sampler whose scalars pass the source's first checks.

        On scalars that are rejected, the ROM's integers may differ from the source's, and samples
        would then hide true matches.
        """
        sampler = TermSampler()
        if jobs := self._accepted_scalars(meaning, scalars):
            rows = list(islice(cycle(jobs), SAMPLES))
            for index, scalar in enumerate(scalars):
                sampler.assign(scalar, [row[index] for row in rows])
        bit_or_element = (0, 1), (0, self._algebra.field.size - 1)
        for loop in meaning.loops:
            for first, current, _ in loop.carried:
                if current != first and bounds_of(current) not in bit_or_element:
                    # A random value for a loop's integer could break the loop's invariant.
                    sampler.follow(current, first)
        return sampler

    def _accepted_scalars(
        self, meaning: SourceMeaning, scalars: Sequence[Term]
    ) -> list[Sequence[int]]:
        """Values for the scalars that pass the source's first checks: random, or the solver's."""
        algebra, random = self._algebra, Random(0)
        accepts = algebra.on_integers(algebra.negation(meaning.rejected_early))
        jobs: list[Sequence[int]] = []
        for draw in range(_DRAWS):
            trial = TermSampler()
            for scalar in scalars:
                bits = scalar.bounds[1].bit_length() if scalar.bounds else 0
                # After a few draws at full width, also try shorter scalars.
                widths = [bits if draw < 4 else random.randint(1, bits) for _ in range(SAMPLES)]
                trial.assign(scalar, list(map(random.getrandbits, widths)))
            rows = zip(*map(trial.of, [accepts, *scalars]), strict=True)
            jobs += [job for is_accepted, *job in rows if is_accepted]
            if len(jobs) >= SAMPLES:
                break
        if not jobs and (found := self._prover.integers.example(accepts, scalars)):
            jobs.append([found.get(scalar, 0) for scalar in scalars])
        return jobs


def _scalings_of(machine: SymbolicMachine) -> list[_Scaling]:
    """The Montgomery forms in which this machine may hold a value, and then the plain form."""
    field, target = machine.algebra.field, machine.image.target
    factors: dict[Field, int] = {field: machine.factor}
    for ring in machine.algebra.rings.values():
        if machine.factor != 1 and machine.has_multiplier(ring.size):
            factors[ring] = target.radix(ring)
    scaled = [_Scaling(ring, r, ring.power(r, -1)) for ring, r in factors.items() if r != 1]
    return [*scaled, _Scaling(field, 1, 1)]
