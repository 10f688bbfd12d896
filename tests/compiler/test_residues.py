"""Arithmetic modulo a second number, against Python's integers: with a multiplier and without."""

from math import gcd
from random import Random

import pytest
from support import P256, mnemonics, sampled
from ucurve import api
from ucurve.analysis.symbolic.algebra import Algebra
from ucurve.analysis.symbolic.serial import euclid
from ucurve.fields import PrimeField
from ucurve.language import load_curve

pytestmark = pytest.mark.usefixtures("brief_self_check")

N = load_curve("p256").order
PRIME, COMPOSITE = 65521, 3 * 5 * 4369

# An ideal ALU whose instructions work modulo `which`.
CORE = """
format = 1
family = "sequential"
clock_mhz = 100
[program]
word_bits = 32
depth = 1024
[data]
element_bits = 256
slots = 32
[arithmetic]
radix = "2^256"
{arithmetic}
[registers]
flag = 1
{registers}
[fields]
opcode = "31:28"
d = "4:0"
a = "9:5"
b = "14:10"
to = "24:15"
{fields}
[cycles]
dispatch = 1
[instructions]
END = {{ opcode = 0, does = "stop()" }}
JMP = {{ opcode = 1, operands = "to", does = "jump(to)" }}
JT = {{ opcode = 2, operands = "to", does = "if flag {{ jump(to) }}" }}
CGT = {{ opcode = 3, operands = "a, b", does = "flag = a > b" }}
CEQ = {{ opcode = 4, operands = "a, b", does = "flag = a == b" }}
BIT = {{ opcode = 5, operands = "a, b", does = "flag = a[b[0..8]]" }}
SEL = {{ opcode = 6, operands = "d, a, b", does = "d = select(flag, a, b)" }}
IADD = {{ opcode = 7, operands = "d, a, b", does = "d = a + b" }}
ISUB = {{ opcode = 8, operands = "d, a, b", does = "d = a - b" }}
ADD = {{ opcode = 9, operands = "d, a, b{more}", does = "d = sum(a, b, {which})" }}
SUB = {{ opcode = 10, operands = "d, a, b{more}", does = "d = difference(a, b, {which})" }}
MUL = {{ opcode = 11, operands = "d, a, b{more}", does = "d = product(a, b, {which})", cycles = 9 }}
{switch}
"""
BY_FLAG = {"arithmetic": f"second_modulus = {PRIME}", "which": "select(q, p2, p)"}
SWITCHES = {
    "a bit": BY_FLAG | {"fields": 'q = "25"', "more": ", #q"},
    "an instruction": BY_FLAG
    | {
        "registers": "q = 1",
        "fields": 'i = "25"',
        "switch": 'MODE = { opcode = 12, operands = "#i", does = "q = i" }',
    },
    "a register": {
        "registers": "m = 256",
        "which": "m",
        "switch": 'MODE = { opcode = 12, operands = "a", does = "m = a" }',
    },
    "an operand": {"fields": 'm = "19:15"', "more": ", m", "which": "m"},
}


@pytest.fixture
def build(write):
    def build(body, target, ports="(a: scalar[256], b: scalar[256]) -> (r: scalar[256])", **more):
        return api.build(write("f.uc", f"program f{ports} {{\n{body}\n}}"), target, **more)

    return build


def inverse(a, m):
    return pow(a, -1, m) if gcd(a, m) == 1 else 0


