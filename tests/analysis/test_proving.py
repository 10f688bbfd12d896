import re
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest
from support import ROOT, cases, sampled
from ucurve import api
from ucurve.analysis.proving import prove_source
from ucurve.analysis.proving.proofs import prove_subject
from ucurve.diagnostics import Source
from ucurve.language.subjects import load_subjects
from ucurve.programs import library_modules

CASES = dict(cases(Path(__file__).parent / "proofs.cases"))
LADDER = (ROOT / "examples" / "ladder.uc").read_text("utf-8")
STEP = LADDER[: LADDER.index("program")]
ONLY_TESTED = {
    *("validate", "fixed_length", "odd_multiples"),
    *("multiply", "multiply_verified", "trace_factor", "shared_z_ladder"),
    *("gray_code", "nearest_n", "sum_of_indices", "quadratic_root"),
    *("lower_half", "top_bit", "tripled", "recode", "rounds", "ML_V"),
    *("wide_sum", "blind", "bit_of", "key_bit", "is_due", "count", "counted", "reference"),
    *("hamburg_multiple", "coz_multiple", "multiple", "generator_multiple", "reduced", "encoded"),
    *("table_limit", "most_tables", "comb_tables", "comb_column", "prepared_tables"),
    *("encode", "decode", "try_decode", "compress", "decompress"),
}
STRAIGHT_PROGRAMS = {
    *("ld_ladder_join", "ld_ladder_join_verified", "validate_public_key", "check_key"),
}
SLOW = [
    name
    for name in library_modules()
    if re.search("double_add|naf$|regular|uniform($|_[jp])|^mont", name)
    or name in ("x25519_verified", "p256_suite", "kummer_ladder", "kummer_ladder_clustered")
    or name in ("ecdsa", "eddsa", "eddsa_points", "fixed_base", "x448", "caliptra_p384")
]
"""Programs that tests of their own run on every scalar, or that vary another one."""
QUICK = ("coz", "hamburg_ladder", "ld_ladder", "kummer_ladder", "x25519")
NO_LIMIT = float("inf")


def proofs(text, timeout=NO_LIMIT):
    return list(prove_source(Source("case.uc", text), timeout))


def is_expected_to_be_proved(subject):
    name = subject.declaration.name.text
    return name in STRAIGHT_PROGRAMS if subject.declaration.is_program else name not in ONLY_TESTED


def is_provable(subject):
    return is_expected_to_be_proved(subject) and bool(subject.declaration.contract.ensures)


@pytest.mark.parametrize("name", CASES)
def test_verdicts(name):
    assert {proof.verdict for proof in proofs(CASES[name])} == {name.split(":")[0]}


@pytest.mark.parametrize("module", sampled(library_modules(), QUICK))
def test_the_library_is_proved(module):
    for subject in filter(is_provable, load_subjects(module)):
        proof = prove_subject(subject, module, NO_LIMIT)
        assert proof.verdict == "proved", proof


@pytest.mark.parametrize(
    "module",
    [
        *sampled([name for name in library_modules() if name not in SLOW], ["prime_order"]),
        *sampled(SLOW, [], pytest.mark.long),
    ],
)
def test_the_rest_of_the_library_passes_its_tests(module):
    for subject in load_subjects(module):
        if not is_provable(subject):
            proof = prove_subject(subject, module, NO_LIMIT)
            has_contract = subject.declaration.contract.ensures
            assert proof.verdict == ("tested" if has_contract else "skipped"), proof


@pytest.mark.thorough
def test_only_the_routines_of_a_fixed_controller_lack_a_contract():
    lacking = {
        module
        for module in library_modules()
        for subject in load_subjects(module)
        if not subject.declaration.contract.ensures and is_expected_to_be_proved(subject)
    }
    assert lacking == {"caliptra_p384"}


def test_the_manual_lists_what_is_only_tested():
    table = (ROOT / "docs" / "proving.md").read_text("utf-8").partition("why it is not proved")[2]
    assert set(re.findall(r"`(\w+)`", table)) == ONLY_TESTED


def mutants(module):
    """Each has one operator changed in the arithmetic of one formula."""
    text = library_modules()[module].read_text("utf-8")
    for index, subject in enumerate(load_subjects(module)):
        if not is_provable(subject):
            continue
        start = text.index("\n{", subject.declaration.span.start)
        ignored = r"#.*|\[.*?\]|\bcheck .*"  # a wrong `check` gives no wrong output
        body = re.sub(ignored, lambda m: " " * len(m[0]), text[: text.index("\n}", start)])
        for found in re.compile(r"(?<=[\w)] )[-+]|\*").finditer(body, start):
            other = {"+": "*", "-": "+", "*": "+"}[found[0]]
            yield index, text[: found.start()] + other + text[found.end() :]


@pytest.mark.parametrize(
    ("module", "count"),
    [
        *((module, 4) for module in QUICK),
        *(pytest.param(module, 8, marks=pytest.mark.thorough) for module in library_modules()),
        *(pytest.param(module, 40, marks=pytest.mark.long) for module in library_modules()),
    ],
)
def test_mutated_formulas_are_refuted(module, count):
    every = list(mutants(module))
    for index, text in Random(1).sample(every, min(count, len(every))):
        subject = list(load_subjects(Source(module, text)))[index]
        proof = prove_subject(subject, module, NO_LIMIT)
        if proof.formula == "chord_verified" and proof.verdict == "unknown":
            assert "is not rejected" in proof.reason  # its own check refuses every wrong result
        else:
            assert proof.verdict == "refuted", proof


