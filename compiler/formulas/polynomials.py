"""Polynomials in the values of a gate graph, with the fingerprints of constants as coefficients.

They serve the search alone. `identity.py` has its own, so that a fault here cannot fool the check.
"""

from collections import Counter

from .fingerprints import Constants

Monomial = tuple[int, ...]
"""Keys in ascending order, each as often as its exponent says."""
Polynomial = dict[Monomial, int]
"""The coefficient of each monomial, which is not 0."""


class PolynomialRing:
    def __init__(self, constants: Constants) -> None:
        self._constants = constants

    def sum(self, a: Polynomial, b: Polynomial) -> Polynomial:
        total = dict(a)
        for monomial, coefficient in b.items():
            self._accumulate(total, monomial, coefficient)
        return total

    def product(self, a: Polynomial, b: Polynomial) -> Polynomial:
        multiply = self._constants.multiply
        total: Polynomial = {}
        for first, c in a.items():
            for second, d in b.items():
                self._accumulate(total, tuple(sorted(first + second)), multiply(c, d))
        return total

    def substituted(self, polynomial: Polynomial, key: int, definition: Polynomial) -> Polynomial:
        """The polynomial with one key replaced by its definition, multiplied out."""
        total: Polynomial = {}
        for monomial, coefficient in polynomial.items():
            part = {tuple([other for other in monomial if other != key]): coefficient}
            for _ in range(monomial.count(key)):
                part = self.product(part, definition)
            for term in part.items():
                self._accumulate(total, *term)
        return total

    def _accumulate(self, total: Polynomial, monomial: Monomial, coefficient: int) -> None:
        if monomial in total:
            coefficient = self._constants.add(total.pop(monomial), coefficient)
        if coefficient:
            total[monomial] = coefficient


def common_factor(monomials: list[Monomial]) -> Monomial:
    """The greatest monomial that divides them all."""
    shared = list(monomials[0])
    for monomial in monomials[1:]:
        if not shared:
            break
        shared = list((Counter(shared) & Counter(monomial)).elements())
    return tuple(shared)


def quotient(monomial: Monomial, divisor: Monomial) -> Monomial:
    keys = list(monomial)
    for key in divisor:
        keys.remove(key)
    return tuple(keys)
