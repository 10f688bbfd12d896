"""A curve's group, by interpreting the affine laws that its shape declares."""

from dataclasses import dataclass

from ..fields import Field
from .interpreter import Interpreter
from .tree import Routine

Element = tuple[int, ...] | None
"""None is the point at infinity."""


@dataclass(frozen=True)
class Group:
    field: Field
    negation: Routine
    doubling: Routine
    addition: Routine
    neutral: Element

    def add(self, first: Element, second: Element) -> Element:
        if first is None or second is None:
            return first or second
        if first == self._law(self.negation, second):
            return self.neutral
        if first == second:
            return self._law(self.doubling, first)
        return self._law(self.addition, first, second)

    def multiply(self, times: int, point: Element) -> Element:
        result = self.neutral
        for bit in bin(times)[2:]:
            result = self.add(result, result)
            if bit == "1":
                result = self.add(result, point)
        return result

    def _law(self, law: Routine, *points: tuple[int, ...]) -> tuple[int, ...]:
        return Interpreter(self.field).call(law, points)[0]
