"""The group behind a Kummer surface, where P + Q can be computed only if P - Q is known.

So a group element is kept as a formal sum, such as 2*P + Q, of input points that are called
*generators*. Its coordinates are computed only when they are asked for.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

from .domains import Unsupported

Coordinates = tuple[Any, ...]
Sum = frozenset[tuple[int, int]]
"""A formal sum, as pairs of a generator's number and its coefficient."""


@dataclass(frozen=True)
class KummerGroup:
    """Formal sums of points, with the coordinates of those that are `known`."""

    law: Callable[..., Any]
    neutral: Coordinates
    known: dict[Sum, Coordinates]

    def generator(self, coordinates: Coordinates) -> Sum:
        """Makes a new generator that has these coordinates."""
        element = frozenset({(len(self.known), 1)})
        self.known[element] = coordinates
        return element

    def add(self, first: Sum, second: Sum) -> Sum:
        total = Counter(dict(first))
        total.update(dict(second))
        return frozenset((generator, times) for generator, times in total.items() if times)

    def multiply(self, times: int, element: Sum) -> Sum:
        return frozenset((generator, own * times) for generator, own in element if times)

    def coordinates(self, element: Sum) -> Coordinates:
        """A sum's coordinates, as a multiple of a known sum or by a differential addition."""
        if not element:
            return self.neutral
        # A point and its negative are the same point of the surface.
        known = self.known | {self.multiply(-1, each): at for each, at in self.known.items()}
        if element in known:
            return known[element]
        generator, coefficient = min(element)
        for base, at in known.items():
            base_coefficient = dict(base).get(generator)
            if base_coefficient is None:
                continue
            times = coefficient // base_coefficient
            if times > 0 and self.multiply(times, base) == element:
                return self._ladder(times, at)
        for first, second in product(known, repeat=2):
            difference = self.add(first, self.multiply(-1, second))
            if self.add(first, second) == element and difference in known:
                return self.law("differential_add", known[first], known[second], known[difference])
        raise Unsupported("on a Kummer surface, a sum needs the difference of its two points")

    def _ladder(self, times: int, point: Coordinates) -> Coordinates:
        """A positive multiple of a point, by the Montgomery ladder."""
        low, high = point, self.law("double", point)
        if times == 2:
            return high
        for bit in f"{times:b}"[1:]:
            middle = self.law("differential_add", low, high, point)
            if bit == "1":
                low, high = middle, self.law("double", high)
            else:
                low, high = self.law("double", low), middle
        return low
