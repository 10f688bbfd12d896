"""Compiled ROMs are proved, and edits that show only on rare inputs are not."""

import re
from itertools import product
from random import Random

import pytest
import random_kummer
import random_programs
from support import BINARY_TOY, TOY, TOY_FIELD, sampled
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
THOROUGH = [
    ("hamburg_ladder", "microecc16", None),
    ("ld_ladder", "picoblaze-d82", None),
    ("kummer_ladder_clustered", "kummer-a4-w136", None),
]


@pytest.mark.parametrize(
    ("name", "target", "curve"),
    [
        pytest.param(*case, marks=pytest.mark.thorough if case in THOROUGH else pytest.mark.long)
        for case in FULL_SIZE
    ],
)
def test_the_library_is_proved(brief_self_check, name, target, curve):
    result = api.build(name, target, curve=curve).verify()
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
def test_the_protected_programs_are_proved(brief_self_check, name):
    result = api.build(name, "dualfield").verify()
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


MACHINES = {
    "prime": ("dualfield", "p256"),
    "binary": ("dualfield", "b163"),
    "no_adder": ("microecc16", "p256"),
    "coprocessor": ("picoblaze-d82", "b163"),
}


def on_machines(cases, quick):
    """Each case on one machine and level, which differ from case to case; `long` has the rest."""
    everything = list(product(cases, MACHINES, "01s2"))
    names, usual = list(MACHINES), [(case, machine, "1") for case, machine in quick]
    for number, case in enumerate(cases):
        usual.append((case, names[number % len(names)], "01s"[number % 3]))
    rest = [case for case in everything if case not in usual]
    return sampled(dict.fromkeys(usual), slice(len(quick))) + sampled(rest, [], pytest.mark.long)


def is_proved(write, text, machine, level):
    target, curve = MACHINES[machine]
    return api.build(write("f.uc", text), target, curve=curve, level=level).verify().equivalent


STEADY_LOOPS = {
    "delayed": "for i in 0..j { r = s - y; s = x + 7 }",
    "delayed_twice": "for i in 0..j { r = s - y; s = t; t = x + 7 }",
    "constant": "while j > 0 { r = r * s; s = 5; j = j - 1 }",
    "equal": "for i in 0..j { r = r * s + t; s = r^2; t = r^2 }",
    "swapped_equals": "s = y; for i in 0..j { r = r * s + t; s, t = t, s }",
    "recomputed": "for i in 0..j { r = r + s; if c { s = x * y } }",
    "nested": "for i in 0..j { for m in 0..j { r = r * s; s = x + 7 }; t = t * s }",
    "under_a_test": "if c { for i in 0..j { r = r * select(c, x, y) + s; s = r^2 } }",
    "two_alike": "for i in 0..j { for m in 0..9 { r = r^2 + x } }; for i in 0..j { t = t^2 }",
    "starts_like_the_counter": "for i in 0..j { if i > 2 { s = x + 7 }; r = r * s }",
}


@pytest.mark.parametrize(
    ("loop", "machine", "level"),
    on_machines(STEADY_LOOPS, [("delayed", "prime"), ("equal", "no_adder")]),
)
def test_variables_that_settle_or_stay_equal_are_proved(
    write, brief_self_check, loop, machine, level
):
    text = f"""
    program f(x: field, y: field, j: scalar[3], c: bit) -> (r: field, s: field, t: field) {{
        r = x; s = 1; t = y
        {STEADY_LOOPS[loop]}
    }}"""
    assert is_proved(write, text, machine, level)


def test_a_status_that_is_a_checksum_of_a_bit_is_proved(write, brief_self_check):
    text = "program f(x: field, y: field) -> (c: bit) { c = x == y; check x * y != 1 }"
    assert is_proved(write, text, "coprocessor", "1")


REMAINDERS = {
    "wrapped_difference": "field((k - 3) % 2048)",
    "then_products": "field((k - 1000) % 2048)^2 * x + x",
    "two_scalars": "field((k - j) % 2048) * x",
    "dividend_itself": "field(k % 1500) * x + 1",
    "long_division": "field(k % 7) * x",
    "two_moduli": "field((k - j) % 1000) * field((k + j) % 777)",
    "few_values": "field((k - 3) % 4) * x",
    "parity": "select((k + 1) % 2 == 1, x, x^2)",
    "gathered_bits": "field((5 - k) % 64) * x",
    "compared": "select((k - 3) % 2048 > j, x, x^2)",
    "in_range_anyway": "field((j - select(k > j, j, k) + k) % 4096) * x",
    "nested": "field(((k - 3) % 2048 + j) % 1999) * x",
}


@pytest.mark.parametrize(
    ("remainder", "machine", "level"),
    on_machines(REMAINDERS, [("wrapped_difference", "binary"), ("then_products", "prime")]),
)
def test_a_remainder_is_proved(write, brief_self_check, remainder, machine, level):
    head = "program f(k: scalar[11], j: scalar[11], x: field) -> (r: field)"
    assert is_proved(write, f"{head} {{ r = {REMAINDERS[remainder]} }}", machine, level)


