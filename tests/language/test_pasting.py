"""Sources as papers, RFCs and Sage files have them: read as they are, or mended by their hints."""

import re
from itertools import product

import pytest
from support import P256, sampled
from ucurve import api

pytestmark = pytest.mark.usefixtures("brief_self_check")


def outputs(source, **values):
    (job,) = api.evaluate(source, values)
    return job.result.outputs


def with_hints_followed(text, error):
    """The text after a user has pasted each hint's line, and added the braces that it asks for."""
    lines = text.split("\n")
    closing = []
    for diagnostic in error.diagnostics:
        hint, number = diagnostic.hint, diagnostic.span.line
        if rewritten := re.match(r"write `(.*?)`(;|$)", hint):
            lines[number - 1] = rewritten[1]
        else:
            assert hint.endswith("delete this line"), hint
            lines[number - 1] = ""
        closing += map(int, re.findall(r"after line (\d+)", hint))
    for number in closing:
        lines[number - 1] = lines[number - 1].partition("#")[0] + " }"
    return "\n".join(lines)


def mended(write, text, **values):
    """The outputs after at most two rounds of errors."""
    for _ in range(2):
        try:
            return outputs(write("pasted.uc", text), **values)
        except api.UserError as error:
            text = with_hints_followed(text, error)
    return outputs(write("pasted.uc", text), **values)


def formula(body):
    return f"formula f(x: field, y: field, c: bit, k: scalar[8]) -> (r: field) {{\n{body}\n}}"


VALUES = {"x": 5, "y": 7, "c": 1, "k": 0b1010}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("r \N{LEFTWARDS ARROW} x \N{MIDDLE DOT} y \N{MINUS SIGN} x²", 10),
        ("r = \N{MINUS SIGN}x³ \N{MULTIPLICATION SIGN} 2", -250),
        ("r = x²^3 + x^2² + y * y⁻¹", 5**6 + 5**4 + 1),
        ("x₁ = x + 1; r = x1 * x₁.", 36),
        ("1. t = x * y\n2: t = t + 1\n(3) t = t * 2\n4) r = t\nStep 5: r = r + 1", 73),
        ("1. t = x  2. u = y  3. r = t * u", 35),
        ("1 r = 0\n2 for i in 0..2 {\n2.1 r = r + x\n}", 10),
        ("r = select(k \N{LESS-THAN OR EQUAL TO} 10 and x \N{NOT EQUAL TO} y, x, y)", 5),
        ("(u, v) = cswap(c, x, y)\nr = u - v", 2),
        ("x, y = cswap(c, x, y)\nr = x", 7),
        (
            "swap = 0\nswap = swap xor c\ncount = 1\ncount = count + swap\nr = field(k[count + 1])",
            1,
        ),
    ],
)
def test_notation_with_one_meaning(write, body, expected):
    assert outputs(write("f.uc", formula(body)), **VALUES) == {"r": expected % P256}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("r = 2(x + y)**2", 288),
        ("r = 3x²y + x y", 560),
        ("X1 = x; Y1 = y\nr = 2X1Y1^2 + x(y + 1)", 530),
        ("r = x\nr *= y + 1\nr -= x - y", 42),
        ("c ^= k[1]\nr = field(c)", 0),
        ("r = CMOV(x, y, c) + CMOV(x, y, not c) * 100", 507),
        ("r = pow(x + 1, 2)^2 * inv0(y) * y + field(sgn0(x))", 1297),
        ("r = x if c else y", 5),
        ("t = (k >> 3) & 1\nr = field(t)", 1),
        ("t := x, u := y,\nr <- t + u mod p", 12),
        ("r = 0\nfor i in range(3, 0, -1):\n    r = 10*r + field(i)\nr += 1", 322),
        ("r = 0\nFor i from 1 to 3 do\n    r = 10r + field(i)\nend for", 123),
        ("if c && !k[0]:\n    r = x\nelif c:\n    r = 0\nelse:\n    r = y", 5),
        ("If c = 1 then r = y else r = x", 7),
        ("λ = x + 1  // the slope here\nReturn λ² - 2y", 22),
        ("r = x\nreturn r", 5),
        (
            "if c == 0:\n  return x\nelif (y & 1) != 1:\n  return None\nelse:\n  return x*y % p",
            35,
        ),
    ],
)
def test_following_the_hints_keeps_the_meaning(write, body, expected):
    assert mended(write, formula(body), **VALUES) == {"r": expected}


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("r = 1/2x", 1),
        ("r = x/2(y + 1)", 1),
        ("X1 = x; Y1 = y\nr = 1/X1Y1", 2),
        ("r = b3 * x", 1),
        ("if c:\n    return x\nreturn y", 2),
        ("if c {\nreturn x\n}\nr = y", 2),
        ("r = x\nif c:\n    return r\nr = y", 3),
        ("for i in range(2):\n    if c:\n        return x", 3),
        ("if c { return x }\nr = y", 1),
    ],
)
def test_no_hint_offers_what_would_change_the_meaning(write, body, line):
    with pytest.raises(api.UserError) as caught:
        outputs(write("f.uc", formula(body)), **VALUES)
    (hint,) = (each.hint for each in caught.value.diagnostics if each.span.line == line + 1)
    assert not re.search("^write `|delete this line|did you mean", hint)


