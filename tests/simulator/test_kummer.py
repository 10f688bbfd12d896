"""The Kummer accelerator's arithmetic and rules, on hand-written assembly."""

import re
from random import Random

import pytest
from support import ROOT
from ucurve import api
from ucurve.simulator.kummer.controller import timing_of

P, R = 2**127 - 1, 2**136


@pytest.fixture
def run(write):
    def run(code, target="a1-w136", overrides=None, **inputs):
        text = ".prime 2^127 - 1\n.data 0, 1, 2, 3, 4\n" + code.replace(" / ", "\n")
        rom = api.asm(write("t.asm", text), f"kummer-{target}", overrides=overrides)
        return rom.run(inputs)

    return run


def test_the_hand_written_ladder():
    rom = api.asm(ROOT / "examples/power.asm", "kummer-a2-w136")
    for k in (0, 1, 2**256 - 1, 3**160):
        result = rom.run({"k": k, "x": 5})
        assert (result.outputs, result.cycles) == ({"r": pow(5, k, P)}, 15 + 256 * 95 + 11)
    assert rom.cycles == result.cycles


@pytest.mark.parametrize(("width", "s"), [(34, 4), (68, 2), (136, 1)])
def test_results_are_those_of_the_datapath(write, width, s):
    text = f"""
        .prime 2^127 - 1
        .input a, data, scalar[128]
        .input b, data, scalar[128]
        .output sum, data
        .output difference, data
        .output product, data
        READ mult0, a, b
        READ addsub0, a, b
        WAIT 12 - {s}
        WRITE addsub0, sum
        READ addsub0, a, b, sub
        WAIT 12 - {s}
        WRITE addsub0, difference
        WAIT 74 - 24 - 3 * {s}
        WRITE mult0, product
        END
    """
    rom, random = api.asm(write("t.asm", text), f"kummer-a1-w{width}"), Random(width)
    values = [0, 1, P - 1, P, 2 * P - 1, *(random.randrange(2 * P) for _ in range(8))]
    for a, b in ((a, b) for a in values for b in values):
        result = rom.run({"a": a, "b": b})
        product = (a * b + (-a * b * pow(P, -1, R)) % R * P) // R
        assert product < 2 * P
        expected = {"sum": (a + b) % (2 * P), "difference": (a - b) % (2 * P), "product": product}
        assert (result.outputs, result.cycles) == (expected, 74 + s + 1)


def test_addresses_name_words(run):
    """An element may start at any word, and so take parts of two others."""
    code = (
        ".output r, 18 / READ addsub0, 3, #0 / WAIT 8 / WRITE addsub0, 17 / END / .data 20, 7 << 34"
    )
    assert run(code, "a1-w34").outputs == {"r": 2 + (7 << 3 * 34)}


def swaps(modes):
    """Each takes (1, 2), or (3, 4) in cluster 1, and stores to a pair of outputs."""
    code = ".input k, key, scalar[3] / .data 8, 1, 2, cluster = 0"
    for n, mode in enumerate(modes):
        code += f" / READ cswap, 8, 9{mode} / WAIT 7 / WRITE cswap, {20 + 2 * n}, {21 + 2 * n}"
    return code + " / END"


@pytest.mark.parametrize(
    ("target", "firsts"), [("a1-w136", [2, 2, 2, 1, 1]), ("a2-w136", [2, 2, 1, 2, 1])]
)
def test_v1_and_v2_follow_the_key(run, target, firsts):
    outputs = "".join(f" / .output r{n}, {20 + 2 * n}" for n in range(5))
    code = swaps(["", *[", advance"] * 3, ""]) + outputs
    assert [*run(code, target, {"key.bits": 3}, k=0b110).outputs.values()] == firsts


@pytest.mark.parametrize(
    ("mode", "k", "expected"),
    [
        ("cs0", 0, [1, 2, 3, 2]),
        ("cs0", 4, [3, 4, 1, 4]),
        ("cs1", 0, [1, 2, 3, 4]),
        ("cs1", 4, [3, 4, 1, 2]),
    ],
)
def test_v3_joins_the_clusters(run, mode, k, expected):
    code = swaps([f", {mode}"]) + " / .data 8, 3, 4, cluster = 1"
    code += "".join(f" / .output r{n}, {20 + n % 2}, cluster = {n // 2}" for n in range(4))
    assert [*run(code, "a4-w136", {"key.bits": 3}, k=k).outputs.values()] == expected


