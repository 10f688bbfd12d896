"""What terms come to on a few sample inputs. That suggests equalities, and proves none."""

from collections.abc import Sequence
from math import prod
from operator import add, xor
from random import Random

from ...fields import BinaryField, PrimeField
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
_FAR = 1 << 16

Samples = tuple[int, ...]


class TermSampler:
    def __init__(self) -> None:
        self._random = Random(0)
        self._known: dict[Term, Samples] = {}
        self._models: dict[Value, Value] = {}

    def follow(self, symbol: Value, model: Value) -> None:
        """Gives a symbol the values of an earlier term."""
        self._models[symbol] = model

    def assign(self, symbol: Term, values: Sequence[int]) -> None:
        """Any other symbol gets random values."""
        self._known[symbol] = tuple(values)

    def of(self, value: Value) -> Samples:
        if not isinstance(value, Term):
            return (value,) * SAMPLES
        if (samples := self._known.get(value)) is None:
            samples = self._known[value] = tuple(self._evaluated(value))
        return samples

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
                return [a >> min(n, _FAR) & 1 if n >= 0 else 0 for a, n in rows]
            case _:
                return [self._random.randint(*term.bounds or (0, _FAR)) for _ in range(SAMPLES)]

    def _sum(self, term: LinearTerm) -> list[int]:
        ring, totals = term.ring, [term.constant] * SAMPLES
        for part, c in term.coefficients.items():
            values = self.of(part)
            if isinstance(ring, BinaryField):
                values = [ring.element(x) if c == 1 else ring.multiply(abs(x), c) for x in values]
                totals = list(map(xor, totals, values))
            else:
                totals = list(map(add, totals, values if c == 1 else map(c.__mul__, values)))
        return list(map(ring.modulus.__rmod__, totals)) if type(ring) is PrimeField else totals

    def _product(self, term: Product) -> list[int]:
        ring = term.ring
        if not ring:
            powers = [[x ** min(n, 64) for x in self.of(part)] for part, n in term.written]
            return [prod(row) for row in zip(*powers, strict=True)]
        products: Sequence[int] = ()
        for part, n in term.written:
            values = self.of(part)
            values = values if is_below(part, ring.size) else list(map(ring.element, values))
            powers = values if n == 1 else [ring.power(x, n) for x in values]
            products = list(map(ring.multiply, products, powers)) if products else powers
        return list(products)
