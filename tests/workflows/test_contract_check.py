"""A program that breaks its own `ensures` is not built, and `prove` and `verify` agree."""

import re

import pytest
from support import PRIMES, ROOT, TOY, multiples, openssl_multiple, sampled
from ucurve import api

WRONG = ROOT / "tests" / "analysis" / "wrong_programs"
MULTIPLES = list(multiples((2, 737), -3, 1019))
CHORD = """program chord(P: affine, Q: affine) -> (R: affine) on weierstrass
    ensures R == P + Q
{{
    {}
    slope = (Q.y - P.y) / (Q.x - P.x)
    x = slope^2 - P.x - Q.x
    R = (x, slope*(P.x - x) - P.y)
}}"""
PLANTED = """use library.coz_ladder
program f(secret k: scalar[L], x: field = G.x, y: field = G.y) -> (qx: field, qy: field)
    on weierstrass
    ensures (qx, qy) == k * (x, y)
{{
    reject if k >= n
    qx, qy = coz_ladder(k, x, y)
    if {} {{ qy = -qy }}
}}"""
TAGGED = """program f(secret key: field, tag: field) -> (r: field)
    ensures r == key
{{
    reject if scalar(key^3 + 77)[0..128] != scalar(tag)[0..128]
    r = {}
}}"""


def refusal(source, **options):
    with pytest.raises(api.UserError) as caught:
        api.build(source, "dualfield", **{"level": 1} | options)
    return str(caught.value)


def witness(message):
    inputs = re.search(r"note: on \w+, with (.*)", message)[1]
    return {name: int(value, 16) for name, value in re.findall(r"([\w.]+)=(\w+)", inputs)}


def test_a_false_claim_is_refused_with_what_came_and_what_should_have():
    message = refusal(WRONG / "false_ensures.uc")
    x, p = witness(message)["x"], PRIMES["p256"]
    assert "false_ensures.uc:2:13: error: `sq` breaks its contract" in message
    assert f"r is {pow(x, 3, p):#x}, not {pow(x, 2, p):#x}" in message


def test_a_missing_swap_is_refused():
    assert "`ensures qx == (k * lift(x)).x` is false" in refusal(WRONG / "missing_swap.uc")


def test_a_table_entry_at_infinity_is_refused():
    message = refusal(WRONG / "key_is_minus_g.uc")
    job, generator = witness(message), openssl_multiple("p256", 1)
    assert (job["x"], job["y"]) == (generator["qx"], PRIMES["p256"] - generator["qy"])
    assert f"not {openssl_multiple('p256', abs(job['u1'] - job['u2']))['qx']:#x}" in message


def test_a_window_whose_last_sum_doubles_is_refused():
    message = refusal(WRONG / "window_last_addition.uc", curve="p224")
    assert witness(message)["k"] == 26
    assert f"qx is 0x0, not {openssl_multiple('p224', 26)['qx']:#x}" in message


@pytest.mark.parametrize(
    "condition",
    sampled(
        [
            "k == 64",
            "k == n - 64",
            "k == 2^101",
            "k == 2^190 + 1",
            "k == 2^77 - 1",
            "k[0..128] == 0x55555555555555555555555555555555",
            "x == 0",
            "x == G.x and y != G.y",
            "x == 0xdafebf5828783f2ad35534631588a3f629a70fb16982a888",  # of 2G
        ],
        ["k == n - 64", "x == 0"],
    ),
)
def test_a_fault_at_one_dangerous_input_is_found(write, condition):
    message = refusal(write("f.uc", PLANTED.format(condition)), curve="p192")
    assert "so `qy` is wrong" in message


@pytest.mark.parametrize(
    ("guard", "sign"), [("reject if Q.x == P.x and Q.y != P.y", 1), ("reject if P == Q", -1)]
)
def test_the_terms_of_a_sum_are_tried_equal_and_opposite(write, guard, sign):
    job = witness(refusal(write("f.uc", CHORD.format(guard))))
    assert (job["P.X"], job["P.Y"]) == (job["Q.X"], sign * job["Q.Y"] % PRIMES["p256"])


