from random import Random

import pytest
from support import (
    OPENSSL,
    P256,
    PRIMES,
    TOY,
    built,
    multiples,
    nist_key_pairs,
    openssl_multiple,
    openssl_shared_x,
    sampled,
)
from ucurve import api

PROGRAMS = ["hamburg_ladder", "coz_ladder", "signed_window"]
BUILDS = [
    *((name, "microecc16", "p256", level) for name in PROGRAMS for level in "012s"),
    *((name, "microecc32", curve, "1") for name in PROGRAMS for curve in ("p192", "p224")),
    *((name, "dualfield", "secp256k1", "1") for name in PROGRAMS),
]
Y_AT_ZERO = 0x66485C780E2F83D72433BD5D84A06BB6541C2AF31DAE871728BF856A174F93F4


@pytest.mark.parametrize(
    ("name", "target", "curve", "level"),
    sampled(BUILDS, [each for each in BUILDS[2::3] if each[0] == "hamburg_ladder"]),
)
def test_library_programs(name, target, curve, level):
    rom, n, random = built(name, target, curve, level), OPENSSL[curve].group_order, Random(curve)
    assert not rom.warnings

    def point(**inputs):
        result = rom.run(inputs)
        assert (result.status, result.cycles) == ("ok", rom.cycles)
        return result.outputs

    wrap = 2 ** n.bit_length() - n
    edges = [1, 2, 3, 16, 2**64, n // 2, n // 2 + 1, wrap - 1, wrap, wrap + 1, n - 3, n - 2, n - 1]
    for k in [*edges, *(random.randrange(1, n) for _ in range(4))]:
        assert point(k=k) == openssl_multiple(curve, k)
    if curve in PRIMES:
        for k, x, y in nist_key_pairs(f"P-{curve[1:]}"):
            assert point(k=k) == {"qx": x, "qy": y}

    x, y = openssl_multiple(curve, 12345).values()
    for bad in ({"k": 0}, {"k": n}, {"k": 2**256 - 1}, {"y": y ^ 1}, {"x": 0, "y": 0}):
        result = rom.run({"k": 5, "x": x, "y": y} | bad)
        assert (result.status, result.outputs) == ("rejected", {})
        k = random.randrange(1, n)
        assert point(k=k, x=x, y=y) == openssl_multiple(curve, 12345 * k % n)

    if curve == "p256":
        for k in (2, n - 2, random.randrange(n)):
            result = point(k=k, x=0, y=Y_AT_ZERO)
            assert result["qx"] == openssl_shared_x(curve, k, 0, Y_AT_ZERO)
            inverse = point(k=pow(k, -1, n), x=result["qx"], y=result["qy"])
            assert inverse == {"qx": 0, "qy": Y_AT_ZERO}
        assert rom.run({"k": 5, "x": P256, "y": Y_AT_ZERO}).status == "rejected"
    if curve == "p224":
        assert rom.run({"k": 5, "x": x, "y": y + PRIMES[curve]}).status == "rejected"


@pytest.mark.parametrize(
    "level",
    [pytest.param("2", marks=pytest.mark.thorough), pytest.param("s", marks=pytest.mark.long)],
)
@pytest.mark.parametrize("name", PROGRAMS)
def test_every_scalar_of_a_toy_curve(name, level):
    rom = built(name, "dualfield", TOY, level)
    points = list(multiples((2, 737), -3, 1019))
    assert len(points) == 970
    for k, expected in enumerate(points, start=1):
        result = rom.run({"k": k})
        assert (tuple(result.outputs.values()), result.cycles) == (expected, rom.cycles)
    assert {rom.run({"k": k}).status for k in (0, *range(971, 1100))} == {"rejected"}


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize(("p", "a", "b"), [(31, 1, 28), (31, 1, 19), (31, 0, 3)])
def test_every_scalar_on_every_point(write, name, p, a, b):
    """Curves with n < p and n > p, both with points at x = 0, and one with a = 0."""
    points = [(x, y) for x in range(p) for y in range(p) if (y * y - x**3 - a * x - b) % p == 0]
    text = f"curve c on weierstrass {{ field = GF({p}); a = {a}; b = {b}; n = {len(points) + 1}"
    curve = write("c.uc", f"{text}; G = {points[0]} }}")
    parameters = {"w": 2} if name == "signed_window" else {}
    rom = api.build(name, "dualfield", curve=curve, level=1, parameters=parameters)
    for x, y in points:
        for k, expected in enumerate(multiples((x, y), a, p), start=1):
            assert tuple(rom.run({"k": k, "x": x, "y": y}).outputs.values()) == expected


@pytest.mark.parametrize("w", [2, 3, 5])
@pytest.mark.thorough
def test_other_window_widths(w):
    options = {"parameters": {"w": w}, "wipe": w < 5}  # the widest table leaves no words for that
    rom = api.build("signed_window", "microecc32", curve="p256", level="1", **options)
    for k in (1, 2**255 + 1, OPENSSL["p256"].group_order - 2):
        assert rom.run({"k": k}).outputs == openssl_multiple("p256", k)


def test_a_curve_with_a_cofactor_is_refused(write):
    curve = write(
        "c.uc", "curve c on weierstrass { field = GF(23); a = 1; b = 1; n = 7; G = (17, 3) }"
    )
    with pytest.raises(api.UserError, match="does not meet the contract"):
        api.build("hamburg_ladder", "dualfield", curve=curve)
