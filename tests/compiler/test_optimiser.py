"""What each optimisation must achieve. Every build here has also passed its self-check."""

from collections import Counter
from itertools import product

import pytest
from support import OPENSSL, ROOT, TOY, built, mnemonics, openssl_multiple, sampled
from traces import traced
from ucurve import api
from ucurve.compiler import passes_for
from ucurve.isa import load_target
from ucurve.language import load_curve

PORTS = "(secret k: scalar[16], x: field, y: field) -> (r: field)"
CHECKS = ["CGT", "JT"] * 3
EXITS = ["ADD", "END", "SUB", "END"]


@pytest.fixture
def build(write):
    def build(body, before="", target="microecc16", **options):
        source = write("f.uc", f"{before}\nprogram f{PORTS} {{\n{body}\n}}")
        return api.build(source, target, wipe=False, **options)

    return build


def arithmetic(rom):
    """The opcodes between the checks of the inputs and the two exits."""
    opcodes = mnemonics(rom)
    assert (opcodes[: len(CHECKS)], opcodes[-len(EXITS) :]) == (CHECKS, EXITS)
    return opcodes[len(CHECKS) : -len(EXITS)]


@pytest.fixture
def executed():
    """The opcodes of one run, in order."""

    def executed(rom, inputs):
        trace = traced(rom, inputs)
        assert trace.result.status != "error"
        return [step.opcode for step in trace.steps]

    return executed


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("r = x * (2*3 - 5) + (a + 3) * y^7", "ADD"),  # a copy to the output's place
        ("r = x*y + (y*x)^2", "MUL MUL ADD"),
        ("unused = 1 / x\nr = x + y", "ADD"),
        ("r = 4*x", "ADD ADD"),
        ("r = y + a*x", "ADD ADD SUB"),
        ("r = 1000003*x", "MUL"),
        ("r = (-x) * (-y)", "MUL"),
        ("r = -x * y + 31", "MUL SUB"),
        ("r = x^15", "MUL MUL MUL MUL MUL"),
        ("r = x^p", "ADD"),
        ("cswap(k[0], x, y)\ncswap(k[0], x, y)\nr = x - y", "SUB"),
    ],
)
def test_straight_line_code(build, body, expected):
    assert arithmetic(build(body)) == expected.split()


def test_level_0_keeps_the_source_as_written(build):
    rom = build("t = x*y\nu = x + y\nr = x*y - 2*u", level=0)
    assert arithmetic(rom) == ["MUL", "ADD", "MUL", "MUL", "SUB"]


def test_multiples_follow_the_targets_costs(build):
    assert "MUL" not in mnemonics(build("r = 12*x"))
    assert arithmetic(build("r = 12*x", overrides={"cycles.mul": 100})) == ["MUL"]
    assert arithmetic(build("r = 12*x", level="s")) == ["MUL"]
    tight = {"program.depth": len(CHECKS) + 2 + len(EXITS)}
    assert arithmetic(build("r = 12*x", overrides=tight)) == ["MUL"]


def test_affine_coordinates_share_one_inversion(build, executed):
    rom = build("P: jacobian = (x, x, y)\nr = P.x + P.y")
    assert executed(rom, {"k": 0, "x": 1, "y": 2}).count("MUL") <= 267 + 4


def test_invariant_work_leaves_the_loop(build, executed):
    rom = build("r = x\nfor i in 0..1000 { r = r * (x + y)^2 }", level=1)
    assert executed(rom, {"k": 0, "x": 1, "y": 2}).count("MUL") == 1001


def test_neighbouring_swaps_merge(write):
    text = f"program f{PORTS} {{ cswap(k[0], x, y); cswap(k[1], x, y); r = x - y }}"
    dumps = []
    api.build(write("f.uc", text), "microecc16", dump={"simplify": dumps.append})
    assert dumps[0].count("swap") == 1


def test_a_ladder_pays_nothing_for_its_swaps_or_banks(executed):
    trace = executed(built("hamburg_ladder", "microecc16", "p256"), {"k": 12345})
    bits = [index for index, opcode in enumerate(trace) if opcode == "BIT"]
    steps = Counter(trace[bits[100] : bits[104]])
    assert (steps["MUL"], steps["ADD"] + steps["SUB"]) == (4 * 11, 4 * 7 + 1)  # 1 counts


