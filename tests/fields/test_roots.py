from functools import reduce
from random import Random

import pytest
from ucurve.fields import BinaryField, PrimeField, roots, square_root

SMALL = [*map(PrimeField, (2, 3, 17, 43, 97)), *map(BinaryField, (0b111, 0b10011, 0b100101))]


@pytest.mark.parametrize("field", SMALL, ids=str)
def test_roots_against_trying_every_element(field):
    random, elements = Random(1), range(field.size)

    def value(f, x):
        return reduce(lambda total, c: field.add(field.multiply(total, x), c), reversed(f))

    for degree in (0, 1, 2, 3, 4) * 8:
        f = [*random.choices(elements, k=degree), random.choice(elements[1:])]
        assert roots(field, f) == [x for x in elements if value(f, x) == 0]
    for square in elements:
        found = (x for x in elements if field.multiply(x, x) == square)
        assert square_root(field, square) == next(found, None)


def test_a_square_root_where_p_is_1_modulo_a_large_power_of_2():
    assert square_root(PrimeField(2**224 - 2**96 + 1), 3**140) == 3**70
