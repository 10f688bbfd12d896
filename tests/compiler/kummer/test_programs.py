"""What the back end makes of programs. Every build here has also passed its self-check."""

import re
from random import Random

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from random_kummer import PRIMES, Generator, machine
from support import ROOT
from ucurve import api
from ucurve.compiler.kummer.shaping import Shaper
from ucurve.language import load_program

P = 2**127 - 1
STEP = "r, x = r^2, r * x"
LADDERS = {
    "two swaps": f"for bit in k {{ cswap(bit, r, x); {STEP}; cswap(bit, r, x) }}",
    "as in RFC 7748": f"""last: bit = 0
        for bit in k {{ cswap(last xor bit, r, x); last = bit; {STEP} }}
        cswap(last, r, x)""",
    "by index": f"for i in 0..256 {{ cswap(k[255 - i], r, x); {STEP}; cswap(k[255 - i], r, x) }}",
}


@pytest.fixture
def build(write):
    def build(body, target, ports="secret k: scalar[256], x: field", before="", **options):
        text = f"{before}\nprogram f({ports}) -> (r: field) on kummer {{\nr = 1\n{body}\n}}"
        return api.build(write("f.uc", text), f"kummer-{target}", **{"level": 1} | options)

    return build


def reads_in_loop(rom):
    return re.findall(r"READ +([a-z]+)", rom.assembly.split("loop:")[1].split("JUMP")[0])


@pytest.mark.parametrize("seed", range(24))
def test_random_programs_on_random_machines(write, monkeypatch, brief_self_check, seed):
    if seed % 6:  # these loops are so short that they would be unrolled
        loops = Shaper.loops
        monkeypatch.setattr(Shaper, "loops", lambda self, main: loops(self, main)[:1])
    random = Random(seed)
    prime = random.choice(PRIMES)
    overrides, path = machine(random, prime), write("f.uc", Generator(seed, prime).program())
    level = "0122s"[seed % 5]
    effort = 0.02 if level == "2" else 1
    rom = api.build(path, "kummer-a1-w34", overrides=overrides, level=level, effort=effort)
    assert rom.lower_bound <= (rom.cycles_per_iteration or rom.cycles)
    program = load_program(path)
    for _ in range(30):
        limits = {"k": 1 << 12, "j": 8, "c": 2, "x": prime, "y": prime}
        inputs = {name: random.randrange(limit) for name, limit in limits.items()}
        assert rom.run(inputs).outputs == program.run(inputs).outputs


@pytest.mark.parametrize("ladder", LADDERS)
@pytest.mark.parametrize(("target", "swaps"), [("a1-w68", 2), ("a2-w68", 1)])
def test_any_spelling_of_a_ladder_gets_the_machines_own_swaps(
    build, brief_self_check, ladder, target, swaps
):
    rom = build(LADDERS[ladder], target)
    assert sorted(reads_in_loop(rom)) == ["cswap"] * swaps + ["mult"] * 2
    assert rom.run({"k": 3**160, "x": 7}).outputs == {"r": pow(7, 3**160, P)}


@pytest.mark.parametrize("target", ["a1-w34", "a3-w136", "a4-w68"])
@pytest.mark.parametrize(
    ("body", "exponent"),
    [
        ("for bit in k { r = r^2; if bit { r = r * x } }", lambda k: k),
        ("T = [1, x, x^2, x^3]; for d in digits(k, 2) { r = r^4 * T[d] }", lambda k: k),
        ("for bit in k[3..254] { r = r^2 * select(bit, x, 1) }", lambda k: k % 2**254 >> 3),
        (
            "for b in k[1..256] { r = r^2 * select(b, x, 1) }; r = r^2 * select(k[0], x, 1)",
            lambda k: k,
        ),
        ("r = x; for i in 0..250 { r = r^2 }", lambda k: 2**250),
    ],
    ids=["a secret if", "digits", "a slice", "a last bit apart", "no key"],
)
@pytest.mark.thorough
def test_other_loops(build, brief_self_check, target, body, exponent):
    rom = build(body, target)
    assert rom.cycles_per_iteration
    for k in (3**161, 2**256 - 1):
        assert rom.run({"k": k, "x": 7}).outputs == {"r": pow(7, exponent(k), P)}


