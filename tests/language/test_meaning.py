"""What programs mean, against values worked out in Python: by the interpreter, and by the ROM."""

import pytest
from support import TOY
from ucurve import api
from ucurve.language import load_program

P = 1019
BINARY = """curve small on binary_weierstrass {
    field = GF(2^11, z^11 + z^2 + 1); a = 1; b = 22; G = (23, 1330); n = 1009
}
"""
X, Y, K = 17, 500, 0b10110100


def inverse(value):
    return pow(value, -1, P)


@pytest.fixture
def outcome(write):
    def outcome(body, before="", curve=TOY):
        signature = "program f(secret k: scalar[8], x: field, y: field, j: scalar[3]) -> (r: field)"
        path, inputs = (
            write("f.uc", f"{before}\n{signature} {{\n{body}\n}}"),
            {"k": K, "x": X, "y": Y, "j": 5},
        )
        source = load_program(path, curve).run(inputs)
        rom = api.build(path, "dualfield", curve=curve, level=1).run(inputs)
        assert (rom.status, rom.outputs) == (source.status, source.outputs)
        return source.outputs.get("r", source.status)

    return outcome


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("r = -x^2", -(X**2)),
        ("r = x^2^3", X**8),
        ("r = x^-2", inverse(X * X)),
        ("r = x - y - 1", X - Y - 1),
        ("r = x / y / 2 * 3", X * inverse(2 * Y) * 3),
        ("r = 1/2 + 5000", inverse(2) + 5000),
        ("r = x^((p + 1) / 4) + 7 // 2", pow(X, 255, P) + 3),
        ("z = x - 17\nr = y * z / z", 0),
        ("z = x - 17\nr = z^0 + z^(p - 1)", 1),
        ("r = a*x + b + G.y", -3 * X + 40 + 737),
        ("a = a + x\nr = a", X - 3),
        ("x, y = y, x + y\nr = x - y", -X),
        ("r = (x +\n  y)  # a comment", X + Y),
        ("P: jacobian = (x, y, 2)\nP.Z = P.Z + 1\nr = P.x + P.y", X * inverse(9) + Y * inverse(27)),
        ("r = 0\nfor bit in k { r = 2*r + field(bit) }", K),
        ("r = 0\nfor bit in reverse(k[2..8]) { r = 2*r + field(bit) }", 0b101101),
        ("r = 0\nfor d in digits(k, 4) { r = 100*r + field(d) }", 1104),
        ("r = 0\nfor i in reverse(2..5) { r = 10*r + field(i) }", 432),
        ("r = 0\nfor i in 2..j { r = 10*r + field(i) }", 234),
        ("for i in 0..3 { last = x + field(i) }\nr = last", X + 2),
        ("i = j\nr = 1\nwhile i > 0 { r = r * x; i = i - 1 }", X**5),
        ("count: scalar = 0\nfor bit in k { count = count + bit }\nr = field(count)", 4),
        ("r = field((j - k) % 251) + field(k % 7)", (5 - K) % 251 + K % 7),
        ("r = field(scalar(y) % 2) + field(scalar(x)[4])", 1),
        ("T = [x, y, 3, 4, 5, 6]\nT[k[2..4]] = 9\nr = T[j % 6] * T[1]", 54),
        ("R = [x, y]\nR[1 - k[2]] = R[k[2]]^2\nr = R[0]", Y * Y),
        ("cswap(k[2] and not k[0], x, y)\nr = x", Y),
        ("if k < 9 { r = 1 } else if k <= 180 { r = 2 }\nelse { r = 3 }", 2),
        ("if k[2] { r = 1 / x } else { r = x }", inverse(X)),
        ("if a == -3 { r = 1 } else { r = not_even_a_name }", 1),
        ("r = select((x, y) == (17, 500), 1, 2)", 1),
        ("if x == 9 { t = x; reject } else { t = k }\nr = select(k == 180, field(t), x)", K),
        ("if x == 9 { t = [x, x]; reject } else { t = y }\nr = t", Y),
        ("for i in 0..1 { r = x }\nfor n in 0..3 { i = [x, r]; r = i[0] * i[1] }", X**4),
        ("c: bit = 1\nif c { t = [x, x]; reject } else { t = k }\nr = field(t)", "rejected"),
        ("r = field(k % 1)", 0),
        ("reject if x == 17\nr = x", "rejected"),
        ("if k[0] { r = x } else { reject }", "rejected"),
        ("check x == y\ncheck x == x\nr = x", "alarm"),
        ("check x == y\nreject if k > 3\nr = x", "rejected"),
    ],
)
def test_meaning(outcome, body, expected):
    assert outcome(body) == (expected % P if isinstance(expected, int) else expected)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("r = x + y - 1", X ^ Y ^ 1),
        ("r = 2 + 3", 1),
        ("r = x^(1 + 1)", 0b100000001),
        ("r = 0x400 * 0b10", 0b101),
        ("r = 0\nfor i in 0..5 { r = r + field(i + j) }", 5 ^ 6 ^ 7 ^ 8 ^ 9),
    ],
)
def test_meaning_in_a_binary_field(outcome, body, expected):
    assert outcome(body, BINARY, curve=None) == expected


