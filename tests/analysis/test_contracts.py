import csv
import subprocess
import sys

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from support import BINARY_TOY, ROOT, TOY, multiples, nist_key_pairs, openssl_multiple, sampled
from ucurve import api
from ucurve.analysis.contracts import ContractTest, require_contracts
from ucurve.analysis.contracts.multiples import Multiples
from ucurve.language import load_program, load_programs
from ucurve.programs import library_modules

LADDER = (ROOT / "examples" / "ladder.uc").read_text("utf-8")
COZ = library_modules()["coz"].read_text("utf-8")


def contract_jobs(program):
    return ContractTest(program.routine, program.curve.geometry).jobs


def verdict(program, inputs, outputs):
    """A breach, or else whether the contract said anything of the job."""
    test = ContractTest(program.routine, program.curve.geometry)
    return test.breach(inputs, outputs) or ("holds" if test.passes else "says nothing")


def assert_only(program, inputs, outputs, name):
    assert verdict(program, inputs, outputs) == "holds"
    assert verdict(program, inputs, outputs | {name: outputs[name] ^ 1}).wrong == [name]


def test_against_openssl():
    program = load_program("hamburg_ladder", "p192")
    x, y = program.curve.generator
    assert_only(program, {"k": 3**30, "x": x, "y": y}, openssl_multiple("p192", 3**30), "qy")
    assert (
        verdict(program, {"k": 5, "x": x, "y": y + 1}, openssl_multiple("p192", 5))
        == "says nothing"
    )


def test_multiples_against_openssl():
    curve = load_program("hamburg_ladder", "p192").curve
    multiples, n = Multiples(curve.geometry), curve.order

    def expected(k):
        return tuple(openssl_multiple("p192", k % n).values()) if k % n else None

    known, unknown = multiples.of_generator(1234), expected(99)
    for k in (0, 1, 16, 17, 31, 32, -5, 2**100 - 1, 3**120, n - 1, n, n + 1):
        assert multiples.multiply(k, known) == expected(1234 * k)
        assert multiples.multiply(k, unknown) == expected(99 * k)


def test_a_binary_curve_against_nist():
    program, (k, qx, qy) = load_program("ld_ladder"), nist_key_pairs("B-163")[0]
    x, y = program.curve.generator
    assert_only(program, {"k": k, "x": x, "y": y}, {"qx": qx, "qy": qy}, "qx")


@pytest.mark.parametrize("x", sampled([9, 2], [2]))  # 2 is on the twist
def test_x25519_against_openssl(x):
    key, peer = (number.to_bytes(32, "little") for number in (7**90, x))
    shared = X25519PrivateKey.from_private_bytes(key).exchange(
        X25519PublicKey.from_public_bytes(peer)
    )
    outputs = {"qx": int.from_bytes(shared, "little")}
    assert_only(load_program("x25519"), {"k": 7**90, "x": x}, outputs, "qx")


def test_a_result_at_infinity_reads_as_zero():
    assert_only(load_program("x25519"), {"k": 1, "x": 1}, {"qx": 0}, "qx")  # a point of order 4


def test_lift_on_a_binary_curve_and_its_twist(write):
    text = """program f(x: field) -> (r: field) on binary_weierstrass ensures r == (4*lift(x)).x {
        r = x^2 + b/x^2
        r = r^2 + b/r^2
    }"""
    program = load_program(write("f.uc", text), BINARY_TOY)
    for x in range(1, 12):
        assert_only(program, {"x": x}, program.run({"x": x}).outputs, "r")


@pytest.mark.parametrize("row", sampled(range(12), [0, 5]))
def test_the_kummer_laws_against_published_vectors(row):
    lines = (ROOT / "tests" / "programs" / "kummer_vectors.csv").read_text("utf-8").splitlines()
    vector = {name: int(text, 16) for name, text in list(csv.DictReader(lines[2:]))[row].items()}
    program, p = load_program("kummer_ladder"), 2**127 - 1
    inputs = {"k": vector["k"], "x": 1}
    for name in "yzt":
        inputs |= {name: vector[name], f"w{name}": pow(vector[name], -1, p)}
    outputs = {"qx": 5} | {name: 5 * vector[name] % p for name in ("qy", "qz", "qt")}
    assert verdict(program, inputs, outputs) == "holds"
    assert verdict(program, inputs | {"wy": 1}, outputs) == "says nothing"
    assert verdict(program, inputs | {"k": 99}, outputs).wrong


