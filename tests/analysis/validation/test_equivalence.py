"""Compiled ROMs are proved, and edits that show only on rare inputs are not."""

import re
from random import Random

import pytest
import random_kummer
import random_programs
from support import BINARY_TOY, TOY, TOY_FIELD, built, sampled
from ucurve import api

WIDTHS = (34, 68, 136)
KUMMER = [f"kummer-a{number}-w{width}" for number in (1, 2, 3, 4) for width in WIDTHS]
WEIERSTRASS = ("hamburg_ladder", "coz_ladder", "signed_window", "microecc_baseline", "p256_suite")
FULL_SIZE = [
    *((name, target, None) for name in WEIERSTRASS for target in ("microecc16", "dualfield")),
    ("hamburg_ladder", "microecc32", "p224"),
    ("hamburg_ladder", "dualfield", "secp256k1"),
    ("x25519", "dualfield", None),
    *(("ld_ladder", target, None) for target in ("picoblaze-d82", "picoblaze-d1", "dualfield")),
    *(
        (name, target, None)
        for name in ("kummer_ladder", "kummer_ladder_renes")
        for target in KUMMER
    ),
    *(("kummer_ladder_clustered", f"kummer-a4-w{width}", None) for width in WIDTHS),
]
IN_CI = [
    ("hamburg_ladder", "microecc16", None),
    ("ld_ladder", "picoblaze-d82", None),
    ("kummer_ladder_clustered", "kummer-a4-w136", None),
]


@pytest.mark.parametrize(
    ("name", "target", "curve"),
    [
        pytest.param(*case, marks=pytest.mark.thorough if case in IN_CI else pytest.mark.long)
        for case in FULL_SIZE
    ],
)
def test_the_library_is_proved(name, target, curve):
    result = built(name, target, curve).verify()
    assert (result.equivalent, result.ensures, result.constant_cycles) == (True, True, True)
    assert result.constant_opcodes is True
    assert result.constant_addresses is not target.startswith(("microecc", "dualfield"))


PROTECTED = [
    *("double_add", "double_add_always", "montgomery_ladder", "naf", "protected_naf"),
    *("coz_protected_naf", "coz_protected_naf_regular", "uniform_jacobian", "uniform_projective"),
    "x25519_verified",
]


@pytest.mark.long
@pytest.mark.parametrize("name", PROTECTED)
def test_the_protected_programs_are_proved(name):
    result = built(name, "dualfield").verify()
    is_regular = name in ("double_add_always", "montgomery_ladder", "x25519_verified")
    assert (result.equivalent, result.ensures, result.constant_cycles) == (True, True, is_regular)


@pytest.mark.parametrize(
    ("name", "level"),
    sampled(
        [(name, level) for name in WEIERSTRASS for level in "01s"],
        [("coz_ladder", "s")],
        pytest.mark.long,
    ),
)
def test_the_library_is_proved_on_a_small_curve(brief_self_check, name, level):
    result = api.build(name, "dualfield", curve=TOY, level=level).verify()
    assert result.passed and result.equivalent


@pytest.mark.parametrize(
    "seed", sampled(range(3), [0]) + sampled(range(3, 6), [], pytest.mark.long)
)
def test_random_programs_are_proved(write, brief_self_check, seed):
    path = write("main.uc", random_programs.Generator(seed).program())
    roomy = {"program.depth": 4096, "fields.target": "11:0"}
    target, curve, overrides = [
        ("microecc32", "p192", roomy),
        ("picoblaze-d82", "k163", {}),
        ("dualfield", "k163", roomy),
    ][seed % 3]
    assert api.build(path, target, curve=curve, level=1, overrides=overrides).verify().equivalent


@pytest.mark.thorough
def test_random_kummer_programs_are_proved_or_undecided(write, brief_self_check):
    """A tangle of choices that each cost a product can defeat the search."""
    verdicts = []
    for seed in range(4):
        overrides = random_kummer.machine(Random(seed), 2**61 - 1)
        path = write("main.uc", random_kummer.Generator(seed, 2**61 - 1).program())
        rom = api.build(path, "kummer-a1-w34", level=1, overrides=overrides)
        verdicts.append(rom.verify().equivalent)
    assert False not in verdicts and verdicts.count(True) >= 2


LOOPS = {
    "while": "while k > 3 { r, k = r^2 + x, k - 3 }",
    "rising": "for i in 2..k { r = r * x + field(i) }",
    "falling": "for i in reverse(0..k) { if i > j { r = r * x } else { r = r^2 } }",
    "nested": "for i in 0..k { for m in 0..j { r = r * x + 1 } }",
    "rejecting": "while k > 0 { r, k = r * x + 1, k - 1; reject if r == 0x7; check r != 0x9 }",
}


@pytest.mark.parametrize("loop", sampled(LOOPS, ["while", "rejecting"]))
@pytest.mark.parametrize("target", sampled(["dualfield", "picoblaze-d82"], ["dualfield"]))
def test_a_loop_of_any_length_is_proved_by_induction(write, brief_self_check, loop, target):
    text = (
        f"program f(k: scalar[6], j: scalar[3], x: field) -> (r: field) {{ r = x; {LOOPS[loop]} }}"
    )
    overrides = TOY_FIELD | {"datapath.digit": 4} if target == "picoblaze-d82" else {}
    rom = api.build(write("f.uc", text), target, curve=BINARY_TOY, level=1, overrides=overrides)
    assert rom.verify().equivalent


