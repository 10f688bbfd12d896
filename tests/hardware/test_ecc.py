"""SEL and the second modulus in the Verilog, against the simulator and Python's integers."""

import re
import subprocess
from itertools import product
from random import Random

import pytest
from support import P256, built, nist_key_pairs, openssl_multiple, sampled
from ucurve import api
from ucurve.isa import load_target

LONG = pytest.mark.long
P256_ORDER = 0xFFFFFFFF00000000FFFFFFFFFFFFFFFFBCE6FAADA7179E84F3B9CAC2FC632551
K163 = 2**163 + 2**7 + 2**6 + 2**3 + 1
FULL_DEGREE = 2**256 + 2**10 + 2**5 + 2**2 + 1
BITS = {"ecc256": 256, "ecc384": 384, "ecc576": 576}

ARITHMETIC = """
.entry main
.input a, A0, scalar[{bits}]
.input b, B0, scalar[{bits}]
.input wide, A1, scalar[{bits}]
.output sum, A2, scalar[{bits}]
.output difference, B2, scalar[{bits}]
.output product, B3, scalar[{bits}]
.output wide_product, A1, scalar[{bits}]
.output larger, A4, scalar[{bits}]
.output picked, B4, scalar[{bits}]
.output square, A5, scalar[{bits}]
.data B5, 3
.data A6, {position}
ADDN A2, A0, B0
SUBN B2, A0, B0
MUL  A5, B5, B5     ; in the field, between two that are not
MULN B3, A0, B0
CGT  A0, B0
SEL  A4, A0, B0
SEL  A4, A4, B0     ; the flag has stayed
BIT  A1, A6
SEL  B4, A1, A0
MULN A1, A1, B0
END
"""