@pytest.mark.parametrize("level", "012s")
@pytest.mark.parametrize(
    "body",
    [
        "r = x\nif k[0] { r = r * y + 1 }",
        "if k > 5 { r = x - y } else if k == 2 { r = x * y } else { r = -x }",
        "r = x\nif k[1] { for i in 0..9 { r = r * y } }",
        "T = [x, y, x*y, 1, 2]\nr = T[k % 5]",
        "r = x\nif k[0] { if x == 3 { r = y^2 } }\ncheck k[2]",
        "r = x\nif k[0] { reject if x == y\nr = y^3 }",
    ],
)
def test_secrets_change_neither_time_nor_opcodes(build, executed, body, level):
    rom = build(body, level=level)
    traces = {tuple(executed(rom, {"k": k, "x": 3 + k % 3, "y": 9})) for k in range(8)}
    assert len(traces) == 1
    assert rom.cycles is not None


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["hamburg_ladder", "coz_ladder", "signed_window"])
def test_library_programs_have_one_opcode_sequence(executed, name):
    rom = built(name, "microecc32", "p192", "1")
    assert len({tuple(executed(rom, {"k": k})) for k in (1, 2, 2**191, 3**120)}) == 1


@pytest.mark.parametrize("head", ["leaky if k[0]", "if x == 1", "leaky for i in 0..k[0..2]"])
def test_leaky_and_public_control_is_not_padded(build, head):
    rom = build(f"r = x\n{head} {{ r = r * y }}")
    assert rom.cycles is None
    assert rom.run({"k": 0, "x": 0, "y": 2}).cycles < rom.run({"k": 1, "x": 1, "y": 2}).cycles


def test_swaps_on_one_bit_share_a_branch_though_a_check_follows(build):
    body = (
        "u, v = x^2, y^2\ncswap(k[0], u, v)\ncswap(k[0], x, y)\nreject if u == v + 1\nr = x - y*y"
    )
    assert mnemonics(build(body, level=1)).count("BIT") == 1


def test_ordered_blocks_and_checks_are_kept(build, executed):
    rom = build("ordered { dummy = x*y\nt = 2*x\nu = x + y\nr = x*y }\ncheck u == u")
    assert mnemonics(rom)[len(CHECKS) + 1 :][:4] == ["MUL", "MUL", "ADD", "MUL"]
    assert "JT" in executed(rom, {"k": 0, "x": 1, "y": 2})


def test_a_call_is_made_once_however_its_results_are_converted(build):
    pair = "formula pair(v: field) -> (w: field, c: bit) { w = v*v; c = v == 0 }"
    assert mnemonics(build("s: scalar[8]\nordered { r, s = pair(x) }", pair)).count("MUL") == 1


def test_a_reject_that_is_doubled_on_purpose_stays_doubled(build):
    rom = build("ordered { reject if k > 5; reject if k > 5 }\nr = x")
    assert mnemonics(rom).count("CGT") == 3 + 2  # the inputs' own ranges come first


def test_a_loop_that_never_ends_is_not_dead_code(build):
    rom = build("r = x\nleaky while k == 77 { }")
    assert rom.run({"k": 77, "x": 1, "y": 1}, max_cycles=9999).status == "error"