@pytest.fixture
def edited(write, tmp_path, brief_self_check):
    """Builds a body, changes its assembly, and verifies what that assembles to."""

    def edited(body, pattern, replacement, target="microecc32"):
        text = f"program f(secret k: scalar[200], x: field) -> (r: field) {{\n{body}\n}}"
        api.build(write("f.uc", text), target, level=1).save(tmp_path / "rom")
        path = tmp_path / "rom" / "program.asm"
        text, count = re.subn(pattern, replacement, path.read_text(), count=1)
        assert count == 1
        path.write_text(text)
        return api.asm(path, target).verify().verdicts[0]

    return edited


def test_a_limit_that_is_off_by_one_is_found(edited):
    verdict = edited("reject if k > 12345\nr = x", "12345", "12346")
    assert verdict.holds is False and verdict.witness[0]["k"] == 12346


def test_a_difference_on_one_element_is_found(edited):
    verdict = edited("r = x^2\nif x == 987654321 { r = r + 77 }", r", 77\b", ", 78")
    assert verdict.holds is False and verdict.witness[0]["x"] == 987654321
    assert verdict.place.endswith("f.uc:3") and "r + 77" in verdict.line


def test_a_missing_check_of_an_inputs_type_is_found(edited):
    verdict = edited("reject if k == 5\nr = x", r"(CGT .*; x > .*\n)\s*JT .*", r"\1")
    assert verdict.holds is False


def test_a_difference_in_a_late_round_of_an_open_loop_is_not_passed(edited):
    body = "j = k[0..10]\nr = x\nleaky for i in 0..j { if i == 600 { r = r + x }\nr = r^2 }"
    assert not edited(body, "600", "601").holds


def test_a_constant_that_a_rare_job_overwrites_is_not_trusted(edited):
    body = "r = x + 4242\nif k == 31337 { reject }"
    pattern = r"(?s)(\.data (\w+), 4242.*?CEQ[^\n]*\n)"
    assert edited(body, pattern, r"\1 JF on\nSUB \2, A45, B45\non:\n").holds is None


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"(CEQ .*\n)", r"\1JF on\nOUT A45\non:\n"),
        (r", checked", ""),
        (r"(CGT .*; x > .*\n)", r"\1spin: JT spin\n"),
    ],
)
def test_more_than_the_outputs_must_agree(edited, monkeypatch, pattern, replacement):
    monkeypatch.setattr("ucurve.analysis.validation.verdicts._SAMPLE_JOBS", 0)
    monkeypatch.setattr("ucurve.analysis.validation.runs.Run.examples", lambda *_: ())
    assert not edited("reject if x == 31337\nr = x^2", pattern, replacement).holds


def test_another_way_to_the_same_result_is_proved(write, tmp_path):
    source = write("f.uc", "program f(x: field, y: field) -> (r: field) { r = x^2 - y^2 }")
    api.build(source, "microecc16", level=1).save(tmp_path / "rom")
    path = tmp_path / "rom" / "program.asm"
    head = path.read_text().partition("MUL")[0]
    x, y, r = re.findall(r'put "\w", (\w+)', head)
    path.write_text(f"{head}SUB A20, {x}, {y}\nADD B20, {x}, {y}\nMUL {r}, A20, B20\nEND\n")
    result = api.asm(path, "microecc16", overrides={"data.forbidden_banks": []}).verify()
    assert result.equivalent


@pytest.mark.parametrize(
    ("target", "slot", "flaw"),
    [
        ("microecc32", 46, "modulus"),
        ("microecc32", 58, "correction 4"),
        ("microecc32", 59, "reduction commands"),
        ("dualfield", 60, "-1/modulus"),
    ],
)
def test_the_tables_of_the_alu_are_checked(write, tmp_path, monkeypatch, target, slot, flaw):
    monkeypatch.setattr("ucurve.analysis.validation.verdicts._SAMPLE_JOBS", 0)
    rom = api.build(write("f.uc", "program f(x: field) -> (r: field) { r = x^2 }"), target, level=1)
    for bank in ("data_a", "data_b"):
        rom._image.memories[bank].words[slot * rom._image.target.words_per_slot] ^= 2
    verdict = rom.verify().verdicts[0]
    assert verdict.holds is False and flaw in verdict.reason


@pytest.mark.thorough
def test_a_programs_own_contract_is_tested_against_the_group_law(write):
    text = """
    use library.coz_ladder
    program f(secret k: scalar[L]) -> (qx: field, qy: field) on weierstrass
        ensures (qx, qy) == k * G
    {
        qx, qy = coz_ladder(k, G.x, G.y)
        if k == n - 1 { qy = -qy }
    }"""
    result = api.build(write("f.uc", text), "dualfield", curve=TOY, level=1).verify()
    assert (result.equivalent, result.ensures, result.passed) == (True, False, False)
    assert result.verdicts[1].witness == [{"k": 970}]