def check_arithmetic(cosim, write, target, bits, header, n, overrides=None, count=6):
    """Every pair of a few edges, and some random operands."""
    position = bits - 1
    text = header + ARITHMETIC.format(bits=bits, position=position)
    rom = api.asm(write("main.asm", text), target, overrides=overrides)
    random, top, unit = Random(n), 2**bits - 1, pow(2, -bits, n)
    pairs = [*product([0, 1, n - 1], repeat=2), (n // 2, n // 2 + 1), (n // 2, n // 2)]
    pairs += [(random.randrange(n), random.randrange(n)) for _ in range(count)]
    wides = [top, n, random.getrandbits(bits), top >> 1]
    jobs = [{"a": a, "b": b, "wide": wides[i % 4]} for i, (a, b) in enumerate(pairs)]
    for job, result in zip(jobs, cosim(rom, jobs), strict=True):
        a, b, wide = job.values()
        del result.outputs["square"]  # the simulator has vouched for it
        assert result.outputs == {
            "sum": (a + b) % n,
            "difference": (a - b) % n,
            "product": a * b * unit % n,
            "wide_product": wide * b * unit % n,
            "larger": max(a, b),
            "picked": wide if wide >> position else a,
        }
        assert result.cycles == rom.cycles


@pytest.mark.parametrize(
    ("target", "field", "n"),
    [
        ("ecc256", f".polynomial {FULL_DEGREE}", 2**256 - 1),
        pytest.param("ecc384", f".prime {P256}", 2**384 - 317, marks=pytest.mark.thorough),
        pytest.param("ecc576", f".prime {2**521 - 1}", 2**575 + 1, marks=pytest.mark.thorough),
        *sampled(
            product(BITS, [f".prime {P256}", f".polynomial {K163}"], [3, 2**64 + 1, P256_ORDER]),
            [],
            LONG,
        ),
    ],
    ids=lambda value: str(value)[:12],
)
def test_arithmetic_modulo_the_second_modulus(cosim, write, target, field, n):
    check_arithmetic(cosim, write, target, BITS[target], f"{field}\n.second_modulus {n}", n)


@pytest.mark.thorough
def test_the_second_modulus_is_the_order_of_the_curve(cosim, write):
    check_arithmetic(cosim, write, "ecc256", 256, ".curve p256", P256_ORDER, count=0)


@pytest.mark.long
@pytest.mark.parametrize("target", BITS)
def test_a_compiled_ladder_on_p256(cosim, target):
    rom, keys = built("hamburg_ladder", target, "p256"), (3**100, 1)
    results = cosim(rom, [{"k": k} for k in keys], "verilator")
    assert [result.outputs for result in results] == [openssl_multiple("p256", k) for k in keys]
    assert "SEL" in rom.assembly and {result.cycles for result in results} == {rom.cycles}


@pytest.mark.long
@pytest.mark.parametrize("target", ["ecc256", "ecc576"])
def test_a_compiled_ladder_on_k163(cosim, target):
    rom = api.build("ld_ladder", target, curve="k163", program="ld_ladder")
    k, x, y = nist_key_pairs("K-163")[0]
    assert cosim(rom, [{"k": k}], "verilator")[0].outputs == {"qx": x, "qy": y}


def least_latencies(words):
    """Beside a dispatch of 8 cycles."""
    one_pass, two_passes = words - 1, 2 * words - 1
    binary = words * (max(words, 3) + 2 + words) + words - 3
    prime = binary + 2 * words + 5
    return {
        **{f"cycles.{name}": one_pass for name in ("integer", "test", "io", "select")},
        "cycles.add.prime": two_passes,
        "cycles.second_add": two_passes,
        "cycles.mul.prime": prime,
        "cycles.second_mul": prime,
        "cycles.add.binary": one_pass,
        "cycles.mul.binary": binary,
    }


@pytest.mark.parametrize(
    ("bits", "word_bits"), sampled([(96, 32), (128, 64), (384, 64), (576, 64)], [(96, 32)], LONG)
)
def test_other_opcodes_and_sizes_at_the_least_latencies(cosim, write, tmp_path, bits, word_bits):
    least = least_latencies(bits // word_bits)
    overrides = least | {
        "data.element_bits": bits,
        "data.word_bits": word_bits,
        "opcodes.SEL": 15,
        "instructions.MULN.opcode": 10,
        "map.second_modulus": 100,
        "map.second_inverse": 90,
    }
    header = f".prime {2**89 - 1}\n.second_modulus {2**bits - 5}"
    check_arithmetic(cosim, write, "ecc256", bits, header, 2**bits - 5, overrides)

    less = {key: cycles - 1 for key, cycles in least.items()}
    rom = api.asm(write("main.asm", f"{header}\nEND"), "ecc256", overrides=overrides | less)
    with pytest.raises(api.UserError) as refusal:
        rom.save_rtl(tmp_path / "rtl")
    needs = re.findall(r"`(\S+)` is \d+, but the core's logic needs (\d+)", str(refusal.value))
    assert {key: int(cycles) for key, cycles in needs} == least


@pytest.mark.parametrize("name", ["ecc384", "ecc576"])
def test_the_wider_targets_have_the_slack_of_ecc256(name):
    def given(target, key):
        table, *case = key.split(".")[1:]
        return 8 + (target.cycles[table][case[0]] if case else target.cycles[table])

    narrow, wide = load_target("ecc256"), load_target(name)
    for key, least in least_latencies(wide.words_per_slot).items():
        slack = given(narrow, key) / (8 + least_latencies(4)[key])
        assert 0 <= given(wide, key) - slack * (8 + least) < 1


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("instructions.SEL.does", "result = select(flag, b, a)"),
        ("instructions.SEL.operands", "result, b, a"),
        ("instructions.SEL.exactly", "result = select(flag, a, b) % 2^255"),
        ("instructions.ADDN.does", "result = sum(a, b)"),
        ("instructions.SUBN.does", "result = difference(b, a, p2)"),
        ("instructions.MULN.does", "result = product(a, b)"),
        ("instructions.SUBN.cycles", "add"),
    ],
)
def test_another_meaning_is_refused(write, tmp_path, key, value):
    rom = api.asm(write("main.asm", "END"), "ecc256", curve="p256", overrides={key: value})
    with pytest.raises(api.UserError, match=f"no Verilog for ecc256: `{key}` is not"):
        rom.save_rtl(tmp_path / "rtl")


def test_fast_reduction_can_have_a_selection_too(cosim, write):
    target = """extends = "microecc32"
        cycles.select = 28
        [instructions.SEL]
        opcode = 9
        class = "alu"
        operands = "result, a, b"
        does = "result = select(flag, a, b)"
        cycles = "select"
    """
    text = ".curve p256\n.input a, A0\n.input b, A1\n.output r, B0\nCGT A0, A1\nSEL B0, A0, A1\nEND"
    rom = api.asm(write("main.asm", text), write("mine.toml", target))
    results = cosim(rom, [{"a": 2**255, "b": 7}, {"a": 7, "b": 2**200}])
    assert [result.outputs["r"] for result in results] == [2**255, 2**200]


def test_the_flag_of_a_selection_reaches_no_address_or_enable(tool, write, tmp_path):
    text = ".curve p256\n.input a, A0\n.output r, B0\n.data B1, 5\nCEQ A0, B1\nSEL B0, A0, B2\nEND"
    api.asm(write("main.asm", text), "ecc256").save_rtl(folder := tmp_path / "rtl")
    watched = ["fetch_address", "x_place", "y_place", "z_place", "write", "write_place", "alu_done"]
    with (folder / "ucurve_probe.vh").open("a") as probe:
        signals = ", ".join(f"core.{name}" for name in watched)
        probe.write(f'always @(negedge clk) if (busy) $display("pins %b", {{{signals}}});\n')
    compiling = [tool("iverilog"), "-o", "bench", "-f", "files.f", "ucurve_bench.v"]
    subprocess.run(compiling, cwd=folder, check=True)

    def run(a):
        write("rtl/jobs.txt", f"W 80000 {a}\nS 0 100\nR 100000 0\n")
        printed = subprocess.check_output([tool("vvp"), "bench"], cwd=folder, text=True)
        return re.findall("pins .*", printed), int(re.findall("read (.*)", printed)[0], 16)

    (pins, first), (other_pins, second) = run(5), run(6)
    assert (first, second) == (5, 0)
    assert len(pins) == 14 + 14 + 8 and pins == other_pins


@pytest.mark.long
@pytest.mark.parametrize(("target", "curve"), [("ecc256", "p256"), ("ecc576", "k163")])
def test_the_stimulus_finds_no_difference(cosim, tmp_path, target, curve):
    for test in api.stimulus(target, tmp_path / "tests", curve=curve, count=10):
        assert cosim(api.load(test), [{}])[0].status == "ok"


@pytest.mark.thorough
def test_the_stimulus_reaches_the_edge_of_the_second_modulus(tmp_path):
    """In a binary field, whose size says nothing about it."""
    others = load_target("ecc256").instruction_set.keys() - {"ADDN", "END"}
    core = {f"opcodes.{name}": "none" for name in others}
    values = set()
    for test in api.stimulus("ecc256", tmp_path, curve="k163", count=1, overrides=core):
        text = (test / "program.asm").read_text()
        (n,) = (int(each, 0) for each in re.findall(r"\.second_modulus (\w+)", text))
        values |= {int(each, 0) for each in re.findall(r"\.data \w+, (\w+)", text)}
    assert max(values) == n - 1 and n.bit_length() == 256
