from hashlib import sha512

import pytest
from cryptography.hazmat.primitives.asymmetric import ed25519, x448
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


@pytest.mark.parametrize("name", ["k163", "b163", "k233", "b233", "k283", "b283"])
def test_binary_curves_give_the_nist_key_pairs(name):
    curve = load_curve(name)
    k, x, y = nist_key_pairs(f"{name[0].upper()}-{name[1:]}")[0]
    assert curve.group.multiply(k, curve.generator) == (x, y)


def test_ed25519_gives_openssls_public_key():
    curve, seed = load_curve("ed25519"), bytes(range(32))
    k = int.from_bytes(sha512(seed).digest()[:32], "little") % 2**254 // 8 * 8 + 2**254
    x, y = curve.group.multiply(k, curve.generator)
    public = ed25519.Ed25519PrivateKey.from_private_bytes(seed).public_key().public_bytes_raw()
    assert y + x % 2 * 2**255 == int.from_bytes(public, "little")


def test_curve448_gives_openssls_public_key():
    curve, k = load_curve("curve448"), 2**447 + 4 * 3**270
    private = x448.X448PrivateKey.from_private_bytes(k.to_bytes(56, "little"))
    x, _ = curve.group.multiply(k, curve.generator)
    assert x == int.from_bytes(private.public_key().public_bytes_raw(), "little")
