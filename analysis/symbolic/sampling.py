"""What terms come to on a few sample inputs. That suggests equalities, and proves none."""

from collections.abc import Sequence
from functools import reduce
from math import prod
from operator import xor
from random import Random

from ...fields import BinaryField
from .terms import Choice, Comparison, Decision, Linear, Product, Slice, Term, Value

SAMPLES = 8
_FAR = 1 << 16

Samples = tuple[int, ...]


class Sampler:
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
        if value not in self._known:
            self._known[value] = tuple(self._evaluated(value))
        return self._known[value]

    def _evaluated(self, term: Term) -> list[int]:
        if term in self._models:
            return list(self.of(self._models[term]))
        if isinstance(term, Product):
            return self._product(term)
        rows = list(zip(*[self.of(part) for part in term.parts], strict=True))
        match term:
            case Linear():
                return [_sum(term, row) for row in rows]
            case Choice() | Decision():
                return [if_set if test else if_clear for test, if_set, if_clear in rows]
            case Comparison():
                return [int(a == b if term.is_equality else a > b) for a, b in rows]
            case Slice():
                return [(a >> min(max(n, 0), _FAR)) % (1 << term.width) for a, n in rows]
            case _:
                return [self._random.randint(*term.bounds or (0, _FAR)) for _ in range(SAMPLES)]

    def _product(self, term: Product) -> list[int]:
        ring = term.ring
        if not ring:
            powers = [[x ** min(n, 64) for x in self.of(part)] for part, n in term.written]
            return [prod(row) for row in zip(*powers, strict=True)]
        powers = [
            self.of(part) if n == 1 else [ring.power(ring.element(x), n) for x in self.of(part)]
            for part, n in term.written
        ]
        return [reduce(ring.multiply, row) for row in zip(*powers, strict=True)]


def _sum(term: Linear, values: Sequence[int]) -> int:
    ring, pairs = term.ring, zip(values, term.coefficients.values(), strict=True)
    if isinstance(ring, BinaryField):
        addends = [ring.element(x) if c == 1 else ring.multiply(abs(x), c) for x, c in pairs]
        return reduce(xor, addends, term.constant)
    total = sum([x * c for x, c in pairs], term.constant)
    return total % ring.modulus if ring else total
