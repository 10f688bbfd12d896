"""Identities that are shown by multiplying out."""

from functools import reduce

import pytest
from ucurve.analysis.symbolic.algebra import Algebra
from ucurve.analysis.symbolic.expansion import vanishes
from ucurve.analysis.symbolic.sampling import Sampler
from ucurve.fields import PrimeField

FIELD = PrimeField(2**127 - 1)


@pytest.mark.parametrize(("error", "is_identity"), [(0, True), (1, False)])
def test_a_product_whose_factors_were_each_rewritten(error, is_identity):
    """A chain of co-Z additions has the cube of each difference at hand, as C - B."""
    algebra = Algebra(FIELD)
    times, minus = algebra.multiply, algebra.subtract
    x, other = (algebra.symbol((0, FIELD.size - 1)) for _ in range(2))
    differences, cubes = [], []
    for _ in range(7):
        differences.append(d := minus(other, x))
        b, c = times(x, times(d, d)), times(other, times(d, d))
        cubes.append(minus(c, b))
        slope = algebra.symbol((0, FIELD.size - 1))
        x, other = b, minus(times(slope, slope), algebra.add(b, c))
    cubes[0] = algebra.add(cubes[0], error)
    difference = minus(algebra.power(reduce(times, differences), 3), reduce(times, cubes))
    assert vanishes(difference, FIELD, Sampler()) is is_identity