@pytest.mark.parametrize(
    ("ports", "body", "wiring", "expected"),
    [
        ("k: scalar[255]", LADDERS["two swaps"], None, lambda k, _: pow(7, k, P)),
        ("k: scalar[64]", LADDERS["two swaps"], "63 63 63", lambda k, _: pow(7, k, P)),
        (
            "k: scalar[256]",
            "for b in reverse(k) { r, x = select(b, r * x, r), x^2 }",
            "0:255",
            lambda k, _: pow(7, k, P),
        ),
        (
            "k: scalar[128], j: scalar[128]",
            "for i in reverse(0..128) { r = r^2 * select(k[i], x, 1) * select(j[i], 3, 1) }",
            "127 - 126 - 125",
            lambda k, j: pow(7, k, P) * pow(3, j, P) % P,
        ),
    ],
    ids=["a bit short", "far shorter", "lowest first", "two scalars"],
)
@pytest.mark.parametrize("target", ["a1-w136", "a2-w68"])
def test_the_key_takes_bits_as_the_loop_needs_them(
    build, brief_self_check, tmp_path, target, ports, body, wiring, expected
):
    rom = build(body, target, f"{ports}, x: field", overrides={"program.depth": 256})
    assert f"its bits {wiring}" in rom.warnings[0] if wiring else not rom.warnings
    rom.save(tmp_path / "rom")
    k, j = 3**20, 5**27
    inputs = {"k": k, "x": 7} | ({"j": j} if "j" in ports else {})
    assert api.load(tmp_path / "rom").run(inputs).outputs == {"r": expected(k, j)}


@pytest.mark.parametrize(("target", "level"), [("a1-w136", 0), ("a2-w34", 1)])
def test_an_inversion_fits(build, brief_self_check, target, level):
    rom = build("r = 1 / x", target, "x: field", level=level)
    assert rom.run({"x": 7}).outputs == {"r": pow(7, -1, P)}


def test_lanes_halve_the_operations(build):
    before = "formula cube(u: field) -> (v: field) { v = u^3 }"
    rom = build("C = lanes cube([x, y]); r = C[1] - C[0]", "a4-w34", "x: field, y: field", before)
    assert rom.assembly.count("READ  mult") == 2
    assert (rom.run({"x": 2, "y": 5}).outputs, rom.warnings) == ({"r": 117}, [])


def test_lanes_that_would_have_to_cross_run_on_one_cluster(build):
    before = "formula cube(u: field) -> (v: field) { v = u^3 }"
    body = "C = lanes cube([x, y]); C = lanes cube([C[1], C[0]]); r = C[0] - C[1]"
    rom = build(body, "a4-w34", "x: field, y: field", before)
    assert "from lane 1 to lane 0" in rom.warnings[0]
    assert rom.run({"x": 1, "y": 2}).outputs == {"r": 511}


@pytest.mark.parametrize(("level", "wrap"), [(0, "{}"), (1, "ordered {{ {} }}")])
def test_the_order_is_kept_where_it_is_asked_for(build, level, wrap):
    body = "u = x + y; v = x - y; w = x * y"
    ports, rest = "x: field, y: field", "\nr = (u + v) * w^2"
    kept, free = (
        build(wrap.format(body) + rest, "a3-w68", ports, level=level),
        build(body + rest, "a3-w68", ports),
    )
    assert re.findall(r"READ +([a-z]+)", kept.assembly)[:3] == ["addsub", "addsub", "mult"]
    assert re.findall(r"READ +([a-z]+)", free.assembly)[0] == "mult"


def test_level_s_has_fewer_words(build):
    body = "r = " + " * ".join(f"(x + {n})" for n in range(1, 7))
    fast, small = (build(body, "a1-w34", "x: field", level=level) for level in "1s")
    assert small.words < fast.words


def test_a_users_machine_computes_x25519(write, brief_self_check):
    """OpenSSL is the judge. The host does the division."""
    source = write(
        "f.uc",
        """use library.x25519
        program f(secret k: scalar[255], x: field) -> (R: xz) on curve25519 {
            R = (1, 0)
            S: xz = (x, 1)
            for bit in k { cswap(bit, R, S); R, S = xDBLADD(R, S, (x, 1)); cswap(bit, R, S) }
        }""",
    )
    rom, k = (
        api.build(source, ROOT / "examples/three_multipliers.toml", level=1),
        2**254 + 8 * 3**150,
    )
    point, p = rom.run({"k": k, "x": 9}).outputs, 2**255 - 19
    public = X25519PrivateKey.from_private_bytes(k.to_bytes(32, "little")).public_key()
    expected = int.from_bytes(public.public_bytes_raw(), "little")
    assert point["R.X"] * pow(point["R.Z"], -1, p) % p == expected