def test_a_function_of_python_s(write):
    text = """def f(X1, k):
        A = X1**2; B = 4
        if (k >> 1) & 1:
            return (A + B, A*B)
        else:
            return A, B
    """
    assert mended(write, text, X1=3, k=2) == {"result1": 13, "result2": 36}


LADDER = """\
const bits = 255
const a24 = 121665
program ladder(secret k: scalar[255], u: field) -> (r: field) on curve25519 {
x2 = 1
z2 = 0
x3 = u
z3 = 1
swap = 0
For t = bits-1 down to 0:
    kt = (k >> t) & 1
    swap ^= kt
    // Exchange the two points if the bit has changed.
    (x2, x3) = cswap(swap, x2, x3)
    (z2, z3) = cswap(swap, z2, z3)
    swap = kt
    S = (x2 + z2)^2; D = (x2 - z2)^2
    L = (x3 - z3)(x2 + z2); R = (x3 + z3)(x2 - z2)
    x3, z3 = (L + R)^2, u * (L - R)^2
    x2, z2 = S * D, (S - D) * (S + a24 * (S - D))
(x2, x3) = cswap(swap, x2, x3)
(z2, z3) = cswap(swap, z2, z3)
Return x2 * (z2^(p - 2))
}
"""


def test_a_ladder_in_the_notation_of_rfc_7748(write):
    """The first step of the RFC's iterated vector, with its scalar clamped."""
    expected = "422c8e7a6227d7bca1350b3e2bb7279f7897b87bb6854b783c60e80311ae3079"
    found = mended(write, LADDER, k=2**254 + 8, u=9)
    assert found["r"].to_bytes(32, "little").hex() == expected


PLAIN = {
    "a difference after reject": ("reject if u < v; r = u - v", lambda u, v, c: u - v),
    "a difference in each arm": (
        "if u > v { r = u - v - 1 } else { r = v - u }",
        lambda u, v, c: u - v - 1 if u > v else v - u,
    ),
    "a chain of relations": (
        "w = v + c; reject if u < w; reject if u == w; r = u - v - 1",
        lambda u, v, c: u - v - 1 if u > v + c else -1,
    ),
    "a guard on a sum": ("reject if u + v > 9; r = 9 - u - v", lambda u, v, c: 9 - u - v),
    "a sum before its guard": (
        "i = u + 250; r = 0; if u < 6 { r = i }",
        lambda u, v, c: u + 250 if u < 6 else 0,
    ),
    "a product before its guard": (
        "i = u * 60; reject if u > 4; r = i",
        lambda u, v, c: u * 60 if u <= 4 else -1,
    ),
    "sorted by a swap": ("cswap(u < v, u, v); r = u - v", lambda u, v, c: abs(u - v)),
    "sorted by an if": ("if u < v { u, v = v, u }; r = u - v", lambda u, v, c: abs(u - v)),
    "sorted by selections": (
        "r = select(u > v, u, v) - select(u < v, u, v)",
        lambda u, v, c: abs(u - v),
    ),
    "a loop's condition": (
        "w = v + 1; while u >= w { u = u - w }; r = w - u",
        lambda u, v, c: (v + 1) - u % (v + 1),
    ),
    "literals through select": (
        "r = u + select(c, 128, 0) + 2 * select(u > v, 1, select(c, 3, 4))",
        lambda u, v, c: u + 128 * c + 2 * (1 if u > v else 4 - c),
    ),
    "an exponent": (
        "r = 0; for j in 0..3 { r = r + 4^j * u[j] }",
        lambda u, v, c: int(f"{u:b}", 4),
    ),
    "a width and a slice": (
        "r = 0; for j in 1..4 { w: scalar[j] = u[0..j]; r = r + w }",
        lambda u, v, c: u % 2 + u % 4 + u % 8,
    ),
    "nested exponents": (
        "r = u; for i in 0..3 { for j in 0..i { r = r + 2^j } }",
        lambda u, v, c: u + 4,
    ),
    "a tuple in either arm": (
        "P: affine = (field(u), 1); if c { Q = P } else { Q = (field(v), 2) }\n"
        "if c { S = (Q.Y, Q.X) } else { S = Q }; r = scalar(S.Y)[0..8]",
        lambda u, v, c: u if c else 2,
    ),
    "a literal in one arm": ("if c { m = 0 } else { m = u }; r = m", lambda u, v, c: u * (1 - c)),
}


@pytest.mark.parametrize("name", sampled(PLAIN, slice(None, None, 2)))
def test_what_is_plainly_right_builds(write, name):
    """A negative expectation stands for a rejection."""
    body, expected = PLAIN[name]
    text = f"program f(u: scalar[3], v: scalar[3], c: bit) -> (r: scalar[8]) {{ {body} }}"
    rom = api.build(write("f.uc", text), "dualfield", level=1)
    for u, v, c in product(range(8), range(8), range(2)):
        wanted = expected(u, v, c)
        assert rom.run({"u": u, "v": v, "c": c}).outputs == ({"r": wanted} if wanted >= 0 else {})


def test_a_literal_in_a_selection_is_not_reduced(write):
    text = """program f(y: field, c: bit) -> (s: scalar[256], m: mod[n]) on curve25519 {
        s = scalar(y) + select(c, 2^255, 0)
        m = mod(select(c, -1, 1), n)
    }"""
    order = 2**252 + 27742317777372353535851937790883648493
    rom = api.build(write("f.uc", text), "ecc256", level=1)
    assert rom.run({"y": 3, "c": 1}).outputs == {"s": 2**255 + 3, "m": order - 1}