PRODUCT = "READ mult0, 0, 1"
BROKEN = [
    (f"{PRODUCT} / WAIT 74 / WRITE mult0, 8 / END", 1, "lost result.*cycle 74.*address 0"),
    (f"{PRODUCT} / END", 1, "lost result.*END"),
    ("READ addsub0, 0, 1 / WAIT 9 / JUMP 3 / END", 2, "lost result.*JUMP"),
    (f"{PRODUCT} / WAIT 72 / WRITE mult0, 8 / END", 2, "early write: it comes 1 cycle before"),
    ("WRITE addsub0, 8 / END", 0, "early write.*no READ"),
    (f"NOP / {PRODUCT}", 1, "off the grid.*cycle 1$"),
    *(
        (f"{PRODUCT} / WAIT {n - 1} / {PRODUCT}", 2, f"busy thread.*{n} cycles")
        for n in (15, 30, 45)
    ),
    ("READ addsub0, 0, 1 / WAIT 2 / READ addsub0, 0, 1", 2, "busy unit.*every 4"),
    ("READ cswap, 0, 1 / WAIT 2 / READ cswap, 0, 1", 2, "busy unit: cswap"),
    ("READ addsub0, 0, 9 / WAIT 11 / WRITE addsub0, 8 / END", 0, "element at 9.*never given"),
    (".output r, 9 / END", 0, "`r` in data.9. was never given"),
    ("NOP / NOP", 1, "ran off its end"),
    (".word 0xF << 32", 0, "illegal word"),
    (".word 3 << 32", 0, "WAIT lasts 1 to 511"),
    (".word 1 << 32 | 3 << 29", 0, "illegal word"),
    ("NOP / JUMP 0, unless_done / END", 1, "endless loop: it never advances"),
]


@pytest.mark.parametrize(("code", "address", "rule"), BROKEN)
def test_a_broken_rule_is_named(run, code, address, rule):
    result = run(code)
    assert (result.status, result.address, result.outputs) == ("error", address, {})
    assert re.search(rule, result.error.splitlines()[0])


def test_the_assembler_warns_of_a_broken_rule(write):
    rom = api.asm(write("t.asm", f"NOP\n{PRODUCT}"), "kummer-a1-w34")
    assert re.match(
        "warning: every run will fail at address 1, .*t.asm:2: read off", rom.warnings[0]
    )
    assert rom.cycles is None


def test_a_thread_is_free_again_after_its_passes(run):
    write = "WRITE mult0, 8"
    code = f"{PRODUCT} / WAIT 59 / {PRODUCT} / WAIT 13 / {write} / WAIT 59 / {write} / END"
    assert run(code).status == "ok"


def test_the_cycle_limit_holds():
    result = api.asm(ROOT / "examples/power.asm", "kummer-a2-w136").run(
        {"k": 1, "x": 1}, max_cycles=999
    )
    assert "limit of 999 cycles" in result.error


@pytest.mark.parametrize(
    "edit",
    [
        ("", ""),
        ("loop, unless_done", "loop"),
        ("READ  cswap, r, x      ", "READ  cswap, r, x, advance"),
        ("WAIT  2\n        JUMP", "WAIT  3\n        JUMP"),
        ("        WRITE mult0, r   ", "        WAIT 1\n        ; "),
        ("        JUMP ", "        READ addsub0, r, r\n        JUMP "),
    ],
)
@pytest.mark.parametrize("max_cycles", [None, 1_000])
def test_rounds_that_are_repeated_are_as_if_each_had_been_checked(write, edit, max_cycles):
    text = (ROOT / "examples/power.asm").read_text()
    assert edit[0] in text
    image = api.asm(write("t.asm", text.replace(*edit)), "kummer-a2-w136")._image
    quick, thorough = (timing_of(image, 0, max_cycles, skipped) for skipped in (set(), {-1}))
    for part in ("transfers", "steps", "cycles", "address", "error"):
        assert getattr(quick, part) == getattr(thorough, part)
