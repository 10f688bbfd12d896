"""The programs of Wei et al., in both fields."""

from random import Random

import pytest
from binary_curves import ORDERS, times, toy_multiples
from support import (
    BINARY_TOY,
    OPENSSL,
    TOY,
    built,
    multiples,
    nist_key_pairs,
    openssl_multiple,
    sampled,
)
from ucurve import api

CONSTANT_TIME = ["double_add_always", "montgomery_ladder"]
CODED = ["protected_naf", "coz_protected_naf", "coz_protected_naf_regular"]
PROGRAMS = ["double_add", *CONSTANT_TIME, "naf", *CODED]
TOYS = {"prime": TOY, "binary": BINARY_TOY}

pytestmark = pytest.mark.usefixtures("brief_self_check")


def point(result):
    return tuple(result.outputs.values())


def in_ci(chosen):
    others = [name for name in PROGRAMS if name != chosen]
    return sampled([chosen], []) + sampled(others, [], pytest.mark.long)


def toy_points(field):
    return list(multiples((2, 737), -3, 1019)) if field == "prime" else toy_multiples()[1:]


@pytest.mark.parametrize(
    ("name", "field"),
    sampled(
        [(name, field) for name in PROGRAMS for field in TOYS], [("coz_protected_naf", "prime")]
    ),
)
def test_every_scalar_of_a_toy_curve(name, field):
    rom, points = built(name, "dualfield", TOYS[field], "1"), toy_points(field)
    assert not rom.warnings
    results = [rom.run({"k": k}) for k in range(1, len(points) + 1)]
    assert list(map(point, results)) == points
    cycles = {result.cycles for result in results}
    assert cycles == {rom.cycles} if name in CONSTANT_TIME else len(cycles) > 1

    x, y = points[4]
    assert point(rom.run({"k": 7, "x": x, "y": y})) == points[34]
    for bad in ({"k": 0}, {"k": len(points) + 1}, {"k": 1024}, {"y": y ^ 1}, {"x": x + 2048}):
        assert rom.run({"k": 5, "x": x, "y": y} | bad).status == "rejected"


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize(
    ("p", "a", "b"),
    sampled([(31, 0, 3), (31, 1, 28), (31, 1, 19), (5, 2, 1)], slice(0), rest=pytest.mark.long),
)
def test_every_scalar_on_every_point(write, name, p, a, b):
    """Orders of 43, 23, 41 and 7: the exceptional scalars depend on n modulo 8."""
    points = [(x, y) for x in range(p) for y in range(p) if (y * y - x**3 - a * x - b) % p == 0]
    text = f"curve c on weierstrass {{ field = GF({p}); a = {a}; b = {b}; n = {len(points) + 1}"
    rom = api.build(name, "dualfield", curve=write("c.uc", f"{text}; G = {points[0]} }}"), level=1)
    for x, y in points:
        for k, expected in enumerate(multiples((x, y), a, p), start=1):
            assert point(rom.run({"k": k, "x": x, "y": y})) == expected


@pytest.mark.parametrize("name", in_ci("naf"))
def test_p256_on_microecc_against_openssl(name):
    rom, n = api.build(name, "microecc16", level=1), OPENSSL["p256"].group_order
    thirds = [2**256 // 3, 2**256 // 3 + 1, 2**255 // 3, 2**255 // 3 + 1]
    for k in [1, 2, n // 2, n // 2 + 1, n - 2, n - 1, *thirds, Random(name).randrange(n)]:
        assert rom.run({"k": k}).outputs == openssl_multiple("p256", k)


@pytest.mark.parametrize("name", in_ci("coz_protected_naf"))
@pytest.mark.parametrize("curve", sampled(ORDERS, ["b163"], pytest.mark.long))
def test_binary_curves_against_nist(name, curve):
    rom, n = api.build(name, "dualfield", curve=curve, level=1), ORDERS[curve]
    for d, x, y in nist_key_pairs(f"{curve[0].upper()}-163")[:3]:
        assert point(rom.run({"k": d})) == (x, y)
    assert point(rom.run({"k": n - 1, "x": x, "y": y})) == (x, x ^ y)
    half_x, half_y = point(rom.run({"k": (n + 1) // 2, "x": x, "y": y}))
    assert point(rom.run({"k": 2, "x": half_x, "y": half_y})) == (x, y)


@pytest.mark.thorough
def test_a_binary_point_of_even_order_is_rejected():
    rom = built("naf", "dualfield", BINARY_TOY, "1")
    on_curve = [
        (x, y)
        for x in range(8)
        for y in range(2048)
        if times(y, y ^ x) == times(times(x, x), x ^ 1) ^ 22
    ]
    accepted = {(x, y) for x, y in on_curve if rom.run({"k": 3, "x": x, "y": y}).status == "ok"}
    assert set() < accepted == set(on_curve) & set(toy_multiples()) < set(on_curve)


@pytest.mark.parametrize("name", sampled(PROGRAMS, ["double_add"], pytest.mark.long))
def test_a_random_z_leaves_the_result(name):
    rom = api.build(name, "dualfield", curve=TOY, level=1, parameters={"random_z": 1})
    points = toy_points("prime")
    for k, z in [(1, 5), (2, 1018), (748, 1), (748, 77), (970, 300)]:
        assert point(rom.run({"k": k, "z": z})) == points[k - 1]
    assert rom.run({"k": 5, "z": 0}).status == "rejected"