def pairs(m):
    random = Random(m)
    edges = [0, 1, m - 1, m, m + 1, m // 2, 2**256 - 1]
    randoms = [(random.getrandbits(256), random.getrandbits(256)) for _ in range(3)]
    return [*zip(edges, edges[3:] + edges[:3], strict=True), (m - 1, m - 1), *randoms]


def assert_right(rom, meaning, m):
    """`verify` follows the ROM's methods only for an odd modulus."""
    for a, b in pairs(m):
        assert rom.run({"a": a, "b": b}).outputs == {"r": meaning(a, b, m)}
    assert rom.cycles
    assert m % 2 == 0 or rom.verify(timeout=60).equivalent


OPERATIONS = {
    "sums": ("-u + v - 7", lambda a, b, m: (b - a - 7) % m),
    "product": ("u*v + 3*u", lambda a, b, m: (a * b + 3 * a) % m),
    "power": ("u^5 - v", lambda a, b, m: (a**5 - b) % m),
    "quotient": ("u / v", lambda a, b, m: a * inverse(b, m) % m),
    "choice": ("select(u == v, u, u*v)", lambda a, b, m: (a if a % m == b % m else a * b) % m),
}
CASES = [
    (name, target, m)
    for name in OPERATIONS
    for target in ("ecc256", "microecc16", "dualfield")
    for m in (PRIME, COMPOSITE, N)
]


@pytest.mark.parametrize(
    ("name", "target", "m"),
    sampled(
        CASES, [("quotient", "ecc256", N), ("product", "microecc16", COMPOSITE)], pytest.mark.long
    ),
)
def test_residues(build, name, target, m):
    text, meaning = OPERATIONS[name]
    rom = build(f"u, v = mod(a, {m}), mod(b, {m})\nr = scalar({text})", target, level=1)
    assert_right(rom, meaning, m)
    assert ("MULN" in mnemonics(rom)) == (target == "ecc256")


REMAINDERS = {
    "a % {m}": lambda a, b, m: a % m,
    "(a*b + a) % {m}": lambda a, b, m: (a * b + a) % m,
    "(a + 2^256 * b) % {m}": lambda a, b, m: (a + (b << 256)) % m,
    "(a - b) % {m}": lambda a, b, m: (a - b) % m,
}
CASES = [
    (text, target, m)
    for text in REMAINDERS
    for target in ("ecc256", "microecc16", "dualfield")
    for m in (7, 1000, 2**64, N)
]


@pytest.mark.parametrize(
    ("text", "target", "m"),
    sampled(
        CASES, [("(a*b + a) % {m}", "ecc256", N), ("a % {m}", "dualfield", 1000)], pytest.mark.long
    ),
)
def test_a_remainder_by_any_modulus(build, text, target, m):
    assert_right(build(f"r = {text.format(m=m)}", target, level=1), REMAINDERS[text], m)


@pytest.mark.parametrize("target", sampled(["microecc16", "dualfield", "ecc256"], ["microecc16"]))
def test_residues_modulo_p_use_the_fields_multiplier(build, target):
    body = "reject if a >= p or b >= p\nr = scalar(mod(a, p) * mod(b, p) + 2^255)"
    rom = build(body, target, level=1)
    for a, b in [(2, 3), (P256 - 1, P256 - 2), (3**160, 5**110)]:
        assert rom.run({"a": a, "b": b}).outputs == {"r": (a * b + 2**255) % P256}
    assert "MUL" in mnemonics(rom) and rom.verify().equivalent


@pytest.mark.parametrize("switch", sampled(SWITCHES, ["an instruction"]))
def test_a_core_may_switch_its_modulus_by(build, write, switch):
    parts = dict.fromkeys(["arithmetic", "registers", "fields", "more", "switch"], "")
    core = write("core.toml", CORE.format(**parts | SWITCHES[switch]))
    body = f"""
        u = mod(field(a)^3, {PRIME})
        for i in 0..20 {{ u = u*u + mod(b, {PRIME}) }}
        r = scalar(field(1 / u)^2)"""
    rom, p = build(body, core, level=1), load_curve("p256").field.size

    def meaning(a, b, m):
        u = a**3 % p % m
        for _ in range(20):
            u = (u * u + b) % m
        return inverse(u, m) ** 2

    assert_right(rom, meaning, PRIME)
    assert "BIT" not in mnemonics(rom)
    assert mnemonics(rom).count("MODE") <= 5  # where the modulus changes, and not in the loop


@pytest.mark.thorough
def test_only_the_busiest_modulus_gets_the_multiplier(build):
    body = f"r = scalar(mod(a, {PRIME}) + 1) + scalar(mod(b, 1009)^9)"
    rom = build(body, "ecc256", level=1)
    assert ".second_modulus 0x3f1" in rom.assembly
    assert_right(rom, lambda a, b, m: (a + 1) % m + pow(b, 9, 1009), PRIME)


@pytest.mark.parametrize("target", sampled(["ecc256", "microecc16"], ["ecc256"]))
def test_a_port_may_be_a_residue(build, target):
    rom = build("r = u*u", target, f"(secret u: mod[{PRIME}]) -> (r: mod[{PRIME}])", level=1)
    assert rom.run({"u": PRIME - 2}).outputs == {"r": 4}
    assert rom.run({"u": PRIME}).status == "rejected"
    found = rom.verify(timeout=60)
    assert (found.equivalent, found.constant_cycles) == (True, True)


@pytest.mark.parametrize("m", [3, 5, 9, 15, 31, 33, 63, 65, 127, 255, 257])
def test_the_validators_euclid_inverts_every_residue(m):
    algebra = Algebra(PrimeField(1019))
    assert [euclid(a, m, algebra) for a in range(m)] == [inverse(a, m) for a in range(m)]


@pytest.mark.parametrize("m", sampled([3, 15, 31, 33, 255, 257], [33]))
def test_the_compilers_euclid_inverts_every_residue(build, m):
    rom = build("r = 1 / u", "dualfield", f"(u: mod[{m}]) -> (r: mod[{m}])", level=1)
    assert [rom.run({"u": a}).outputs["r"] for a in range(m)] == [inverse(a, m) for a in range(m)]


def test_what_residues_leave_in_a_binary_fields_scratch_space_is_wiped(build):
    ports = "(secret d: mod[n], secret k: mod[n]) -> (s: mod[n])"
    assert build("s = d*k", "ecc256", ports, curve="b163", level=1).verify().wiped is True


@pytest.mark.parametrize("zero", ["k == 0", "scalar(k) == 0"])
def test_a_range_check_of_a_secret_residue_may_stand_anywhere(build, zero):
    body, ports = (
        f"reject if {zero}\nr = k*k\nreject if r == 4",
        "(secret k: mod[n]) -> (r: mod[n])",
    )
    rom = build(body, "ecc256", ports, level=1)
    assert [rom.run({"k": k}).status for k in (0, 2, 3)] == ["rejected", "rejected", "ok"]
    assert rom.verify().passed
    with pytest.raises(api.UserError, match="steers this `reject`"):
        build(body.replace(zero, "scalar(3*k) > 9"), "ecc256", ports, level=1)


def test_a_remainder_is_no_larger_than_its_dividend(build):
    rom = build("r = a % 1000", "ecc256", "(a: scalar[8]) -> (r: scalar[8])", level=1)
    assert rom.run({"a": 255}).outputs == {"r": 255}
