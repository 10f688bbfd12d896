"""Gives terms their values in a domain, and solves one equation for one unknown."""

from itertools import zip_longest
from typing import Any

from .domains import Domain, Meaningless, Unsupported
from .terms import UNSOLVABLE, ContractTerm

Polynomial = list[Any]
Quotient = tuple[Polynomial, Polynomial]


class Valuation:
    """The values of terms in a domain. An unknown that is read before it is solved is free."""

    def __init__(self, domain: Domain) -> None:
        self.values: dict[ContractTerm, Any] = {}
        self._domain = domain
        self._zero, self._one = domain.constant(0), domain.constant(1)

    def __call__(self, term: Any) -> Any:
        """Also of a tuple of terms; anything else is its own value."""
        if not isinstance(term, ContractTerm):
            return tuple(map(self, term)) if type(term) is tuple else term
        if term not in self.values:
            operands = self(term.operands)
            if term.operation == "power" and operands[1] < 0 and self._domain.is_zero(operands[0]):
                raise Meaningless
            method = "free" if term.operation == "unknown" else term.operation
            self.values[term] = getattr(self._domain, method)(*operands)
        return self.values[term]

    def solve(self, zero: ContractTerm, unknown: ContractTerm, extend: bool = False) -> None:
        """Give the unknown a value that makes the term zero."""
        domain, name = self._domain, unknown.operands[0]
        seen = {unknown: ([self._zero, self._one], [self._one])}
        coefficients = list(self._quotient(zero, unknown, seen)[0])
        while coefficients and domain.is_zero(coefficients[-1]):
            coefficients.pop()
        if len(coefficients) == 1:
            raise Meaningless
        if coefficients:
            self.values[unknown] = domain.root(coefficients, name, extend)

    def _quotient(
        self, term: ContractTerm, unknown: ContractTerm, seen: dict[ContractTerm, Quotient]
    ) -> Quotient:
        """The term as a rational function of the unknown."""
        if unknown not in term.degrees:
            return [self(term)], [self._one]
        if term not in seen:
            if max(term.degrees[unknown]) >= UNSOLVABLE:
                raise Unsupported("an equation's degree is too high to solve it")
            parts = [
                self._quotient(operand, unknown, seen)
                if isinstance(operand, ContractTerm)
                else operand
                for operand in term.operands
            ]
            seen[term] = self._combined(term.operation, *parts)
        return seen[term]

    def _combined(self, operation: str, a: Quotient, b: Any) -> Quotient:
        times = self._product
        if operation == "multiply":
            return times(a[0], b[0]), times(a[1], b[1])
        if operation == "power":
            result = [self._one], [self._one]
            for _ in range(abs(b)):
                result = self._combined("multiply", result, a)
            return result if b >= 0 else (result[1], result[0])
        if a[1] != b[1]:
            a, b = (times(a[0], b[1]), times(a[1], b[1])), (times(b[0], a[1]), None)
        combine = getattr(self._domain, operation)
        return [combine(*pair) for pair in zip_longest(a[0], b[0], fillvalue=self._zero)], a[1]

    def _product(self, f: Polynomial, g: Polynomial) -> Polynomial:
        domain, product = self._domain, [self._zero] * (len(f) + len(g) - 1)
        for i, a in enumerate(f):
            for j, b in enumerate(g):
                product[i + j] = domain.add(product[i + j], domain.multiply(a, b))
        return product
