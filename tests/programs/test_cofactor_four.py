"""The programs for binary curves, on those that have 4n points."""

from functools import cached_property

import pytest
from support import nist_key_pairs, sampled
from ucurve import api

pytestmark = pytest.mark.usefixtures("brief_self_check")
LONG = pytest.mark.long
LADDERS = ("ld_ladder", "ld_ladder_verified")


class Toy:
    """y^2 + xy = x^3 + ax^2 + b by the schoolbook law, over z^m + z^tap + 1."""

    def __init__(self, m, tap, a, b, cofactor):
        self.m, self.tap, self.a, self.b, self.cofactor = m, tap, a, b, cofactor
        self.powers = [1]  # of z, which generates these fields
        while len(self.powers) < 2**m - 1:
            power = 2 * self.powers[-1]
            self.powers.append(power ^ (2**m + 2**tap + 1) if power >> m else power)
        self.logs = {power: log for log, power in enumerate(self.powers)}

    def times(self, u, v, exponent=1):
        """u * v^exponent."""
        if u == 0 or v == 0:
            return 0
        return self.powers[(self.logs[u] + exponent * self.logs[v]) % len(self.powers)]

    @cached_property
    def points(self):
        times, elements, found = self.times, range(2**self.m), []
        for x in elements:
            right = times(x ^ self.a, x, 2) ^ self.b
            found += [(x, y) for y in elements if times(y, y ^ x) == right]
        return found

    @cached_property
    def n(self):
        return (len(self.points) + 1) // self.cofactor

    @cached_property
    def multiples(self):
        """The multiples of the first point of order n, by their scalars."""
        return next(found for found in map(self._multiples, self.points) if len(found) == self.n)

    def _multiples(self, point):
        (x1, y1), found = point, [None, point]
        while found[-1] != (x1, x1 ^ y1):
            x2, y2 = found[-1]
            slope = x1 ^ self.times(y1, x1, -1) if x1 == x2 else self.times(y1 ^ y2, x1 ^ x2, -1)
            x = self.times(slope, slope) ^ slope ^ x1 ^ x2 ^ self.a
            found.append((x, self.times(slope, x1 ^ x) ^ x ^ y1))
        return found

    def build(self, write, source, target, **options):
        text = f"""curve toy on binary_weierstrass {{
            field = GF(2^{self.m}, z^{self.m} + z^{self.tap} + 1)
            a = {self.a}; b = {self.b}; n = {self.n}; G = {self.multiples[1]}
        }}"""
        if target.startswith("picoblaze"):
            options["overrides"] = {"datapath.polynomial": [self.m, self.tap, 0]}
        return api.build(source, target, curve=write("toy.uc", text), level=1, **options)


TOYS = {
    "odd degree": Toy(9, 4, a=0, b=7, cofactor=4),
    "even degree": Toy(10, 3, a=0, b=130, cofactor=4),
    "a is not 0": Toy(9, 4, a=2, b=7, cofactor=4),
    "cofactor 6": Toy(7, 1, a=1, b=8, cofactor=6),
    "cofactor 8": Toy(7, 1, a=0, b=14, cofactor=8),
}


def point(result):
    return tuple(result.outputs.values())


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("odd degree", "picoblaze-d82"),
        pytest.param("even degree", "picoblaze-d82", marks=pytest.mark.thorough),
        pytest.param("a is not 0", "dualfield", marks=LONG),
    ],
)
def test_every_scalar_and_every_point(write, name, target):
    toy = TOYS[name]
    rom, n = toy.build(write, "ld_ladder", target, program=LADDERS), toy.n
    logs = {each: k for k, each in enumerate(toy.multiples)}
    for entry in LADDERS:
        cycles = rom.run({"k": 1}, entry=entry).cycles
        for k in range(1 << n.bit_length()):
            result = rom.run({"k": k}, entry=entry)
            if 0 < k < n:
                assert (point(result), result.cycles) == (toy.multiples[k], cycles)
            else:
                assert result.status == "rejected"
        for number, (x, y) in enumerate(toy.points):
            k = 1 + number % (n - 1)
            result = rom.run({"k": k, "x": x, "y": y}, entry=entry)
            if (x, y) in logs:
                assert point(result) == toy.multiples[k * logs[x, y] % n]
            else:
                assert result.status == "rejected"


@pytest.mark.parametrize(
    "source",
    sampled(
        [
            *("double_add", "double_add_always", "montgomery_ladder", "naf"),
            *("protected_naf", "coz_protected_naf", "coz_protected_naf_regular"),
        ],
        [],
        LONG,
    ),
)
def test_the_other_programs(write, source):
    toy = TOYS["odd degree"]
    rom = toy.build(write, source, "dualfield")
    assert [point(rom.run({"k": k})) for k in range(1, toy.n)] == toy.multiples[1:]
    taken = [(x, y) for x, y in toy.points if rom.run({"k": 2, "x": x, "y": y}).status == "ok"]
    assert taken == sorted(toy.multiples[1:])


@pytest.mark.parametrize("name", ["cofactor 6", "cofactor 8"])
def test_a_larger_cofactor_is_refused(write, name):
    with pytest.raises(api.UserError, match=r"(?s)contract of `validate`.*cofactor must be 2 or 4"):
        TOYS[name].build(write, "ld_ladder", "dualfield", program="ld_ladder")


@pytest.mark.parametrize(
    ("curve", "target", "overrides"),
    [
        pytest.param("k233", "dualfield", {}, marks=pytest.mark.thorough),
        pytest.param("b233", "dualfield", {}, marks=LONG),
        pytest.param("k283", "ecc384", {}, marks=LONG),
        pytest.param("b283", "dualfield", {"data.element_bits": 320}, marks=LONG),
    ],
)
def test_nists_key_pairs(curve, target, overrides):
    rom = api.build("ld_ladder", target, curve=curve, program=LADDERS, level=1, overrides=overrides)
    pairs = nist_key_pairs(f"{curve[0].upper()}-{curve[1:]}")[:2]
    for entry, (d, x, y) in zip(LADDERS, pairs, strict=True):
        assert point(rom.run({"k": d}, entry=entry)) == (x, y)
        if curve.startswith("k"):  # with b = 1, these have order 2 and 4
            for small in ({"x": 0, "y": 1}, {"x": 1, "y": 0}):
                assert rom.run({"k": d} | small, entry=entry).status == "rejected"