def test_a_counterexample_is_one_by_the_schoolbook_law():
    [proof] = proofs(STEP.replace("(a - 2) / 4", "(a + 2) / 4"))
    breach = proof.counterexample
    p = int(re.search(r"GF\((\w+)\)", breach.curve)[1], 16)
    a, x = breach.inputs["a"], breach.inputs["P.X"] * pow(breach.inputs["P.Z"], -1, p)
    doubled = (x * x - 1) ** 2 * pow(4 * x * (x * x + a * x + 1), -1, p) % p
    found = breach.outputs["R.X"] * pow(breach.outputs["R.Z"], -1, p) % p
    assert (breach.wrong, breach.span.text) == (["R"], "R == 2*P")
    assert breach.differences == {"R.x": (found, doubled)}
    assert found != doubled


def test_one_wrong_output_of_a_tuple_is_named():
    text = library_modules()["hamburg_ladder"].read_text("utf-8").replace("Y = s^2", "Y = s")
    subjects = {s.declaration.name.text: s for s in load_subjects(Source("case.uc", text))}
    assert prove_subject(subjects["hamburg_setup"], "", NO_LIMIT).counterexample.wrong == ["Y"]


def test_cost_and_degenerate_inputs():
    [proof] = proofs(STEP)
    assert proof.cost == {"M": 5, "S": 4, "A": 10, "I": 0, "C": 1, "P": 0}
    assert {"D.X", "P.x", "P.x^2 + P.x*a + 1"} <= set(proof.degenerate)
    [proof] = proofs(CASES["proved: a relation is assumed of inputs and shown of outputs"])
    assert proof.degenerate == ["P.x*P.y*Q.x*Q.y*d + 1", "P.x*P.y*Q.x*Q.y*d - 1"]


@pytest.mark.parametrize(
    ("contract", "body", "zero"),
    [
        ("requires x / y == 0 ensures r == 0", "r = x", "y"),
        ("requires (x - 1) / (x - 2) == 0 ensures r == 1", "r = x", "x - 2"),
        ("requires ratio(x, y) == 0 ensures r == 0", "r = x", "y"),
        (
            "requires y^2*x^2 - x^2 + y^2 + 2*y - 3 == 0 ensures r == 0",
            "r = (y + 1)*x^2 + y + 3",
            "y - 1",
        ),
        ("ensures r == x", "r = x; if a == 0 { r = x * y / y }", "y"),
        ("ensures r == ratio(x, y) * y", "r = x", "y"),
    ],
)
def test_where_a_claim_is_false_is_among_the_exceptions(contract, body, zero):
    _, proof = proofs(
        "formula ratio(x: field, y: field) -> (r: field) { r = x / y }\n"
        f"formula f(x: field, y: field) -> (r: field) on weierstrass {contract} {{ {body} }}"
    )
    assert (proof.verdict, zero in proof.degenerate) == ("proved", True), proof


def test_a_claim_that_holds_only_by_an_output_at_infinity_is_noted():
    head = "formula f(P: jacobian) -> (R: jacobian) ensures R.X * P.Z^2 == P.X * R.Z^2"
    [empty], [honest] = proofs(head + " { R = (0, 1, 0) }"), proofs(head + " { R = P }")
    assert "`R` is at infinity" in empty.reason
    assert (honest.verdict, honest.reason) == ("proved", None)


def test_a_proof_of_the_generic_path_says_so():
    [proof] = proofs(
        "formula f(x: field) -> (r: field) ensures r == x { r = select(x == 0, 0, x) }"
    )
    assert (proof.verdict, proof.degenerate) == ("proved", ["x"])
    assert "generic path" in proof.reason


@pytest.mark.parametrize("timeout", [0, 0.2])
def test_the_time_limit_stops_a_proof_that_would_never_end(timeout):
    head = "formula f(x: field, y: field, z: field) -> (r: field) ensures r == (x + y + z)^9000 + 1"
    [proof] = proofs(head + " { r = 1 + (x + y + z)^9000 }", timeout)
    assert (proof.verdict, "time limit" in proof.reason) == ("unknown", True)


def test_a_file_as_people_save_it(write):
    [clean] = proofs(STEP)
    for encoding in ("utf-8-sig", "utf-16"):
        path = write("step.uc", STEP.replace("\n", "\r\n").encode(encoding))
        assert list(api.prove(path)) == [replace(clean, file=str(path))]


@pytest.mark.thorough
def test_the_command_goes_on_after_a_bad_file(ucurve, write):
    write("all/a.uc", "formula f(")
    write("all/b.uc", STEP.replace("DA - CB", "DA + CB"))
    write("all/deeper/c.uc", CASES["tested: a loop over a scalar"] + STEP)
    done = ucurve("prove", "all", "absent.uc", "--json", status=2)
    verdicts = [record["verdict"] for record in done.records]
    assert verdicts == ["unreadable", "refuted", "proved", "unreadable"]
    assert done.records[1]["counterexample"]["wrong"] == ["S"]
    assert "a.uc:1:11: error" in done.stderr
    assert "f on p256 is tested, not proved" in done.stderr


@pytest.mark.thorough
def test_exit_statuses(ucurve, write):
    ucurve("prove", ROOT / "examples" / "ladder.uc", "hamburg_ladder")
    assert (
        "`R` is wrong"
        in ucurve("prove", write("a.uc", STEP.replace("- 2", "+ 2")), status=1).stdout
    )
    assert "unknown" in ucurve("prove", "coz", "--timeout", "0", status=1).stdout
    assert "nothing to prove" in ucurve("prove", ROOT / "examples" / "toy.uc", status=2).stderr
    ucurve("prove", "coz", "--timeout", "-1", status=2)
