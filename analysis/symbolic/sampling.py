"""Random simulation: the values of terms on a few sample inputs.

Terms with equal samples are worth an attempt at a proof, and terms with different samples are not.
Samples only steer the search, and never prove anything.
"""

from collections.abc import Sequence
from math import prod
from operator import add, xor
from random import Random

from ...fields import BinaryField, PrimeField
from ...graphs import post_order
from .terms import (
    Bit,
    Choice,
    ComparisonTerm,
    Condition,
    Decision,
    LinearTerm,
    Product,
    Term,
    Value,
    is_below,
)

SAMPLES = 8
_LARGE = 1 << 16
"""The limit on a bit's position, and on the samples of a term without bounds."""

Samples = tuple[int, ...]


class TermSampler:
    """Evaluates terms on `SAMPLES` seeded inputs, and remembers the results."""

    def __init__(self) -> None:
        self._random = Random(0)
        self._known: dict[Term, Samples] = {}
        self._models: dict[Value, Value] = {}

    def follow(self, symbol: Value, model: Value) -> None:
        """Makes a symbol take the same sample values as the earlier term `model`."""
        self._models[symbol] = model

    def assign(self, symbol: Term, values: Sequence[int]) -> None:
        """Gives a symbol these values. A symbol that is given none gets random ones."""
        self._known[symbol] = tuple(values)

    def of(self, value: Value) -> Samples:
        if not isinstance(value, Term):
            return (value,) * SAMPLES
        if value not in self._known:
            for term in post_order(value, self._unsampled_parts):
                self._known[term] = tuple(self._evaluated(term))
        return self._known[value]

    def _unsampled_parts(self, term: Term) -> list[Term]:
        parts = [self._models[term]] if term in self._models else term.parts
        return [part for part in parts if isinstance(part, Term) and part not in self._known]

    def agree(self, a: Value, b: Value, path: Condition) -> bool:
        """Whether the values are equal on the samples that take the path; on all, if none does."""
        rows = list(zip(self.of(a), self.of(b), self.of(path), strict=True))
        on_path = [row for row in rows if row[2]]
        return all(one == other for one, other, _ in on_path or rows)

    def _evaluated(self, term: Term) -> list[int]:
        if term in self._models:
            return list(self.of(self._models[term]))
        if isinstance(term, Product):
            return self._product(term)
        if isinstance(term, LinearTerm):
            return self._sum(term)
        rows = zip(*[self.of(part) for part in term.parts], strict=True)
        match term:
            case Choice() | Decision():
                return [if_set if test else if_clear for test, if_set, if_clear in rows]
            case ComparisonTerm():
                return [int(a == b if term.is_equality else a > b) for a, b in rows]
            case Bit():
                return [a >> min(n, _LARGE) & 1 if n >= 0 else 0 for a, n in rows]
            case _:
                return [self._random.randint(*term.bounds or (0, _LARGE)) for _ in range(SAMPLES)]

    def _sum(self, term: LinearTerm) -> list[int]:
        ring = term.ring
        totals = [term.constant] * SAMPLES
        for part, coefficient in term.coefficients.items():
            values = self.of(part)
            if isinstance(ring, BinaryField):
                if coefficient == 1:
                    values = [ring.element(x) for x in values]
                else:
                    values = [ring.multiply(abs(x), coefficient) for x in values]
                totals = list(map(xor, totals, values))
            else:
                if coefficient != 1:
                    values = [coefficient * x for x in values]
                totals = list(map(add, totals, values))
        if type(ring) is PrimeField:
            return [total % ring.modulus for total in totals]
        return totals

    def _product(self, term: Product) -> list[int]:
        ring = term.ring
        if not ring:
            powers = [[x ** min(n, 64) for x in self.of(part)] for part, n in term.written]
            return [prod(row) for row in zip(*powers, strict=True)]
        products: Sequence[int] = ()
        for part, exponent in term.written:
            values = self.of(part)
            if not is_below(part, ring.size):
                values = list(map(ring.element, values))
            if exponent != 1:
                values = [ring.power(x, exponent) for x in values]
            products = list(map(ring.multiply, products, values)) if products else values
        return list(products)
