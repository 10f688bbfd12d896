"""The evaluator for contracts: the interpreter, with points as elements of the curve's group.

A value of the group's type has one of two forms. A `Stored` is a point as a program holds it, in
some coordinate system. An *element* is what the group law works on: affine coordinates, None for
the point at infinity, or a formal sum on a Kummer surface. A `Stored` may not determine its element
(x alone leaves the sign of y open), so two points are compared through the relations of their
coordinate systems.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from functools import cache, cached_property
from itertools import combinations
from typing import Any

from ...language import tree as t
from ...language.geometry import POINT, STORED
from ...language.group import Group
from ...language.interpreter import Variables
from ...language.tree import Operator
from ...language.types import GROUP, Compound, Point, Type
from .domains import Meaningless, Unsupported
from .field_evaluator import FieldEvaluator, Instance, Stored
from .kummer import Coordinates, KummerGroup
from .terms import Terms
from .valuation import Valuation


class NotAPoint(Exception):
    """Coordinates that stand for no point were used as one."""


class _Knowledge(IntEnum):
    """How much a value tells about its element, from the least to the most."""

    X_ONLY = 0
    SOME_COORDINATES = 1
    ALL_COORDINATES = 2
    RECORDED_ELEMENT = 3
    ELEMENT = 4


class Evaluator(FieldEvaluator):
    """Evaluates a routine and its claims on one instance."""

    def holds(self, claim: t.Expression, variables: Variables) -> bool:
        """Whether a claim is true. A claim about coordinates that are no point is false."""
        try:
            return bool(self.evaluate(claim, variables))
        except NotAPoint:
            return False

    def is_well_formed(self, point: Stored) -> bool:
        """Whether a point's coordinates agree with each other. It need not be on the curve."""
        if not point.type or not self.geometry.system(point.type).relations:
            return True
        try:
            if not self._is_finite(point):
                return True
        except NotAPoint:
            return False
        derived = tuple(self.derived(point).values())
        is_whole = len(derived) == len(self.geometry.coordinates)
        return not is_whole or bool(self._matches(point, derived))

    def derived(self, point: Stored) -> dict[str, Any]:
        """The affine coordinates that follow from a stored point, by name.

        There may be only some.
        """
        if point.type is None:
            return {self.geometry.coordinates[0]: point.members[0]}
        definitions = self.geometry.system(point.type).definitions.items()
        return {name: self.evaluate(each, {STORED: point.members}) for name, each in definitions}

    def coordinates(self, value: Any) -> Coordinates | None:
        """The coordinates of a stored point or an element, or None at infinity."""
        if isinstance(value, Stored) and (self.geometry.is_kummer or self._is_unseen(value)):
            return self._read(value)
        element = self.element(value)
        group = self._group
        return group.coordinates(element) if isinstance(group, KummerGroup) else element

    def _apply(self, node: t.Apply, a: Any = None, b: Any = None, *rest: Any) -> Any:
        if node.type is GROUP:
            return self._in_group(node, a, b, *rest)
        if node.operator is Operator.POINT_SUM:
            return self._finite_or_zeros(self._group.add(a, b))
        if node.operator is Operator.POINT_MULTIPLE:
            return self._finite_or_zeros(self._multiply(a, b))
        if not node.operands or node.operands[0].type is not GROUP:
            return super()._apply(node, a, b, *rest)
        match node.operator:
            case Operator.EQUAL:
                return self._same_element(a, b)
            case Operator.COORDINATE:
                return self._finite_or_zeros(a)[b]
            case Operator.POINT:
                return self._finite_or_zeros(a)
        return super()._apply(node, a, b, *rest)

    @cached_property
    def _multiply(self) -> Callable[[int, Any], Any]:
        return cache(self._group.multiply)

    @cached_property
    def _group(self) -> Any:
        geometry = self.geometry
        neutral = geometry.neutral and self.evaluate(geometry.neutral, {})
        if geometry.adds:
            return Group(self._law, neutral, lambda a, b: self._coincide(zip(a, b, strict=True)))
        if geometry.is_kummer and neutral:
            return KummerGroup(self._law, neutral, self.instance.sums)
        raise Unsupported("its shape has no group law")

    def _law(self, name: str, *points: Coordinates) -> Coordinates:
        """Applies one of the shape's laws. Raises `Meaningless` where the law divides by zero."""
        poles = self.poles
        [result] = self.call(self.geometry.laws[name], points)
        if self.poles > poles:
            raise Meaningless
        return result

    def _in_group(self, node: t.Apply, a: Any, b: Any, *rest: Any) -> Any:
        """Applies an operator whose result is a point."""
        match node.operator:
            case Operator.LIFT:
                return self._stored(node.operands[0].type, a)
            case Operator.MULTIPLY:
                return self._multiply(a, self.element(b))
            case Operator.ADD:
                return self._group.add(self.element(a), self.element(b))
            case Operator.SUBTRACT:
                return self._group.add(self.element(a), self._group.multiply(-1, self.element(b)))
        return super()._apply(node, a, b, *rest)

    def _stored(self, type: Type, value: Any) -> Stored:
        if not isinstance(type, Compound):
            return Stored(None, (value,))
        if not isinstance(type, Point):
            type = self.geometry.point_type
        if len(value) != len(type.members) or not self.geometry.system(type).relations:
            raise Unsupported("it uses as a point what does not say which point it is")
        return Stored(type, value)

    def _is_unseen(self, point: Stored) -> bool:
        """Whether a point in a coordinate system has no recorded element yet."""
        return point.type is not None and point not in self.instance.elements

    def element(self, value: Any) -> Any:
        """The group element that a value stands for. Raises `NotAPoint` if it is off the curve."""
        if not isinstance(value, Stored):
            return value
        if value not in self.instance.elements:
            self.instance.elements[value] = self._recover(value)
        return self.instance.elements[value]

    def _recover(self, point: Stored) -> Any:
        """Finds the element of a point that has no recorded one."""
        found = self._read(point) if point.type else self._lift(point.members[0])
        if found and not self._all(
            self.evaluate(e, {POINT: found}) for e in self.geometry.equations
        ):
            raise NotAPoint
        return self._group.generator(found) if self.geometry.is_kummer else found

    def _read(self, point: Stored) -> Coordinates | None:
        """All the affine coordinates of a stored point, or None at infinity."""
        if not self._is_finite(point):
            return None
        derived = self.derived(point)
        if len(derived) < len(self.geometry.coordinates):
            raise Unsupported(f"an output in `{point.type}` coordinates can only be compared")
        return tuple(derived.values())

    def _lift(self, x: Any) -> Coordinates:
        """A point with this x, on the curve or else on its twist."""
        geometry, terms = self.geometry, Terms()
        match geometry.coordinates, geometry.equations:
            case [_, name], [t.Apply(operator=Operator.EQUAL, operands=sides)]:
                known = [terms.free("") for _ in (x, *self.instance.parameters)]
                y = terms.free(f"the {name} of a lift")
            case _:
                raise Unsupported("`lift` needs a shape with two coordinates and one equation")
        x_term, *parameter_terms = known
        on_terms = Evaluator(geometry, terms, Instance(tuple(parameter_terms)))
        left, right = (on_terms.evaluate(side, {POINT: (x_term, y)}) for side in sides)
        zero = terms.subtract(left, right)
        valuation = Valuation(self.domain)
        valuation.values |= zip(known, (x, *self.instance.parameters), strict=True)
        valuation.solve(zero, y, extend=True)
        return x, valuation(y)

    def _finite_or_zeros(self, value: Any) -> Coordinates:
        """The coordinates of a point. Infinity gives zeros, and counts as a pole."""
        if coordinates := self.coordinates(value):
            return coordinates
        self.poles += 1
        return (self.domain.constant(0),) * len(self.geometry.coordinates)

    def _is_finite(self, point: Stored) -> bool:
        """Whether a stored point is finite, which it is unless reading it divides by zero.

        Raises `NotAPoint` for an infinite or Kummer point that is all zeros, and for an infinite
        point on a shape whose neutral element is finite.
        """
        if point.type is None:
            return True
        poles = self.poles
        # Only the relations' divisions by the stored members matter, so any affine point will do.
        anywhere = (self.domain.constant(1),) * len(self.geometry.coordinates)
        for relation in self.geometry.system(point.type).relations:
            if isinstance(relation, t.Apply):
                for side in relation.operands:  # evaluated only to count the poles
                    self.evaluate(side, {STORED: point.members, POINT: anywhere})
        is_finite = self.poles == poles
        if (not is_finite or self.geometry.is_kummer) and self._are_zero(point.members):
            self.poles += 1
            raise NotAPoint
        if not is_finite and self.geometry.neutral:
            raise NotAPoint
        return is_finite

    def _are_zero(self, values: Sequence[Any]) -> bool:
        return all(map(self.domain.is_zero, values))

    def _same_element(self, a: Any, b: Any) -> Any:
        """Compares two points.

        The one that tells less about its element is checked against the coordinates of the other.
        """
        a, b = sorted((a, b), key=self._knowledge)
        if self._knowledge(b) < _Knowledge.ALL_COORDINATES:
            return self._same_shared_coordinates(a, b)
        target = self.coordinates(b)
        if not isinstance(a, Stored):
            a = self.coordinates(a)
            if a is None or target is None:
                return int(a is target)
            a = Stored(self.geometry.point_type, a)
        if not self._is_finite(a):
            return int(target is None)
        if target is None:  # affine coordinates can show infinity only as zeros
            self.poles += 1
            return int(a.type in (None, self.geometry.point_type) and self._are_zero(a.members))
        return self._matches(a, target)

    def _same_shared_coordinates(self, a: Stored, b: Stored) -> Any:
        """Compares two points of which neither has all coordinates, by those that both have."""
        is_a_finite, is_b_finite = self._is_finite(a), self._is_finite(b)
        first, second = self.derived(a), self.derived(b)
        pairs = [(first[name], second[name]) for name in first if name in second]
        if not pairs:
            raise Unsupported("it compares two outputs that have no coordinate in common")
        if is_a_finite and is_b_finite:
            return self._all_equal(pairs)
        return int(is_a_finite == is_b_finite)

    def _knowledge(self, value: Any) -> _Knowledge:
        if not isinstance(value, Stored):
            return _Knowledge.ELEMENT
        if value.type is None:
            return _Knowledge.X_ONLY
        if not self._is_unseen(value):
            return _Knowledge.RECORDED_ELEMENT
        if len(self.geometry.system(value.type).definitions) == len(self.geometry.coordinates):
            return _Knowledge.ALL_COORDINATES
        return _Knowledge.SOME_COORDINATES

    def _matches(self, point: Stored, target: Coordinates) -> Any:
        """The bit that says whether a stored point stands for the `target` coordinates."""
        if point.type is None:
            return self._all_equal([(point.members[0], target[0])])
        if self.geometry.is_kummer:
            if self._are_zero(target):
                raise Meaningless
            # Two vectors are proportional if all their cross products agree.
            times = self.domain.multiply
            pairs = zip(self._read(point) or (), target, strict=True)
            crossed = combinations(pairs, 2)
            return self._all_equal((times(a, d), times(b, c)) for (a, b), (c, d) in crossed)
        poles, variables = self.poles, {STORED: point.members, POINT: target}
        relations = self.geometry.system(point.type).relations
        matches = self._all(self.evaluate(relation, variables) for relation in relations)
        if self.poles > poles:
            raise Meaningless
        return matches


def points_in(type: Type, value: Any) -> Iterator[Stored]:
    """The points within a value of this type, at any depth."""
    if isinstance(type, Point):
        yield Stored(type, value)
    elif isinstance(type, Compound):
        for member in zip(type.members, value, strict=True):
            yield from points_in(*member)
