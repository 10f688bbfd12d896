"""Shows that an element is 0 by multiplying out, the latest term first, until all cancels."""

from collections import Counter

from ...fields import Field, PrimeField
from .sampling import SAMPLES, Sampler
from .terms import Linear, Product, Term, Value

_MOST_WORK = 50_000
_HIGHEST_POWER = 16

Monomial = frozenset[tuple[Term, int]]
Polynomial = dict[Monomial, int]


def vanishes(element: Value, field: Field, sampler: Sampler) -> bool:
    """The samples only say which terms need not be multiplied out."""
    if not isinstance(element, Term):
        return element == 0
    # Products as they were written keep what a rewritten formula shares with its source. In their
    # normal form they forget their grouping, which more often helps where the code is long.
    return any(_cancels(element, field, sampler, as_written) for as_written in (True, False))


def _cancels(element: Term, field: Field, sampler: Sampler, as_written: bool) -> bool:
    polynomial, work, whole = {frozenset([(element, 1)]): 1}, 0, set[Term]()
    while polynomial:
        terms = {term for monomial in polynomial for term, _ in monomial} - whole
        if not terms:
            return False
        latest = max(terms, key=lambda term: term.number)
        definition, powers = _definition(latest, field, as_written), _by_powers(polynomial, latest)
        if not definition or all(_seems_zero(part, field, sampler) for part in powers.values()):
            whole.add(latest)
            continue
        polynomial = powers.pop(0, {})
        for exponent, part in powers.items():
            if exponent > _HIGHEST_POWER:
                return False
            for _ in range(exponent):
                if (work := work + sum(map(len, part), len(part)) * len(definition)) > _MOST_WORK:
                    return False
                part = _product(part, definition, field)
            for key, addend in part.items():
                polynomial[key] = field.add(polynomial.get(key, 0), addend)
        polynomial = {key: coefficient for key, coefficient in polynomial.items() if coefficient}
        if (work := work + len(polynomial)) > _MOST_WORK:
            return False
    return True


def _by_powers(polynomial: Polynomial, term: Term) -> dict[int, Polynomial]:
    """The coefficient of each power of the term."""
    powers: dict[int, Polynomial] = {}
    for monomial, coefficient in polynomial.items():
        exponent = dict(monomial).get(term, 0)
        powers.setdefault(exponent, {})[monomial - {(term, exponent)}] = coefficient
    return dict(sorted(powers.items(), key=lambda pair: len(pair[1])))


def _seems_zero(polynomial: Polynomial, field: Field, sampler: Sampler) -> bool:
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
    """Empty for a term that is no sum or product in the field."""
    rings = (field, None) if isinstance(field, PrimeField) else (field,)
    if isinstance(term, Product) and term.ring in rings:
        exponents = Counter[Term]()
        for factor, exponent in term.written if as_written else term.exponents.items():
            exponents[factor] += exponent
        return {frozenset(exponents.items()): 1}
    if isinstance(term, Linear) and term.ring in rings:
        addends = {frozenset([(part, 1)]): c for part, c in term.coefficients.items()}
        return addends | ({Monomial(): term.constant} if term.constant else {})
    return {}


def _product(a: Polynomial, b: Polynomial, field: Field) -> Polynomial:
    product = Polynomial()
    for one, x in a.items():
        for other, y in b.items():
            key = frozenset((Counter(dict(one)) + Counter(dict(other))).items())
            product[key] = field.add(product.get(key, 0), field.multiply(x, y))
    return product
