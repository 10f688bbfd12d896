import pytest
from support import OPENSSL, nist_key_pairs, openssl_multiple
from ucurve import api
from ucurve.language import load_curve


@pytest.mark.parametrize("name", api.available("curves"))
def test_standard_curves_pass_the_checks_that_users_curves_get(write, name):
    assert load_curve(write("copy.uc", api.show(name))).numbers == load_curve(name).numbers


@pytest.mark.parametrize("name", OPENSSL)
def test_prime_curves_are_openssls(name):
    curve = load_curve(name)
    assert curve.order == OPENSSL[name].group_order
    assert curve.group.multiply(99, curve.generator) == tuple(openssl_multiple(name, 99).values())


@pytest.mark.parametrize(("name", "section"), [("k163", "K-163"), ("b163", "B-163")])
def test_binary_curves_give_the_nist_key_pairs(name, section):
    curve = load_curve(name)
    for k, x, y in nist_key_pairs(section)[:2]:
        assert curve.group.multiply(k, curve.generator) == (x, y)


def test_the_edwards_law_gives_ed25519_its_order(write):
    curve = load_curve(
        write(
            "ed.uc",
            """curve ed25519 on edwards {
                field = GF(2^255 - 19); a = -1; d = -121665/121666
                n = 2^252 + 0x14def9dea2f79cd65812631a5cf5d3ed
                G = (0x216936d3cd6e53fec0a4e231fdd6dc5c692cc7609525a7b2c9562d608f25d51a, 4/5)
            }""",
        )
    )
    x, y = curve.generator
    assert curve.group.multiply(curve.order - 1, (x, y)) == (2**255 - 19 - x, y)
