"""Points of small order on a curve and on its quadratic twist, as candidates for a witness.

The points come from the shape's own equation and group law. For a fixed x, the equation is a
quadratic in y. If the quadratic has no root in the field, x belongs to the twist. The multiples of
that point are then computed in the quadratic extension, where the root exists.
"""

from collections.abc import Iterator
from random import Random

from ...fields import Field
from ...fields.roots import roots
from ...language import Curve
from ...language import tree as t
from ...language.geometry import POINT
from ...language.group import Element, Group
from ...language.interpreter import Interpreter

Point = tuple[int, ...]

_DRAWS = 8
_HIGHEST_ORDER = 16
_SMALL_PRIMES = (2, 3, 5, 7, 11, 13)


def small_order_points(curve: Curve) -> list[Point]:
    """Some points of small order, found from a few seeded random points.

    For a point of the twist, the coordinate that the field lacks is given as 0.
    """
    geometry, size = curve.geometry, curve.field.size
    if not curve.group or not curve.order or len(geometry.equations) != 1:
        return []
    if len(geometry.coordinates) != 2 or curve.extension:
        return []
    # By Hasse's bound the number of points is near size + 1, and the twist has the rest.
    count = (size + 1 + curve.order // 2) // curve.order * curve.order
    twist_count = 2 * (size + 1) - count
    random = Random(0)
    found: list[Point] = []
    for _ in range(_DRAWS):
        if lifted := _lifted(curve, curve.group, random.randrange(size)):
            group, point = lifted
            is_on_twist = max(point) >= size
            found += _small_multiples(group, point, twist_count if is_on_twist else count)
    return list(dict.fromkeys(tuple(c if c < size else 0 for c in point) for point in found))


def _small_multiples(group: Group, point: Point, count: int) -> Iterator[Point]:
    """Multiples of the point that have a small order. The group has `count` points."""
    large_part = count
    for prime in _SMALL_PRIMES:
        while large_part and large_part % prime == 0:
            large_part //= prime
    if large_part == count:
        return
    small, small_part = group.multiply(large_part, point), count // large_part
    for order in range(2, _HIGHEST_ORDER + 1):
        if small_part % order == 0:
            multiple = group.multiply(small_part // order, small)
            if multiple is not None:
                yield multiple


def _lifted(curve: Curve, group: Group, given: int) -> tuple[Group, Point] | None:
    """A point with one coordinate `given`, and the group that the point lies in; or None.

    The given coordinate is the one that negation leaves unchanged, such as x on a Weierstrass
    curve.
    """
    field, geometry = curve.field, curve.geometry
    negative = group.law("negate", (1, 2))
    keeps_first = negative is not None and negative[0] == 1

    def point_with(other: int) -> Point:
        return (given, other) if keeps_first else (other, given)

    (equation,) = geometry.equations
    if not isinstance(equation, t.Apply) or equation.operator is not t.Operator.EQUAL:
        return None

    def excess(other: int) -> int:
        variables = {POINT: point_with(other)}
        left, right = (Interpreter(field).evaluate(side, variables) for side in equation.operands)
        return field.subtract(left, right)

    quadratic = _monic_quadratic(field, excess(0), excess(1), excess(2))
    if not quadratic:
        return None
    if found := roots(field, [*quadratic, 1]):
        return group, point_with(found[0])
    extension = _Extension(field, *quadratic)

    def law(name: str, *points: Element) -> Element:
        return Interpreter(extension).call(geometry.laws[name], points)[0]

    return Group(law, group.neutral), point_with(extension.root)


def _monic_quadratic(field: Field, at_0: int, at_1: int, at_2: int) -> tuple[int, int] | None:
    """The constant and the linear coefficient of a quadratic, after division by its leading one.

    The quadratic is given by its values at the elements that are written 0, 1 and 2. The result is
    None if the leading coefficient is 0.
    """
    first_slope = field.subtract(at_1, at_0)
    second_slope = field.multiply(field.subtract(at_2, at_0), field.power(2, -1))
    rise = field.subtract(second_slope, first_slope)
    leading = field.multiply(rise, field.power(field.subtract(2, 1), -1))
    if not leading:
        return None
    scale = field.power(leading, -1)
    return field.multiply(at_0, scale), field.multiply(field.subtract(first_slope, leading), scale)


class _Extension:
    """The field extended by a root y of y^2 + linear*y + constant.

    The element u + v*y is stored as the integer u + v*size, where size is that of the base field.
    """

    def __init__(self, field: Field, constant: int, linear: int) -> None:
        self.root = field.size
        self._field = field
        self._constant = constant
        self._linear = linear

    def element(self, integer: int) -> int:
        return self._field.element(integer)

    def add(self, a: int, b: int) -> int:
        (av, au), (bv, bu) = divmod(a, self.root), divmod(b, self.root)
        return self._field.add(au, bu) + self._field.add(av, bv) * self.root

    def subtract(self, a: int, b: int) -> int:
        (av, au), (bv, bu) = divmod(a, self.root), divmod(b, self.root)
        return self._field.subtract(au, bu) + self._field.subtract(av, bv) * self.root

    def multiply(self, a: int, b: int) -> int:
        field, times = self._field, self._field.multiply
        (av, au), (bv, bu) = divmod(a, self.root), divmod(b, self.root)
        squares, crossed = times(av, bv), field.add(times(au, bv), times(av, bu))
        u = field.subtract(times(au, bu), times(squares, self._constant))
        v = field.subtract(crossed, times(squares, self._linear))
        return u + v * self.root

    def power(self, a: int, exponent: int) -> int:
        base, result = (self._inverse(a) if exponent < 0 else a), 1
        for bit in bin(abs(exponent))[2:]:
            result = self.multiply(result, result)
            if bit == "1":
                result = self.multiply(result, base)
        return result

    def _inverse(self, a: int) -> int:
        """The inverse, as the conjugate over the norm. The conjugate of y is -linear - y."""
        field = self._field
        v, u = divmod(a, self.root)
        conjugate = field.subtract(u, field.multiply(v, self._linear))
        conjugate += field.subtract(0, v) * self.root
        return self.multiply(conjugate, field.power(self.multiply(a, conjugate), -1))
