"""What a ROM runs: at every level, the optimiser keeps each check, dummy and ordered block."""

from collections import Counter
from functools import cache
from itertools import pairwise, product

import pytest
from support import TOY, sampled
from traces import traced
from ucurve import api

SEQUENCES = {
    "uniform_jacobian": "SSMMMMMM-SM-MS+--MMM-M-",
    "uniform_projective": "MMMMM-S-MM-SM+--MMM-M-MM",
}
RANDOM = {"z": 77, "noise[0]": 300, "noise[1]": 411}
DETECTOR = "leaky reject if failed"
LONG = pytest.mark.long

pytestmark = pytest.mark.usefixtures("brief_self_check")


@cache
def build(name, level, curve=TOY):
    return api.build(name, "dualfield", curve=curve, level=level)


def symbol(step):
    """Nothing for copies and integers."""
    if step.opcode == "MUL":
        return "S" if len(set(step.instruction.slots[1:])) == 1 else "M"
    return {"ADD": "+", "SUB": "-"}.get(step.opcode, "")


def rounds(steps, last_line):
    """The rounds of the main loop, but for the first: what lies between its closing jumps."""
    jumps = [n for n, s in enumerate(steps) if last_line in s.source and s.opcode in ("JT", "JF")]
    closing, _ = Counter(steps[n].address for n in reversed(jumps)).most_common(1)[0]
    ends = [n for n in jumps if steps[n].address == closing]
    return [steps[start:end] for start, end in pairwise(ends)]


def at_levels(names, quick):
    """The searches take long, so CI runs only the first program at every level."""
    cases = list(product(names, "012s"))
    return sampled(cases[:4], quick) + sampled(cases[4:], [], LONG)


@pytest.mark.parametrize(("name", "level"), at_levels(SEQUENCES, [("uniform_jacobian", "1")]))
def test_additions_and_doublings_have_one_sequence(name, level):
    found = rounds(traced(build(name, level), RANDOM | {"k": 748}).steps, "while left > 0")
    assert len(found) == 10 + 6 - 2 - 1
    assert {"".join(map(symbol, steps)) for steps in found} == {SEQUENCES[name]}
    assert len({tuple(step.opcode for step in steps) for steps in found}) == 1
    assert len({tuple(s.address for s in steps if symbol(s)) for steps in found}) == 2
    for steps in found:
        assert sum(step.source.startswith("failed =") for step in steps) == 1
        checks = [step.opcode for step in steps if step.source.startswith(DETECTOR)]
        assert checks.count("JT") == 2  # the formula's, and that of the key's bit


def products(rom, k):
    return [step for step in traced(rom, {"k": k}).steps if step.opcode == "MUL"]


@pytest.mark.parametrize("level", sampled("012s", ["1"]))
def test_the_dummy_addition_is_a_real_one(level):
    """Padding would stand at addresses of its own."""
    rom = build("double_add_always", level)
    assert products(rom, 600) == products(rom, 937)
    assert sum(step.source == "C = H^2" for step in products(rom, 600)) == 10


@pytest.mark.parametrize(
    ("name", "level"),
    at_levels(["protected_naf", "coz_protected_naf_regular", "coz_protected_naf"], []),
)
def test_every_code_does_the_same_work(name, level):
    """Each scalar is the top code, then 01, 11, 00 or 10, then 01."""
    rom = build(name, level)
    work = [Counter(step.source for step in products(rom, k)) for k in (21, 13, 17, 9)]
    assert work[0] == work[1] == work[3]
    assert (work[2] == work[0]) == (name != "coz_protected_naf")
    sums = 2 if name == "protected_naf" else 4
    on_that_line = work[3]["S.Y = B*(W1 - S.X) - U.Y"]
    # A formula that the search has rewritten may put another of its products on that line.
    assert on_that_line == sums or (rom.rewrites and on_that_line == sums + 2)

    # Padding reads only zeros, so a dummy that had become padding would have one operand.
    padded = [s for s in products(rom, 9) if "S.Y = " in s.source and symbol(s) == "S"]
    assert not padded


@pytest.mark.parametrize(
    "level", [pytest.param("1", marks=pytest.mark.thorough), *sampled("02s", [], LONG)]
)
def test_the_verified_ladder_keeps_its_checks(level):
    steps = traced(build("x25519_verified", level, None), RANDOM | {"k": 3**150}).steps
    lines = Counter((step.opcode, step.source) for step in steps)
    bits, verified = 251, 126
    checks = sum(step.opcode in ("JT", "JF") and step.source.startswith(DETECTOR) for step in steps)
    assert checks == 1 + 7 * verified + 2 + 4
    assert lines["MUL", "AA = (P.X + P.Z)^2"] >= 1 + bits + verified + 2 * 3
    assert sum(n for (op, line), n in lines.items() if op == "BIT" and "noise" in line) == 2 * bits

    # Each key bit is read for the reference before the first step, and then once for its step.
    reads = [n for n, s in enumerate(steps) if (s.opcode, s.source) == ("BIT", "bit = t[0][i]")]
    first_check = next(n for n, step in enumerate(steps) if step.source.startswith(DETECTOR))
    assert len(reads) == 2 * bits and reads[bits - 1] < first_check < reads[bits]

    # The points and the counter are swapped by one jump.
    swaps = sum(n for (op, line), n in lines.items() if op == "JT" and line.startswith("cswap"))
    assert swaps == bits + 1
