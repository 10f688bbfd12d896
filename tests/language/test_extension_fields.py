"""GF(p^2), against arithmetic on pairs that is written out here."""

from itertools import product

import pytest
from support import ROOT, sampled
from ucurve import api

FOURQ, BLS = ROOT / "examples" / "fourq.uc", ROOT / "examples" / "bls12_381.uc"


class Pairs:
    """x[0] + x[1]*i, where i^2 + linear*i + constant is 0."""

    def __init__(self, p, linear=0, constant=1):
        self.p, self.linear, self.constant = p, linear, constant

    def plus(self, x, y, sign=1):
        return (x[0] + sign * y[0]) % self.p, (x[1] + sign * y[1]) % self.p

    def times(self, x, y):
        top = x[1] * y[1]
        low, high = x[0] * y[0] - self.constant * top, x[0] * y[1] + x[1] * y[0] - self.linear * top
        return low % self.p, high % self.p

    def power(self, x, exponent):
        result = (1, 0)
        for bit in f"{exponent:b}":
            result = self.times(result, result)
            result = self.times(result, x) if bit == "1" else result
        return result

    def over(self, x, y):
        return self.times(x, self.power(y, self.p**2 - 2))


def run(rom, outputs, **inputs):
    job = {f"{name}[{n}]": pair[n] for name, pair in inputs.items() for n in (0, 1)}
    found = rom.run({name.replace("_", "."): value for name, value in job.items()}).outputs
    return [(found[f"{name}[0]"], found[f"{name}[1]"]) for name in outputs]


def small_curve(polynomial):
    return f"curve c on weierstrass {{ field = GF(7^2, {polynomial}); a = i; b = 3 }}\n"


FIELDS = {"i^2 + 1": Pairs(7), "i^2 - 3": Pairs(7, 0, -3), "i^2 + i + 3": Pairs(7, 1, 3)}


@pytest.mark.parametrize("polynomial", sampled(FIELDS, ["i^2 + i + 3"]))
def test_every_operation_on_every_pair_of_a_small_field(write, polynomial):
    text = """program f(x: field, y: field) -> (r: field[5]) on weierstrass {
        r = [x*y - a, x^2 + 3*y, x / y, x^p + y^11, select(x == y, x[1], y[0])]
    }"""
    rom = api.build(write("f.uc", small_curve(polynomial) + text), "ecc256", level=1)
    field, elements = FIELDS[polynomial], list(product(range(7), repeat=2))
    for x, y in product(elements, elements[::4]):
        assert run(rom, [f"r[{n}]" for n in range(5)], x=x, y=y) == [
            field.plus(field.times(x, y), (0, 1), -1),
            field.plus(field.times(x, x), field.times((3, 0), y)),
            field.over(x, y),
            field.plus(field.power(x, 7), field.power(y, 11)),
            (x[1] if x == y else y[0], 0),
        ]
    assert rom.run({"x[0]": 0, "x[1]": 7, "y[0]": 0, "y[1]": 0}).status == "rejected"


def test_every_square_root_of_a_small_field(write):
    text = "program f(x: field) -> (r: field) on weierstrass { r = sqrt(x) }"
    rom = api.build(write("f.uc", small_curve("i^2 + 1") + text), "ecc256", level=1)
    field, elements = Pairs(7), list(product(range(7), repeat=2))
    for x in elements:
        roots = [root for root in elements if field.times(root, root) == x]
        assert run(rom, "r", x=x) == [min(roots, key=lambda root: root[::-1], default=(0, 0))]


def test_a_wrong_formula_is_refuted_and_refused(write):
    source = write("g2.uc", BLS.read_text().replace("24*b", "24*b^p"))
    assert [each.verdict for each in api.prove(BLS) if each.formula == "double"] == ["proved"]
    assert [each.verdict for each in api.prove(source) if each.formula == "double"] == ["refuted"]
    with pytest.raises(api.UserError, match="contract"):
        api.build(source, "ecc384", routine="double", level=1)


def test_a_doubling_in_g2_is_that_of_the_tangent():
    rom = api.build(BLS, "ecc384", routine="double", level=1)
    z = -0xD201000000010000
    field = Pairs((z - 1) ** 2 * (z**4 - z**2 + 1) // 3 + z)
    x0, x1, y0, y1 = (
        int(word[:98], 16) for word in BLS.read_text().replace("(", " ").split() if len(word) > 90
    )
    x, y = (x0, x1), (y0, y1)
    slope = field.over(field.times((3, 0), field.times(x, x)), field.plus(y, y))
    x2 = field.plus(field.times(slope, slope), field.plus(x, x), -1)
    y2 = field.plus(field.times(slope, field.plus(x, x2, -1)), y, -1)
    big_x, big_y, big_z = run(rom, ["R.X", "R.Y", "R.Z"], P_X=x, P_Y=y, P_Z=(1, 0))
    assert (field.over(big_x, big_z), field.over(big_y, big_z)) == (x2, y2)
    found = rom.verify()
    assert (found.equivalent, found.ensures) == (True, True)


@pytest.mark.thorough
def test_the_search_names_the_users_formula():
    (rewrite,) = api.build(BLS, "ecc384", routine="double").rewrites
    assert rewrite.startswith("double: ")


@pytest.mark.long
def test_fourqs_generator_has_its_order():
    rom = api.build(FOURQ, "ecc256", level=1)
    n = 0x29CBC14E5E0A72F05397829CBC14E5DFBD004DFE0F79992FB2540EC7768CE7
    assert list(rom.run({"k": n}).outputs.values()) == [0, 0, 1, 0]
    assert rom.run({"k": n + 1}).outputs["qx[0]"] == 0x1A3472237C2FB305286592AD7B3833AA
    assert rom.verify().passed


def test_optimise_says_that_it_cannot(tmp_path):
    with pytest.raises(api.UserError, match=r"over GF\(p\^2\)"):
        api.optimise(BLS, "ecc384", tmp_path / "found.uc", routine="double")


def test_a_counterexample_is_given_by_its_coefficients(write):
    text = "program f(x: field) -> (r: field) on weierstrass ensures r == x^p { r = x }"
    with pytest.raises(api.UserError, match=r"(?s)x\[0\]=0x\d x\[1\]=0x\d\n.*r\[1\] is 0x\d, not"):
        api.build(write("f.uc", small_curve("i^2 + 1") + text), "ecc256", level=1)