def test_jobs_meet_requires_and_vary():
    p, jobs = 2**127 - 1, contract_jobs(load_program("kummer_ladder"))
    assert all(job[f"w{name}"] * job[name] % p == job["x"] for job in jobs for name in "yzt")
    assert len({job["wy"] for job in jobs}) >= 200
    assert jobs == contract_jobs(load_program("kummer_ladder"))


def test_jobs_reach_the_edges_and_stay_on_the_curve():
    jobs = contract_jobs(load_program("hamburg_ladder", TOY))
    assert {*range(65), *range(907, 973), 511, 512, 513, 1023} <= {job["k"] for job in jobs}
    assert {(job["x"], job["y"]) for job in jobs} <= set(multiples((2, 737), -3, 1019))


@pytest.mark.parametrize(
    ("module", "name"), [("hamburg_ladder", "hamburg_step"), ("x25519", "xDBLADD")]
)
def test_a_routine_is_judged_on_the_jobs_made_for_it(module, name):
    [program] = load_programs(module, routines=[name])
    job = contract_jobs(program)[0]
    outputs = program.run(job).outputs
    first = next(iter(outputs))
    assert verdict(program, job, outputs) == "holds"
    assert verdict(program, job, outputs | {first: outputs[first] ^ 1}).wrong == [first[0]]


def test_a_formula_is_not_blamed_for_its_degenerate_inputs():
    [chord] = load_programs("ld_ladder", routines=["chord"])
    x, y = chord.curve.generator
    inputs = {"P.X": x, "P.Y": y, "Q.X": x, "Q.Y": y}
    assert verdict(chord, inputs, chord.run(inputs).outputs) == "says nothing"


def test_there_are_no_jobs_for_a_contract_that_nothing_meets(write):
    path = write("f.uc", "program f(x: field) -> (r: field) requires x == x + 1 { r = x }")
    assert contract_jobs(load_program(path)) == []


def test_build_refuses_a_wrong_formula(write):
    with pytest.raises(api.UserError) as caught:
        api.build(write("f.uc", LADDER.replace("(a - 2)", "(a + 2)")), "microecc16")
    for part in (
        "f.uc:4:13",
        "`ensures R == 2*P` is false",
        "on curve25519, with P.X=0x",
        "R.x is",
    ):
        assert part in str(caught.value)


def zaddu_on(write, curve, text=COZ):
    return load_programs(write("f.uc", text), curve, routines=["DBLU", "ZADDU", "ZADDC", "rescale"])


@pytest.mark.parametrize("wrong", ["S.X = e^2 + (B + C)", "d = 0; S.X = e^2 - (B + C)"])
def test_a_wrong_or_empty_output_is_refused_on_a_small_curve_too(write, wrong):
    with pytest.raises(api.UserError, match="`ZADDU` breaks its contract"):
        require_contracts(zaddu_on(write, TOY, COZ.replace("S.X = e^2 - (B + C)", wrong, 1)))


@pytest.mark.parametrize("p", sampled([5, 7, 11, 13, 17, 23, 61, 257], [5, 13]))
def test_no_right_formula_is_refused_on_tiny_curves(write, p):
    def curve(shape, parameters):
        return write("c.uc", f"curve tiny on {shape} {{ field = GF({p}); {parameters} }}")

    for a, b in ((0, 1), (1, 0), (1, 1), (2, 1)):
        if (4 * a**3 + 27 * b**2) % p:
            require_contracts(zaddu_on(write, curve("weierstrass", f"a = {a}; b = {b}")))
    require_contracts(load_programs("x25519", curve("montgomery", "a = 1; b = 1"), (), ["xDBLADD"]))


@pytest.mark.thorough
def test_building_does_not_import_sympy():
    code = "import sys; from ucurve.analysis.contracts import require_contracts as r;"
    code += "from ucurve.language import load_programs as l; r(l('x25519'));"
    code += "sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