def test_a_third_multiplier_is_used(build):
    body = "r = " + " + ".join(f"(x + {n})^2" for n in range(1, 19))
    two, three = (
        build(body, "a3-w136", "x: field", overrides={"units.mult": n, "units.threads": 1})
        for n in (2, 3)
    )
    assert three.cycles < two.cycles


def test_a_program_may_need_no_operation(build):
    rom = build("", "a4-w34", "x: field")
    assert rom.run({"x": 5}).outputs == {"r": 1}
    assert rom.words == 4  # a copy of the constant to the output's place, and the end


def test_data_memory_that_is_too_small_is_named(build):
    with pytest.raises(api.UserError, match=r"needs \d+ elements of data memory"):
        build("r = (x + 1) * (x + 2) * (x + 3)", "a1-w34", "x: field", overrides={"data.depth": 12})


def test_each_pass_can_be_dumped():
    dumps = {name: [] for name in ("retime", "graph", "emit")}
    listeners = {name: texts.append for name, texts in dumps.items()}
    rom = api.build(ROOT / "examples/power.uc", "kummer-a2-w34", level=1, dump=listeners)
    assert "xor" in dumps["retime"][0]
    assert "loop of 256 rounds" in dumps["graph"][0]
    assert dumps["emit"] == [rom.assembly]


AWKWARD = {
    "a look back beyond the scalar, after an early bit": """r = select(k[0], x, 3)
        for i in reverse(1..255) { r = r^2 * select(k[i + 1] and k[i] and not k[i - 1], x, 1) }""",
    "two halves of one scalar": """for i in reverse(0..127) {
        r = r^2 * select(k[i], x, 1) * select(k[i + 127], 3, 1) }""",
    "an early bit that is needed late": "for b in k { r = r^2 + field(b) }; r = r * field(k[254])",
    "an index made of two bits": """for i in reverse(0..127) {
        r = r^2 * [1, x, 3, 3 * x][k[2*i] + 2 * k[2*i + 1]] }""",
    "a digit that is compared": "for d in digits(k[0..254], 2) { r = r^2 + select(d == 2, x, 1) }",
    "ordered scalars": """ordered { s = k[0] + 1 }
        for b in k { ordered { r = r * r + x; s = s + b } }
        ordered { r = r * field(s) }""",
    "an ordered index": "for n in 0..255 { ordered { cswap(k[254 - n], r, x); r = r * x + 1 } }",
    "a loop in a lane": "W = lanes alternate([x, 2], [3, x + 1]); r = W[0] + W[1]",
    "an ordered swap between lanes": """A, B = [x, 2], [3, 4]
        ordered { cswap(k[0], A[0], A[1]); A = lanes square(A) }
        cswap(k[0], B[0], B[1]); r = A[1] * B[1]""",
}
IN_LANES = """formula square(u: field) -> (v: field) { v = u * u }
    formula alternate(u: field, v: field) -> (v: field) {
        t: bit = 0
        for i in 0..256 { u, v, t = u * u, v + select(t, v, u), not t }
    }"""


@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_programs(build, brief_self_check, tmp_path, name):
    target, ports = "a4-w136" if "lane" in name else "a2-w68", "k: scalar[255], x: field"
    rom = build(AWKWARD[name], target, ports, IN_LANES, overrides={"key.bits": 257})
    assert rom.words < 150
    program = load_program(tmp_path / "f.uc")
    for k in (2**254 + 1, 2**254, 3**160, 2**255 - 1):
        assert rom.run({"k": k, "x": 7}).outputs == program.run({"k": k, "x": 7}).outputs


def test_a_schedule_shrinks_to_make_room_for_the_wiping(brief_self_check):
    def build(**options):
        return api.build("kummer_ladder", "kummer-a1-w68", level=1, **options)

    roomy, bare = build(), build(wipe=False)
    tight = build(overrides={"program.depth": bare.words})
    assert tight.words <= bare.words < roomy.words
    assert tight.run({"k": 77}).outputs == roomy.run({"k": 77}).outputs
