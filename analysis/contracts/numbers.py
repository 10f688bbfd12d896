"""The domain in which contracts are tested: numbers of a finite field.

`lift(x)` of an x that is on the twist has a y in the field's quadratic extension, so the domain
includes that extension.
"""

from collections.abc import Sequence
from functools import cached_property
from random import Random
from typing import Any, NamedTuple

from ...fields import Field, roots, square_root
from .domains import Meaningless


class Quadratic(NamedTuple):
    """An element u + v*w of the quadratic extension, where w^2 + w + delta = 0 and v is not 0."""

    u: int
    v: int


Number = int | Quadratic


class Numbers:
    """The arithmetic of a field and of its quadratic extension. A free element is a random one."""

    def __init__(self, field: Field, random: Random, edges: float = 0) -> None:
        """`edges` is the probability that `free` gives 0, 1, -1 or an earlier result."""
        self.field = field
        self.random = random
        self.edges = edges
        self._special = [0, 1, field.size - 1]

    def element(self, integer: int) -> int:
        return self.field.element(integer)

    def constant(self, value: Any) -> int:
        field = self.field
        if value.denominator == 1:
            is_element = 0 <= value < field.size
            return value.numerator if is_element else field.element(value.numerator)
        return field.multiply(value.numerator, field.power(value.denominator, -1))

    def is_zero(self, a: Number) -> bool:
        return a == 0

    def add(self, a: Number, b: Number) -> Number:
        if type(a) is int and type(b) is int:
            return self.field.add(a, b)
        return _number(*map(self.field.add, _parts(a), _parts(b)))

    def subtract(self, a: Number, b: Number) -> Number:
        if type(a) is int and type(b) is int:
            return self.field.subtract(a, b)
        return _number(*map(self.field.subtract, _parts(a), _parts(b)))

    def multiply(self, a: Number, b: Number) -> Number:
        add, subtract, times = self.field.add, self.field.subtract, self.field.multiply
        if type(a) is int and type(b) is int:
            return times(a, b)
        (s, t), (u, v) = _parts(a), _parts(b)
        high, middle = times(t, v), add(times(s, v), times(t, u))
        return _number(subtract(times(s, u), times(high, self._delta)), subtract(middle, high))

    def power(self, a: Number, exponent: int) -> Number:
        if isinstance(a, int):
            return self.field.power(a, exponent)
        if exponent < 0:  # the inverse is the conjugate divided by the norm
            conjugate = self.subtract(self.field.subtract(a.u, a.v), Quadratic(0, a.v))
            a = self.multiply(conjugate, self.power(self.multiply(a, conjugate), -1))
        result: Number = 1
        for bit in bin(abs(exponent))[2:]:
            result = self.multiply(result, result)
            if bit == "1":
                result = self.multiply(result, a)
        return result

    def square_root(self, a: int, name: str = "") -> int:
        root = square_root(self.field, a)
        if root is None:
            raise Meaningless
        return root

    def free(self, name: str) -> int:
        if self.random.random() < self.edges:
            return self.random.choice(self._special)
        self._special.append(self.random.randrange(self.field.size))
        return self._special[-1]

    def root(self, coefficients: Sequence[Any], name: str, extend: bool = False) -> Number:
        if any(isinstance(coefficient, Quadratic) for coefficient in coefficients):
            raise Meaningless
        if found := roots(self.field, coefficients):
            return self.random.choice(found)
        if not extend or len(coefficients) != 3:
            raise Meaningless
        inverse = self.field.power(coefficients[2], -1)
        c, b, _ = (self.field.multiply(each, inverse) for each in coefficients)
        return self._root_in_extension(b, c)

    def _root_in_extension(self, b: int, c: int) -> Quadratic:
        """A root of x^2 + b*x + c, which has none in the field itself."""
        field, delta = self.field, self._delta
        # The root u + v*w has the trace 2u - v = -b and the norm u^2 - uv + delta*v^2 = c.
        if field.characteristic == 2:
            constant_term = field.multiply(delta, field.power(b, 2)) ^ c
            u = roots(field, [constant_term, b, 1])[0]
            return Quadratic(u, b)
        times, minus, four = field.multiply, field.subtract, field.element(4)
        discriminant = minus(times(b, b), times(four, c))
        discriminant_of_w = minus(1, times(four, delta))
        v = self.square_root(times(discriminant, field.power(discriminant_of_w, -1)))
        return Quadratic(times(minus(v, b), field.power(2, -1)), v)

    @cached_property
    def _delta(self) -> int:
        """An element for which w^2 + w + delta is irreducible."""
        random = Random(0)
        while True:
            delta = random.randrange(self.field.size)
            if not roots(self.field, [delta, 1, 1]):
                return delta


def _parts(a: Number) -> tuple[int, int]:
    return (a, 0) if isinstance(a, int) else a


def _number(u: int, v: int) -> Number:
    return Quadratic(u, v) if v else u
