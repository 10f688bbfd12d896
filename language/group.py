"""A curve's group, from the affine laws that its shape declares."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Element = tuple[Any, ...] | None
"""None is the point at infinity."""


@dataclass(frozen=True)
class Group:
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
        if times == 0 or point is None:
            return self.neutral
        result = point = self.law("negate", point) if times < 0 else point
        for bit in bin(abs(times))[3:]:
            result = self.add(result, result)
            if bit == "1":
                result = self.add(result, point)
        return result