DOUBLE_AND_ADD = "r = (r + r) % m; if bit { r = (r + u) % m }"
MODULAR_LOOPS = {
    "product": (2**160 - 47, DOUBLE_AND_ADD),
    "small_modulus": (251, DOUBLE_AND_ADD),
    "power_of_two": (2**32, DOUBLE_AND_ADD),
    "difference": (2**160 - 47, "r = (r + r) % m; if bit { r = (r - u) % m }"),
    "one_remainder": (2**160 - 47, "r = (2*r + select(bit, u, 0)) % m"),
    "decimal": (1000003, "r = (10*r + bit) % m"),
    "count": (23, "if bit { r = (r + 5) % m }"),
    "negative": (65537, "r = (u - r - r - bit) % m"),
    "negative_bits": (256, "r = (u - r - r - bit) % m"),
}


@pytest.mark.parametrize(
    ("loop", "machine", "level"), on_machines(MODULAR_LOOPS, [("difference", "no_adder")])
)
def test_a_chain_of_remainders_is_proved(write, brief_self_check, loop, machine, level):
    modulus, body = MODULAR_LOOPS[loop]
    word = f"scalar[{modulus.bit_length()}]"
    text = f"""
    program f(secret u: {word}, secret v: scalar[20]) -> (r: {word}) {{
        const m = {modulus}
        reject if u >= m
        r = 0
        for bit in v {{ {body} }}
    }}"""
    assert is_proved(write, text, machine, level)


@pytest.mark.parametrize("width", sampled([4, 256], [4]))
def test_a_product_modulo_the_group_order_is_proved(write, brief_self_check, width):
    text = f"""
    program mul_n(secret u: scalar[256], secret v: scalar[{width}]) -> (r: scalar[256]) on p256 {{
        reject if u >= n
        r = 0
        for bit in v {{
            r = (r + r) % n
            if bit {{ r = (r + u) % n }}
        }}
    }}"""
    result = api.build(write("f.uc", text), "dualfield").verify()
    assert result.equivalent and result.constant_cycles


@pytest.mark.long
def test_a_loop_of_25600_rounds_is_proved(write, brief_self_check):
    text = """
    program rounds(secret x: field, y: field) -> (r: field) {
        r = x
        for i in 0..25600 { r, y = r*r*r + y, r }
    }"""
    assert api.build(write("f.uc", text), "microecc32").verify().passed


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
    sampled(
        [
            (r"(CEQ .*\n)", r"\1JF on\nOUT A45\non:\n"),
            (r", checked", ""),
            (r"(CGT .*; x > .*\n)", r"\1spin: JT spin\n"),
        ],
        slice(2),
    ),
)
def test_more_than_the_outputs_must_agree(edited, monkeypatch, pattern, replacement):
    monkeypatch.setattr("ucurve.analysis.validation.verdicts._SAMPLE_JOBS", 0)
    monkeypatch.setattr("ucurve.analysis.validation.runs.SymbolicRun.examples", lambda *_: ())
    monkeypatch.setattr("ucurve.analysis.validation.explorer._MOST_STEPS", 10_000)
    assert not edited("reject if x == 31337\nr = x^2", pattern, replacement).holds


def test_another_way_to_the_same_result_is_proved(write, tmp_path):
    source = write("f.uc", "program f(x: field, y: field) -> (r: field) { r = x^2 - y^2 }")
    api.build(source, "microecc16", level=1).save(tmp_path / "rom")
    path = tmp_path / "rom" / "program.asm"
    head, _, tail = re.split(r"(?s)(MUL.*?SUB[^\n]*)", path.read_text(), maxsplit=1)
    x, y, r = re.findall(r'put "\w", (\w+)', head)
    path.write_text(f"{head}SUB A20, {x}, {y}\nADD B20, {x}, {y}\nMUL {r}, A20, B20{tail}")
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
def test_a_programs_own_contract_is_tested_against_the_group_law(write, tmp_path):
    """`build` would refuse this contract, so the folder's source gets it afterwards."""
    text = """
    use library.coz_ladder
    program f(secret k: scalar[L]) -> (qx: field, qy: field) on weierstrass
        ensures (qx, qy) == k * G
    {
        qx, qy = coz_ladder(k, G.x, G.y)
        if k == n - 1 { qy = -qy }
    }"""
    source = write("f.uc", text.replace("ensures", "# ensures"))
    api.build(source, "dualfield", curve=TOY, level=1).save(tmp_path / "rom")
    write("rom/sources/f.uc", text)
    result = api.load(tmp_path / "rom").verify()
    assert (result.equivalent, result.ensures, result.passed) == (True, False, False)
    assert result.verdicts[1].witness == [{"k": 970}]