def test_a_sum_that_rejects_or_excludes_its_exceptions_is_built(write):
    excluded = CHORD.format("").replace("    ensures", "    requires P.x != Q.x\n    ensures")
    for text in (CHORD.format("reject if P.x == Q.x"), excluded):
        assert api.build(write("f.uc", text), "dualfield", level=1).warnings == []


@pytest.mark.thorough
def test_build_prove_and_verify_find_the_same_job(write, brief_self_check, monkeypatch):
    source = write("f.uc", TOY.read_text().split("# No shape")[0] + PLANTED.format("k == 513"))
    verdict = next(
        v for v in api.build(source, "dualfield").verify().verdicts if v.check == "ensures"
    )
    (proof,) = api.prove(source)
    monkeypatch.undo()
    assert (verdict.holds, proof.verdict) == (False, "refuted")
    assert verdict.witness[0] == proof.counterexample.inputs == witness(refusal(source))
    assert verdict.witness[0]["k"] == 513


def test_a_program_that_accepts_no_random_job_needs_the_users(write):
    key = 0xC0FFEE1234
    jobs = write("jobs.csv", f"key,tag\n{key:#x},{key**3 + 77:#x}\n")
    right, wrong = write("right.uc", TAGGED.format("key")), write("wrong.uc", TAGGED.format("tag"))
    assert "is not tested" in api.build(wrong, "dualfield", level=1).warnings[0]
    assert api.build(right, "dualfield", level=1, inputs=jobs).warnings == []
    message = refusal(wrong, inputs=jobs)
    assert "`ensures r == key` is false" in message
    assert "in the job at " in message
    assert f"key={key:#x}" not in message


@pytest.mark.thorough
def test_the_users_expectations_are_checked(write, ucurve, tmp_path):
    qx, qy = MULTIPLES[4]
    write("good.csv", f"k,qx,qy,status\n5,{qx},{qy},\n0,,,rejected\n")
    write("bad.jsonl", f'{{"k": 5, "qx": {qx}}}\n{{"k": 5, "qy": {qy + 1}}}\n')
    command = "build", "coz_ladder", "-t", "dualfield", "-c", TOY, "-O", "1", "--inputs", "good.csv"
    error = ucurve(*command, "--inputs", "bad.jsonl", status=2).stderr
    assert "`coz_ladder` fails the job at bad.jsonl:2" in error
    assert f"qy is {qy:#x}, not {qy + 1:#x}" in error
    assert not (tmp_path / "build").exists()
    ucurve(*command, "--depfile", "rom.d")
    assert "good.csv" in (tmp_path / "rom.d").read_text()
    assert not list((tmp_path / "build").rglob("good.csv"))


def test_a_file_is_for_the_entries_that_can_read_it(write):
    text = "".join(
        f"program {name}({port}: field) -> (r: field) {{ r = {port}^{power} }}\n"
        for name, port, power in [("square", "x", 2), ("cube", "x", 3), ("other", "u", 4)]
    )
    source, squares = write("f.uc", text), write("squares.csv", "x,r\n3,9\n")
    assert "`cube` fails the job" in refusal(source, inputs=squares)
    assert "`other` fails the job" in refusal(source, inputs=write("u.csv", "u,r\n3,9\n"))
    assert "did you mean `square`" in refusal(source, inputs=f"sqare={squares}")
    assert "v.csv:1" in refusal(source, inputs=write("v.csv", "v\n3\n"))
    assert api.build(source, "dualfield", level=1, inputs=f"square={squares}").warnings == []


def test_long_tests_report_their_progress(write):
    news = []
    source = write("f.uc", PLANTED.format("k == n"))
    api.build(
        source, "dualfield", curve=TOY, level=1, test_progress=lambda *told: news.append(told)
    )
    done, total = zip(*(told[1:] for told in news if told[0] == "testing f"), strict=True)
    assert done == tuple(range(total[0]))
    assert total[0] > 400
