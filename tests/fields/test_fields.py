import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import ZZ
from sympy.polys import galoistools
from ucurve.fields import BinaryField, PrimeField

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
