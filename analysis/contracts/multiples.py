"""The group law on numbers, fast enough to judge a thousand scalar multiplications."""

from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import chain
from random import Random
from typing import Any

from ...diagnostics import limits
from ...language.geometry import Geometry
from ...language.group import Element, Group
from ...language.translator import Translator
from .domains import Meaningless
from .evaluator import Evaluator
from .field_evaluator import Instance
from .kummer import Coordinates, KummerGroup
from .numbers import Numbers, Quadratic

_WINDOW = 5
_CACHED_TABLES = 8
_CACHED_STEPS = 1 << 12
"""How many results of a law are cached, where the shape has no addition.

Ladders for neighbouring scalars share all but their last steps.
"""


class Multiples:
    """Multiples of points of one curve, by the laws that its shape declares."""

    def __init__(self, geometry: Geometry) -> None:
        self.geometry = geometry
        self.numbers = Numbers(geometry.field, Random(0))
        self.law = self._law if geometry.adds else lru_cache(_CACHED_STEPS)(self._law)
        self._in_field = Translator(geometry.field)
        self._on_twist = Translator(self.numbers)
        self._table = lru_cache(_CACHED_TABLES)(lambda point: _WindowTable(self._group, point))
        self._logarithms: dict[Element, int] = {}
        """The discrete logarithms of the points that `of_generator` has made."""

    def of_generator(self, times: int) -> Coordinates | None:
        """A multiple of the generator, or None at infinity.

        Its logarithm is remembered, so that its own multiples come from the generator's table too.
        """
        generator = self.geometry.generator
        assert generator
        if self.geometry.is_kummer:
            group = KummerGroup(self.law, self._neutral or (), {})
            return group.coordinates(group.multiply(times, group.generator(generator)))
        point = self.multiply(times, generator)
        if point and self.geometry.order:
            self._logarithms |= {point: times, self.law("negate", point): -times}
        return point

    def multiply(self, times: int, point: Element) -> Element:
        if point is None:
            return self._neutral
        if point in self._logarithms and (order := self.geometry.order):
            times = _centred(times * self._logarithms[point], order)
            point = self.geometry.generator
        return self._table(point).multiple(times)

    @cached_property
    def _neutral(self) -> Element:
        neutral = self.geometry.neutral
        return neutral and tuple(map(int, self._in_field.constant(neutral)))

    @cached_property
    def _group(self) -> Group:
        return Group(self.law, self._neutral)

    def _law(self, name: str, *points: Coordinates) -> Coordinates:
        is_on_twist = Quadratic in map(type, chain(*points))
        translator = self._on_twist if is_on_twist else self._in_field
        translator.restart()
        poles = translator.poles
        (result,) = translator.call(self.geometry.laws[name], points)
        if translator.poles > poles:
            raise Meaningless
        return result if is_on_twist else tuple(map(int, result))


class _WindowTable:
    """Multiples of one point, from signed windows whose entries are made when they are needed."""

    def __init__(self, group: Group, point: Element) -> None:
        self._group = group
        self._rows: list[dict[int, Element]] = [{1: point}]

    def multiple(self, times: int) -> Element:
        total = self._group.neutral
        row = 0
        while times:
            digit = _centred(times, 1 << _WINDOW)
            if digit:
                total = self._group.add(total, self._entry(row, digit))
            times = (times - digit) >> _WINDOW
            row += 1
        return total

    def _entry(self, row: int, digit: int) -> Element:
        """The point times `digit` times 2^(`row` * `_WINDOW`)."""
        group = self._group
        while len(self._rows) <= row:
            self._rows.append({1: self._entry(len(self._rows) - 1, 1 << _WINDOW)})
        entries = self._rows[row]
        if digit not in entries:
            if digit < 0:
                entries[digit] = group.multiply(-1, self._entry(row, -digit))
            else:
                # Split off the lowest set bit, or halve a power of two.
                part = digit // 2 if digit.bit_count() == 1 else digit & (digit - 1)
                entries[digit] = group.add(self._entry(row, part), self._entry(row, digit - part))
        return entries[digit]


def _centred(value: int, modulus: int) -> int:
    """The residue of a value that is nearest to zero."""
    half = modulus // 2
    return (value + half) % modulus - half


class QuickEvaluator(Evaluator):
    """Evaluates contracts on a curve whose parameters are numbers."""

    def __init__(self, multiples: Multiples, instance: Instance) -> None:
        super().__init__(multiples.geometry, multiples.numbers, instance, limits.OPERATIONS)
        self._multiples = multiples

    @cached_property
    def _multiply(self) -> Callable[[int, Any], Any]:
        return self._multiples.multiply if self.geometry.adds else self._group.multiply

    def _law(self, name: str, *points: Coordinates) -> Coordinates:
        return self._multiples.law(name, *points)