@pytest.mark.parametrize("target", ["microecc16", "dualfield"])
def test_sums_modulo_the_order_may_pass_the_adders_own_modulus(write, target):
    text = """program f(u: scalar[256], v: scalar[256]) -> (s: scalar[256], d: scalar[256]) {
        reject if u >= n or v >= n
        s, d = (u + v) % n, (u - v) % n
    }"""
    rom, n = api.build(write("f.uc", text), target), OPENSSL["p256"].group_order
    for u, v in product((0, 1, n // 2, n // 2 + 1, n - 1), repeat=2):
        assert rom.run({"u": u, "v": v}).outputs == {"s": (u + v) % n, "d": (u - v) % n}


STEP = "formula step(u: field, v: field) -> (w: field) { w = ((((u*v + u)^2 + v)^2 + u)^2 + v)^2 }"


def test_a_formula_becomes_a_subroutine_when_words_are_short(build):
    body = "r = x\n" + "r = step(r, y)\n" * 8
    roomy, tight = (
        build(body, STEP, keep_formulas=True, overrides={"program.depth": depth})
        for depth in (512, 40)
    )
    assert "CALL" not in mnemonics(roomy)
    assert tight.words <= 40
    assert roomy.cycles < tight.cycles


@pytest.mark.parametrize(
    "overrides",
    [
        {"program.return_levels": 0},
        {"program.return_levels": 1},
        {"program.depth": 128},
        {"data.forbidden_banks": []},
    ],
)
@pytest.mark.thorough
def test_the_ladder_adapts_to_a_smaller_core(overrides):
    rom = api.build("hamburg_ladder", "microecc32", curve="p192", overrides=overrides)
    assert rom.words <= overrides.get("program.depth", 256)
    assert (
        rom.run({"k": 7}).outputs
        == built("coz_ladder", "microecc32", "p192", "1").run({"k": 7}).outputs
    )


def test_both_banks_fill_up(write):
    text = """program f(T: field[84]) -> (U: field[84]) {
        for i in 0..84 { U[i] = T[i] * T[83 - i] + 1 }
    }"""
    rom = api.build(write("f.uc", text), "microecc16")
    outputs = rom.run({f"T[{i}]": i for i in range(84)}).outputs
    assert list(outputs.values()) == [i * (83 - i) + 1 for i in range(84)]


def test_each_pass_can_be_dumped():
    dumps = {name: [] for name in passes_for(load_target("dualfield"))}
    listeners = {name: texts.append for name, texts in dumps.items()}
    rom = api.build(ROOT / "examples/ladder.uc", "dualfield", level=1, dump=listeners)
    assert "call [xDBLADD]" in dumps["lower"][0]
    assert "call" not in dumps["inline"][0]
    assert "if [BALANCED]" in dumps["rename"][0]
    assert dumps["emit"] == [rom.assembly]


@pytest.mark.parametrize(
    ("target", "curve"),
    sampled([("microecc16", "p256"), ("microecc32", "p224")], slice(1)),
)
def test_rounds_that_share_a_bit_index_see_every_bit(executed, target, curve):
    """The copies of the scalar are shifted modulo p, so its highest bits are the hard case."""
    rom, order = built("hamburg_ladder", target, curve), load_curve(curve).order
    length = order.bit_length()
    assert executed(rom, {"k": 1}).count("BIT") == length + 4  # four are cleared
    for high in range(0, 512, 19):
        k = ((high << length - 9) + 2**length) % order  # the ladder walks down k - 2^length
        assert rom.run({"k": k}).outputs == openssl_multiple(curve, k)


def test_a_flag_is_tested_again_after_a_branch_whose_padding_overwrote_it(write):
    source = """program main(secret k: scalar[6], x: field, y: field) -> (r: field) {
        h, t = k[0], y
        if h { } else { t = field(h) }
        cswap(h or x * y == t, x, y)
        r = x
    }"""
    rom = api.build(write("main.uc", source), "microecc16", level=1)
    assert [rom.run({"k": k, "x": 5, "y": 7}).outputs["r"] for k in (0, 1)] == [5, 7]


def test_a_hoisted_loop_may_name_a_value_of_the_outer_loop(write):
    source = """
    formula step(u: field, w: field) -> (u: field) { u = u^2 + 1 }
    program main(x: field, y: field) -> (r: field) {
        r = y
        for i in 0..100 {
            t = x
            for j in 0..100 { t = step(t, r) }
            r = r * r + t
        }
    }"""
    rom = api.build(write("main.uc", source), "dualfield", curve=TOY, level=1)
    t, r = 5, 7
    for _ in range(100):
        t = (t * t + 1) % 1019
    for _ in range(100):
        r = (r * r + t) % 1019
    assert rom.run({"x": 5, "y": 7}).outputs == {"r": r}
