"""Proves polynomial identities: shows that a field element is 0 by multiplying it out.

The normal form of terms keeps products of sums as they are, so it cannot see that a rewritten
formula equals its source. This module substitutes the definitions of terms, the latest first, until
everything cancels or a budget is spent. Samples tell it which terms can stay as unknowns.

For example, take `t*u + v` with t as its latest term. If u and v are both 0 on all samples, the
value of t cannot matter. So t is not expanded, and `u == 0` and `v == 0` are proved separately.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from operator import and_
from typing import NamedTuple

from ...fields import Field, PrimeField
from .sampling import SAMPLES, TermSampler
from .terms import INTEGERS, LinearTerm, Product, Term, Value

_MOST_WORK = 50_000
"""The budget of one expansion, which counts roughly the monomials that it handles."""
_HIGHEST_POWER = 16
_MOST_REMEMBERED = 8
"""How many identities with the same `_outline` are remembered."""

Monomial = frozenset[tuple[Term, int]]
"""A product of terms, each with its exponent."""
Polynomial = dict[Monomial, int]
"""The coefficient of each monomial."""


class Identities:
    """Proves identities and remembers them, since a loop asks for the same in every round."""

    def __init__(self, field: Field) -> None:
        self._field = field
        self._proved: dict[Hashable, list[_Identity]] = {}

    def is_known(self, element: Value) -> bool:
        """Whether the element is 0 by an identity that has already been proved."""
        if not isinstance(element, Term):
            return element == 0
        alike = self._proved.get(_outline(element, as_written=True), ())
        return any(_is_instance(element, identity) for identity in alike)

    def vanishes(self, element: Value, sampler: TermSampler) -> bool:
        """Whether the element is proved to be 0. The samples only guide the search."""
        if self.is_known(element):
            return True
        if not isinstance(element, Term):
            return False
        alike = self._proved.setdefault(_outline(element, as_written=True), [])
        # Try the products as they were written first: that grouping keeps the subterms which a
        # rewritten formula shares with its source. Then try the normal form, which has no grouping
        # and more often succeeds on long code.
        for as_written in (True, False):
            expanded: set[Term] = set()
            if _cancels(element, self._field, sampler, as_written, expanded):
                alike.insert(0, _Identity(element, expanded, as_written))
                del alike[_MOST_REMEMBERED:]
                return True
        return False


class _Identity(NamedTuple):
    """A proved identity: `element` is 0, whatever the values of the terms not in `expanded`."""

    element: Term
    expanded: set[Term]
    """The terms whose definitions the proof has substituted."""
    as_written: bool
    """Whether the proof took products as they were written, and not in their normal form."""


def _weighted_parts(term: Term, as_written: bool) -> Sequence[tuple[Term, int]]:
    """A product's factors with their exponents, or a sum's addends with their coefficients."""
    if isinstance(term, Product):
        return term.written if as_written else list(term.exponents.items())
    return list(term.coefficients.items()) if isinstance(term, LinearTerm) else ()


def _outline(term: Term, as_written: bool) -> Hashable:
    """The kind, ring, weights and constant of a sum or a product; None for any other term.

    The operands are left out, so `2*a + 3*b` and `2*c + 3*d` have the same outline.
    """
    if not isinstance(term, LinearTerm | Product):
        return None
    weights = tuple(weight for _, weight in _weighted_parts(term, as_written))
    return type(term), term.ring, weights, term.constant if isinstance(term, LinearTerm) else 0


def _is_instance(element: Term, identity: _Identity) -> bool:
    """Whether the element is the identity's expression, with any terms for its unknowns."""
    images: dict[Term, Term] = {}
    pending, as_written = [(identity.element, element)], identity.as_written
    while pending:
        old, new = pending.pop()
        if old in images:
            if images[old] is not new:
                return False
            continue
        images[old] = new
        if old in identity.expanded:
            if _outline(old, as_written) != _outline(new, as_written):
                return False
            parts = _weighted_parts(old, as_written), _weighted_parts(new, as_written)
            pending += [(one, other) for (one, _), (other, _) in zip(*parts, strict=True)]
    return True


def _cancels(
    element: Term, field: Field, sampler: TermSampler, as_written: bool, used: set[Term]
) -> bool:
    """Whether the element multiplies out to 0. Adds to `used` each term that it has expanded."""
    claims: list[Polynomial] = [{frozenset([(element, 1)]): 1}]  # each must be shown to be 0
    seen: set[frozenset[tuple[Monomial, int]]] = set()
    work = 0
    while claims:
        polynomial = _without_common_factors(claims.pop(), sampler)
        key = frozenset(polynomial.items())
        if not polynomial or key in seen:
            continue
        seen.add(key)
        terms = {term for monomial in polynomial for term, _ in monomial}
        work += len(polynomial)
        if not terms or work > _MOST_WORK:
            return False

        latest = max(terms, key=lambda term: term.number)
        powers = _by_powers(polynomial, latest)
        if all(_seems_zero(part, field, sampler) for part in powers.values()):
            # What this term is does not matter, so each of its coefficients is a smaller claim.
            claims += _independent_claims(powers.values(), field, sampler)
            continue

        definition = _definition(latest, field, as_written)
        if not definition or max(powers) > _HIGHEST_POWER:
            return False
        used.add(latest)
        expanded = powers.pop(0, {})
        for exponent, part in powers.items():
            for _ in range(exponent):
                size = len(part) + sum(map(len, part))
                work += size * len(definition)
                if work > _MOST_WORK:
                    return False
                part = _product(part, definition, field)
            _add_to(expanded, part, field)
        claims.append(expanded)
    return True


