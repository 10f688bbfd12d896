"""Points at build time, square roots at run time, and secret indexes."""

from random import Random

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from support import OPENSSL, TOY, multiples, sampled
from ucurve import api

TOY_POINTS = list(multiples((2, 737), -3, 1019))

TABLES = """
const T = [G, 3*G, G + G - 7*G, -G]
formula odd_multiples() -> (table: affine[4]) {
    for i in 0..4 { table[i] = (2*i + 9) * G }
}
program f(secret i: scalar[2]) -> (P: affine, Q: affine) on weierstrass {
    const odd = odd_multiples()
    P, Q = T[i], odd[i]
}"""


@pytest.mark.parametrize(("target", "hides"), [("ecc256", True), ("dualfield", False)])
def test_tables_of_points_and_what_a_secret_index_shows(write, target, hides):
    rom = api.build(write("f.uc", TABLES), target, curve=TOY, level=1)
    for i, k in enumerate([1, 3, 971 - 5, 970]):
        expected = [*TOY_POINTS[k - 1], *TOY_POINTS[2 * i + 8]]
        assert list(rom.run({"i": i}).outputs.values()) == expected
    found = rom.verify()
    assert (found.equivalent, found.constant_cycles) == (True, True)
    assert found.constant_addresses is hides


@pytest.mark.parametrize("p", sampled([19, 13, 41, 257], [41]))
def test_the_square_root_of_every_element(write, p):
    """p - 1 has the factor 2 from one to eight times."""
    text = f"""curve c on weierstrass {{ field = GF({p}); a = 1; b = 1 }}
    program f(secret x: field) -> (r: field) on weierstrass {{ r = sqrt(x) }}"""
    rom = api.build(write("f.uc", text), "ecc256", level=1)
    roots = {root * root % p: root for root in range(p // 2 + 1)}
    assert [rom.run({"x": x}).outputs["r"] for x in range(p)] == [roots.get(x, 0) for x in range(p)]
    found = rom.verify()
    assert (found.equivalent, found.constant_cycles) == (True, True)


DECOMPRESS = """use library.compression
program f(x: field, is_odd: bit) -> (y: field, again: bit) on weierstrass {
    P = decompress(x, is_odd)
    y = P.y
    _, again = compress(P)
}"""
CASES = [("p256", "microecc16"), ("secp256k1", "ecc256"), ("p521", "ecc576"), ("p224", "ecc256")]


@pytest.mark.parametrize(("curve", "target"), sampled(CASES, CASES[:1], pytest.mark.long))
def test_decompression_agrees_with_openssl(write, curve, target):
    rom, random = api.build(write("f.uc", DECOMPRESS), target, curve=curve, level=1), Random(curve)
    size, statuses = OPENSSL[curve].key_size, set()
    for _ in range(8):
        x, is_odd = random.getrandbits(size - 1), random.getrandbits(1)
        encoding = bytes([3 if is_odd else 2]) + x.to_bytes((size + 7) // 8)
        result = rom.run({"x": x, "is_odd": is_odd})
        statuses.add(result.status)
        try:
            key = ec.EllipticCurvePublicKey.from_encoded_point(OPENSSL[curve], encoding)
        except ValueError:
            assert result.status == "rejected"
        else:
            assert key.public_bytes(Encoding.X962, PublicFormat.CompressedPoint) == encoding
            assert result.outputs == {"y": key.public_numbers().y, "again": is_odd}
    assert statuses == {"ok", "rejected"}
    assert rom.verify().equivalent
