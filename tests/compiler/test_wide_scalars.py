"""Scalar arithmetic near the machine's modulus, where only a few inputs show a mistake."""

from itertools import product
from random import Random

import pytest
from support import OPENSSL, P256, sampled
from ucurve import api

N = OPENSSL["p256"].group_order
LANDMARKS = [1, 5, 2**128, N // 2, 2**255, 2**256 - N, N - 1, N, P256 - 1, P256, 2**256 - 1]
NEARBY = sorted({mark + step for mark in LANDMARKS for step in (-1, 0, 1)} - {2**256})


def expression(random, depth):
    """Text that means the same in the language and in Python."""
    if depth == 0:
        return random.choice(["u", "u", "v", f"(n - n + {random.choice(LANDMARKS)})"])
    a, b = expression(random, depth - 1), expression(random, random.randrange(depth))
    modulus = random.choice(["n", "n", "p", hex(2**255), hex(2**254), hex(N // 2)])
    return random.choice(
        [
            f"({a} + {b})",
            f"({a} - {b})",
            f"(({a} + {b}) % {modulus})",
            f"(({a} - {b}) % {modulus})",
            f"({a} % {modulus})",
            f"select({a} {random.choice(['<', '>=', '=='])} {b}, {b}, {a})",
        ]
    )


def check_one(path, seed, target):
    """False if the compiler refuses the program, as it must when it cannot bound a value."""
    random = Random(seed)
    text, limit = expression(random, random.randint(1, 3)), random.choice([N, P256, 2**255])
    path.write_text(
        "program f(u: scalar[256], v: scalar[256]) -> (r: scalar[256]) {\n"
        f"reject if u >= {limit} or v >= n\nr = {text}\n}}"
    )
    try:
        rom = api.build(path, target, level=random.choice("01"))
    except api.UserError as error:
        assert "narrow its range" in str(error) or "out of range" in str(error)
        return False
    names = {"n": N, "p": P256, "select": lambda c, a, b: a if c else b}
    code = compile(text, "generated", "eval")
    for u, v in product(NEARBY, repeat=2):
        expected = {"r": eval(code, names | {"u": u, "v": v})} if u < limit and v < N else {}
        assert rom.run({"u": u, "v": v}).outputs == expected, text
    return True


@pytest.mark.parametrize("target", sampled(["microecc16", "dualfield"], ["microecc16"]))
def test_what_compiles_agrees_with_pythons_integers(tmp_path, target):
    assert sum(check_one(tmp_path / "f.uc", seed, target) for seed in range(40)) >= 10