def test_a_decimal_multiple_in_a_binary_field_is_refused(write):
    def build(sum):
        text = f"{BINARY}program f(x: field) -> (r: field) {{ r = {sum} }}"
        return api.build(write("f.uc", text), "dualfield")

    with pytest.raises(
        api.UserError, match=r"(?s)f.uc:4:41: error.*write 1 for the count.*or 0x3 "
    ):
        build("3*x^2 + 2*x")
    assert build("1*x^2 + 0*x").run({"x": 2}).outputs == {"r": 4}
    assert build("0x3*x^2 + 0x2*x").run({"x": 2}).outputs == {"r": 8}


def test_constants_may_call_formulas(outcome):
    assert (
        outcome("const c = cube(2)\nr = c", "formula cube(v: field) -> (w: field) { w = v^3 }") == 8
    )


def test_no_part_of_a_tuple_loses_its_reject(outcome):
    strict = "formula strict(v: field) -> (w: field) { reject if v == 17; w = v }"
    assert outcome("r = (strict(x), 1)[1]", strict) == "rejected"


def test_a_formula_may_be_written_once_for_each_shape(outcome):
    both = """formula minus(v: field) -> (w: field) on weierstrass { w = -v }
              formula minus(v: field) -> (w: field) on binary_weierstrass { w = v + 1 }"""
    assert outcome("r = minus(x)", both) == P - X
    assert outcome("r = minus(x)", BINARY + both, curve=None) == X ^ 1


def test_use_and_parameters(write):
    write("lib/power.uc", "param d = 2\nformula power(v: field) -> (w: field) { w = v^d }")
    path = write("f.uc", 'use "lib\\power.uc"\nprogram f(x: field) -> (r: field) { r = power(x) }')
    for parameters, expected in (({}, 9), ({"d": "2 + 3"}, 243)):
        rom = api.build(path, "microecc16", parameters=parameters)
        assert rom.run({"x": 3}).outputs == {"r": expected}


def test_users_declare_shapes_and_coordinates(write):
    text = """
        shape circle(radius) in plane { equation: x^2 + y^2 == radius^2 }
        coordinates plane(U, V) on circle { x = U; y = V }
        curve five on circle { field = GF(101); radius = 5; G = (3, 4) }
        program f(P: plane = G) -> (Q: plane) on circle { Q = (P.y, radius) }
    """
    assert api.build(write("f.uc", text), "dualfield").run({"P.U": 3, "P.V": 7}).outputs == {
        "Q.U": 7,
        "Q.V": 5,
    }
    with pytest.raises(api.UserError, match="not on the curve"):
        api.build(write("f.uc", text.replace("(3, 4)", "(3, 5)")), "dualfield")


def test_a_source_reads_alike_however_it_was_saved(write):
    clean = api.build(TOY, "dualfield").assembly
    text = TOY.read_text().replace("\n", "\r\n").replace("    ", "\t").rstrip()
    for saved in (text.encode("utf-16"), text.encode("utf-8-sig"), text.encode() + b" # caf\xe9"):
        assert api.build(write("toy.uc", saved), "dualfield").assembly == clean


def test_sqrt_is_the_smaller_root_and_the_words_of_contracts_stay_names(write):
    text = """formula old(given: field) -> (r: field)
        given sqrt: field
    { r = given * sqrt(500^2) }
    program f(x: field) -> (r: field) {
        given = old(x)
        r = given
    }"""
    assert load_program(write("f.uc", text), TOY).run({"x": X}).outputs == {"r": 500 * X % P}


@pytest.mark.parametrize(
    ("formula", "body"),
    [
        ("select(c: bit, u: field, v: field) -> (r: field) { r = v }", "r = select(1, x, y)"),
        ("bits(u: field) -> (r: field) { r = u }", "r = bits(y)"),
        ("cswap(c: bit, u: field, v: field) { check c }", "cswap(1, x, y); r = y"),
        (
            "reverse(u: scalar[1]) -> (v: scalar[1]) { v = 1 - u }",
            "r = x; for b in reverse(0) { r = select(b, y, x) }",
        ),
    ],
)
def test_a_formula_hides_the_built_in_of_its_name(write, formula, body):
    text = f"formula {formula}\nprogram f(x: field, y: field) -> (r: field) {{ {body} }}"
    assert load_program(write("f.uc", text), TOY).run({"x": X, "y": Y}).outputs == {"r": Y}
