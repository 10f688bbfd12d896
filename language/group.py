"""A curve's group, from the affine laws that its shape declares."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Element = tuple[Any, ...] | None
"""A point's coordinates, or None for the point at infinity."""


@dataclass(frozen=True)
class Group:
    """Complete addition and scalar multiplication, from laws that have exceptional cases."""

    law: Callable[..., Element]
    """Applies the law of a given name to points."""
    neutral: Element
    same: Callable[[Any, Any], bool] = operator.eq

    def add(self, first: Element, second: Element) -> Element:
        if first is None or second is None:
            return first or second
        if self.same(first, self.law("negate", second)):
            return self.neutral
        if self.same(first, second):
            return self.law("double", first)
        return self.law("add", first, second)

    def multiply(self, times: int, point: Element) -> Element:
        """A multiple of a point, by double-and-add from the top bit."""
        if times == 0 or point is None:
            return self.neutral
        if times < 0:
            point = self.law("negate", point)
        result = point
        for bit in f"{abs(times):b}"[1:]:
            result = self.add(result, result)
            if bit == "1":
                result = self.add(result, point)
        return result
