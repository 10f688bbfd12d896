"""Gives terms their values in a domain, and solves one equation for one unknown."""

from collections.abc import Container
from itertools import zip_longest
from typing import Any, NamedTuple

from ...graphs import post_order
from .domains import Domain, Meaningless, Unsupported
from .terms import UNSOLVABLE, ContractTerm

Polynomial = list[Any]
"""Coefficients, with the constant term first."""


class Quotient(NamedTuple):
    """A rational function of one unknown."""

    numerator: Polynomial
    denominator: Polynomial


class Valuation:
    """The values of terms in a domain. An unknown that is read before it is solved is free."""

    def __init__(self, domain: Domain) -> None:
        self.values: dict[ContractTerm, Any] = {}
        self._domain = domain
        self._zero, self._one = domain.constant(0), domain.constant(1)

    def __call__(self, term: Any) -> Any:
        """The value of a term, or of a tuple of terms. Anything else is its own value."""
        if not isinstance(term, ContractTerm):
            return tuple(map(self, term)) if type(term) is tuple else term
        if term not in self.values:
            for part in post_order(term, lambda each: _operands_not_in(self.values, each)):
                self.values[part] = self._computed(part)
        return self.values[term]

    def _computed(self, term: ContractTerm) -> Any:
        """The value of a term whose operands have values."""
        operands = self(term.operands)
        if term.operation == "power" and operands[1] < 0 and self._domain.is_zero(operands[0]):
            raise Meaningless
        method = "free" if term.operation == "unknown" else term.operation
        return getattr(self._domain, method)(*operands)

    def solve(self, zero: ContractTerm, unknown: ContractTerm, extend: bool = False) -> None:
        """Gives the unknown a value that makes the term zero, or raises `Meaningless`.

        If every value does, the unknown stays free.
        """
        domain, name = self._domain, unknown.operands[0]
        coefficients = list(self._quotient(zero, unknown).numerator)
        while coefficients and domain.is_zero(coefficients[-1]):
            coefficients.pop()
        if len(coefficients) == 1:
            raise Meaningless
        if coefficients:
            self.values[unknown] = domain.root(coefficients, name, extend)

    def _quotient(self, whole: ContractTerm, unknown: ContractTerm) -> Quotient:
        """A term as a rational function of the unknown."""
        quotients = {unknown: Quotient([self._zero, self._one], [self._one])}

        def needed(term: ContractTerm) -> list[ContractTerm]:
            if unknown not in term.degrees:
                return []
            if max(term.degrees[unknown]) >= UNSOLVABLE:
                raise Unsupported("an equation's degree is too high to solve it")
            return _operands_not_in(quotients, term)

        for term in post_order(whole, needed):
            if unknown not in term.degrees:
                quotients[term] = Quotient([self(term)], [self._one])
            elif term is not unknown:
                parts = [quotients[x] if isinstance(x, ContractTerm) else x for x in term.operands]
                quotients[term] = self._combined(term.operation, *parts)
        return quotients[whole]

    def _combined(self, operation: str, a: Quotient, b: Any) -> Quotient:
        """Applies an operation to rational functions. For a power, `b` is the exponent."""
        times = self._product
        if operation == "multiply":
            return Quotient(times(a.numerator, b.numerator), times(a.denominator, b.denominator))
        if operation == "power":
            result = Quotient([self._one], [self._one])
            for _ in range(abs(b)):
                result = self._combined("multiply", result, a)
            return result if b >= 0 else Quotient(result.denominator, result.numerator)
        left, right, denominator = a.numerator, b.numerator, a.denominator
        if a.denominator != b.denominator:
            left = times(a.numerator, b.denominator)
            denominator = times(a.denominator, b.denominator)
            right = times(b.numerator, a.denominator)
        add_or_subtract = getattr(self._domain, operation)
        pairs = zip_longest(left, right, fillvalue=self._zero)
        return Quotient([add_or_subtract(u, v) for u, v in pairs], denominator)

    def _product(self, f: Polynomial, g: Polynomial) -> Polynomial:
        domain, product = self._domain, [self._zero] * (len(f) + len(g) - 1)
        for i, a in enumerate(f):
            for j, b in enumerate(g):
                product[i + j] = domain.add(product[i + j], domain.multiply(a, b))
        return product


def _operands_not_in(done: Container[ContractTerm], term: ContractTerm) -> list[ContractTerm]:
    return [x for x in term.operands if isinstance(x, ContractTerm) and x not in done]
