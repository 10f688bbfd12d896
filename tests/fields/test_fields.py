from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import ZZ
from sympy.polys import galoistools
from ucurve.fields import BinaryField, PrimeField, carryless_product

MODULI = [0b100000000101, 2**163 + 0xC9, 0b111110111, 2**256 + 0x425]


def coefficients(pattern):
    return galoistools.gf_strip([int(digit) for digit in f"{pattern:b}"])


@given(st.sampled_from(MODULI), st.integers(0, 2**256), st.integers(0, 2**256))
def test_binary_products_match_sympy(modulus, a, b):
    product = galoistools.gf_mul(coefficients(a), coefficients(b), 2, ZZ)
    expected = galoistools.gf_rem(product, coefficients(modulus), 2, ZZ)
    assert coefficients(BinaryField(modulus).multiply(a, b)) == expected


def test_irreducibility_matches_sympy():
    for modulus in range(4, 1 << 10):
        expected = galoistools.gf_irreducible_p(coefficients(modulus), 2, ZZ)
        assert BinaryField(modulus).is_field() == expected


@pytest.mark.parametrize("field", [PrimeField(1019), BinaryField(MODULI[0])])
def test_every_element_has_its_inverse_and_zero_inverts_to_zero(field):
    assert all(field.multiply(a, field.power(a, -1)) == 1 for a in range(1, field.size))
    assert (field.power(0, -1), field.power(0, 0), field.power(0, field.size - 1)) == (0, 1, 0)


def long_product(a, b, modulus):
    product = carryless_product(a, b)
    for shift in reversed(range(product.bit_length())):
        product = min(product, product ^ modulus << shift)
    return product


@pytest.mark.parametrize("degree", [1, 2, 8, 163, 255, 256, 257, 571])
def test_no_lane_carries_over_whatever_the_modulus(degree):
    random, ones = Random(degree), 2**degree - 1
    for tail in (0, 1, ones, ones >> degree // 4, random.getrandbits(degree)):
        field = BinaryField(2**degree + tail)
        values = [0, 1, ones, ones - 1, random.getrandbits(degree)]
        for a, b in ((a, b) for a in values for b in values):
            expected = long_product(a, b, field.modulus)
            assert field.multiply(a, b) == expected
            assert type(field.multiply(a, b)) is int
            form = field.spread_form
            assert form.multiply(form.spread(a), form.spread(b)) == form.spread(expected)


@pytest.mark.parametrize("modulus", [0b11, 0b111, *MODULI[:2], 2**233 + 2**74 + 1, 2**571 + 0x425])
def test_powers_are_repeated_products(modulus):
    field, random = BinaryField(modulus), Random(modulus)
    for a in (1, field.size - 1, random.randrange(1, field.size)):
        expected = 1
        for exponent in range(12):
            assert field.power(a, exponent) == expected
            assert long_product(field.power(a, -exponent), expected, modulus) == 1
            expected = long_product(expected, a, modulus)
        assert field.power(a, field.size - 2) == field.power(a, -1)
