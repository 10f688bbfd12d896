"""Shows that an element is 0 by multiplying out, the latest term first, until all cancels."""

from collections import Counter

from ...fields import Field, PrimeField
from .terms import Linear, Product, Term, Value

_MOST_WORK = 50_000
_HIGHEST_POWER = 16

Monomial = frozenset[tuple[Term, int]]
Polynomial = dict[Monomial, int]


def vanishes(element: Value, field: Field) -> bool:
    if not isinstance(element, Term):
        return element == 0
    polynomial, work = {frozenset([(element, 1)]): 1}, 0
    while polynomial:
        terms = {term for monomial in polynomial for term, _ in monomial}
        if not (compound := [term for term in terms if _definition(term, field)]):
            return False
        latest = max(compound, key=lambda term: term.number)
        definition, substituted = _definition(latest, field), Polynomial()
        for monomial, coefficient in polynomial.items():
            exponent = dict(monomial).get(latest, 0)
            part = {monomial - {(latest, exponent)}: coefficient}
            if exponent > _HIGHEST_POWER:
                return False
            for _ in range(exponent):
                if (work := work + len(part) * len(definition) * len(monomial)) > _MOST_WORK:
                    return False
                part = _product(part, definition, field)
            for key, addend in part.items():
                substituted[key] = field.add(substituted.get(key, 0), addend)
        polynomial = {key: coefficient for key, coefficient in substituted.items() if coefficient}
        if (work := work + len(polynomial)) > _MOST_WORK:
            return False
    return True


def _definition(term: Term, field: Field) -> Polynomial:
    """Empty for a term that is no sum or product in the field."""
    rings = (field, None) if isinstance(field, PrimeField) else (field,)
    if isinstance(term, Product) and term.ring in rings:
        return {frozenset(term.exponents.items()): 1}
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