def _independent_claims(
    claims: Iterable[Polynomial], field: Field, sampler: TermSampler
) -> list[Polynomial]:
    """Fewer polynomials to prove 0, from which it follows that all the claims are 0.

    The shortest claim must come first. The claims that are multiples of it are dropped.
    """
    shortest, *others = (_monic(claim, field) for claim in claims)
    shortest = _without_common_factors(shortest, sampler)
    return [*(other for other in others if not _is_multiple(other, shortest, field)), shortest]


def _without_common_factors(polynomial: Polynomial, sampler: TermSampler) -> Polynomial:
    """The polynomial divided by the terms that all its monomials have, unless they may be 0."""
    if len(polynomial) < 2:
        return polynomial
    exponents = [Counter(dict(monomial)) for monomial in polynomial]
    common = reduce(and_, exponents)
    if not common or not all(any(sampler.of(term)) for term in common):
        return polynomial
    quotients = (frozenset((each - common).items()) for each in exponents)
    return dict(zip(quotients, polynomial.values(), strict=True))


def _monic(polynomial: Polynomial, field: Field) -> Polynomial:
    """The polynomial divided by its leading coefficient."""
    factor = field.power(polynomial[_leading(polynomial)], -1)
    return {key: field.multiply(each, factor) for key, each in polynomial.items()}


def _leading(polynomial: Polynomial) -> Monomial:
    """The highest monomial in the lexicographic order, with later terms first."""

    def rank(monomial: Monomial) -> list[tuple[int, int]]:
        return sorted(((term.number, exponent) for term, exponent in monomial), reverse=True)

    return max(polynomial, key=rank)


def _is_multiple(polynomial: Polynomial, monic: Polynomial, field: Field) -> bool:
    """Whether long division by the monic polynomial leaves nothing, within a few steps."""
    rest, divisor = dict(polynomial), Counter(dict(_leading(monic)))
    for _ in range(len(polynomial)):
        top = _leading(rest)
        if not divisor <= Counter(dict(top)):
            return False
        quotient = frozenset((Counter(dict(top)) - divisor).items())
        _add_to(rest, _product({quotient: field.subtract(0, rest[top])}, monic, field), field)
        if not rest:
            return True
    return False


def _add_to(total: Polynomial, addend: Polynomial, field: Field) -> None:
    for monomial, coefficient in addend.items():
        if result := field.add(total.pop(monomial, 0), coefficient):
            total[monomial] = result


def _by_powers(polynomial: Polynomial, term: Term) -> dict[int, Polynomial]:
    """The coefficient of each power of the term, the shortest first."""
    powers: dict[int, Polynomial] = {}
    for monomial, coefficient in polynomial.items():
        exponent = dict(monomial).get(term, 0)
        powers.setdefault(exponent, {})[monomial - {(term, exponent)}] = coefficient
    return dict(sorted(powers.items(), key=lambda pair: len(pair[1])))


def _seems_zero(polynomial: Polynomial, field: Field, sampler: TermSampler) -> bool:
    """Whether the polynomial is 0 on every sample."""
    for index in range(SAMPLES):
        total = 0
        for monomial, coefficient in polynomial.items():
            value = field.element(coefficient)
            for term, exponent in monomial:
                sample = field.element(sampler.of(term)[index])
                value = field.multiply(value, field.power(sample, exponent))
            total = field.add(total, value)
        if total:
            return False
    return True


def _definition(term: Term, field: Field, as_written: bool) -> Polynomial:
    """A term as a polynomial in its parts, or an empty one if it is no sum or product there."""
    rings = (field, INTEGERS) if isinstance(field, PrimeField) else (field,)
    if isinstance(term, Product) and term.ring in rings:
        exponents = Counter[Term]()
        for factor, exponent in _weighted_parts(term, as_written):
            exponents[factor] += exponent
        return {frozenset(exponents.items()): 1}
    if isinstance(term, LinearTerm) and term.ring in rings:
        addends: Polynomial = {frozenset([(part, 1)]): c for part, c in term.coefficients.items()}
        if term.constant:
            addends[Monomial()] = term.constant
        return addends
    return {}


def _product(a: Polynomial, b: Polynomial, field: Field) -> Polynomial:
    product = Polynomial()
    for one, x in a.items():
        for other, y in b.items():
            key = frozenset((Counter(dict(one)) + Counter(dict(other))).items())
            product[key] = field.add(product.get(key, 0), field.multiply(x, y))
    return product
