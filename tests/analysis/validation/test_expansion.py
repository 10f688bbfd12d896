"""Identities that are shown by multiplying out."""

from functools import reduce

import pytest
from ucurve.analysis.symbolic.algebra import Algebra
from ucurve.analysis.symbolic.expansion import Identities
from ucurve.analysis.symbolic.sampling import TermSampler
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
    assert Identities(FIELD).vanishes(difference, TermSampler()) is is_identity


def test_a_proved_identity_serves_other_terms_of_its_shape_and_no_others():
    algebra, identities = Algebra(FIELD), Identities(FIELD)
    times, plus, minus = algebra.multiply, algebra.add, algebra.subtract

    def karatsuba(a, b, c, d, first_of_sum):
        whole = times(plus(first_of_sum, b), plus(c, d))
        return minus(minus(whole, plus(times(a, c), times(b, d))), plus(times(a, d), times(b, c)))

    old, new = ([algebra.symbol((0, FIELD.size - 1)) for _ in range(5)] for _ in range(2))
    assert not identities.is_known(karatsuba(*new[:4], new[0]))
    assert identities.vanishes(karatsuba(*old[:4], old[0]), TermSampler())
    assert identities.is_known(karatsuba(*new[:4], new[0]))
    assert not identities.is_known(karatsuba(*new[:4], new[4]))
