"""Single-word mutants of ROMs. The simulator says which change a result; no proof may pass one."""

import re
from functools import cache
from itertools import product
from random import Random

import pytest
from support import BINARY_TOY, TOY, TOY_FIELD, sampled
from ucurve import api
from ucurve.analysis.validation.verdicts import Verdicts
from ucurve.language import load_program
from ucurve.simulator import core_for

LADDER = """
program main(secret k: scalar[4], x: field) -> (r: field, s: field) {
    %s
    r, s = 1, x
    for bit in k {
        cswap(bit, r, s)
        r, s = r^2 + 0x5, r * s - x
        cswap(bit, r, s)
    }
}"""
RARE = "reject if k == 11; if x == 0x7b { x = x + 1 }"
OPEN_LOOP = """
program main(k: scalar[4], x: field) -> (r: field) {
    r = x
    while k > 2 { r, k = r * x + field(k), k - 2 }
}"""
REMAINDERS = """
program main(k: scalar[4], x: field) -> (r: field, s: scalar[4]) {
    s = 0
    for bit in k {
        s = (s + s + 3) % 11
        if bit { s = (s - 7) % 11 }
    }
    r = field((k - 3) % 16) * x + field((k + 9) % 5) * x^2 + field((6 - k) % 4)
}"""
STEADY_LOOP = """
program main(k: scalar[4], x: field) -> (r: field, s: field) {
    r = x; s = 1; t = x; u = x
    for i in 0..k { r = r * s + t * u; s = x + 7; t = r^2; u = r^2 }
}"""
CHECKED_LOOP = """
program main(k: scalar[4], x: field) -> (r: field) {
    r = x
    while k > 2 { r, k = r * x + 1, k - 2; check k != 9 }
}"""
SMALL_DIGIT = TOY_FIELD | {"datapath.digit": 4}
LONG_SUM = """
program main(k: scalar[4], x: field) -> (r: field) {
    r = field(k)
    for i in 0..20 { x = x^2 + 3; r = r + x + x }
    r = r * x - r
}"""
MACHINES = {
    "remainders": (REMAINDERS, "dualfield", TOY, {}),
    "remainders_in_the_field": (REMAINDERS, "microecc32", "p192", {}),
    "steady_loop": (STEADY_LOOP, "dualfield", TOY, {}),
    "checked_loop": (CHECKED_LOOP, "picoblaze-d82", BINARY_TOY, SMALL_DIGIT),
    "long_sum": (LONG_SUM, "dualfield", TOY, {}),
    "dualfield": (LADDER % RARE, "dualfield", TOY, {}),
    "microecc": (LADDER % RARE, "microecc32", "p192", {}),
    "loop": (OPEN_LOOP, "dualfield", TOY, {}),
    "kummer": (LADDER % "", "kummer-a2-w68", "gaudry_schost", {"key.bits": 4}),
    "coprocessor": (LADDER % RARE, "picoblaze-d82", BINARY_TOY, SMALL_DIGIT),
}
BATCHES = {"dualfield": 7, "microecc": 4, "loop": 2, "kummer": 13, "coprocessor": 2}
BATCHES |= {"remainders": 3, "remainders_in_the_field": 2, "steady_loop": 2, "long_sum": 2}
BATCHES |= {"checked_loop": 2}
ALL_BATCHES = [(name, batch) for name, count in BATCHES.items() for batch in range(count)]
THOROUGH = [(name, 0) for name in ("dualfield", "loop", "coprocessor", "remainders")]
THOROUGH += [("microecc", 1), ("microecc", 2)]
THOROUGH += [("kummer", batch) for batch in range(3)]
BATCH = 40
MAX_CYCLES = 30_000


@cache
def original(name, folder):
    text, target, curve, overrides = MACHINES[name]
    (path := folder / f"{name}.uc").write_text(text)
    image = api.build(path, target, curve=curve, level=1, overrides=overrides)._image
    program, random = load_program(path, curve), Random(0)
    elements = [0x7B, 0, *(random.randrange(image.field.size) for _ in range(2))]
    jobs = [{"k": k, "x": x} for x in elements for k in range(16)]
    return image, program, [(job, program.run(job)) for job in jobs]


def changes_a_result(image, expectations):
    core = core_for(image)
    for job, expected in expectations:
        result = core.run(image.entries[0], job, MAX_CYCLES)
        if (result.status, result.outputs) != (expected.status, expected.outputs):
            return True
    return False


@pytest.fixture
def proof_alone(monkeypatch):
    """Without the sample jobs and the search for a counterexample, the proof stands alone."""
    monkeypatch.setattr("ucurve.analysis.validation.verdicts._SAMPLE_JOBS", 0)
    monkeypatch.setattr("ucurve.analysis.validation.runs.SymbolicRun.examples", lambda *_: ())
    monkeypatch.setattr("ucurve.analysis.validation.explorer._MOST_STEPS", 1500)


@pytest.mark.parametrize(
    ("name", "batch"),
    sampled(THOROUGH, [("kummer", 0)])
    + sampled([case for case in ALL_BATCHES if case not in THOROUGH], [], pytest.mark.long),
)
def test_no_mutant_that_changes_a_result_is_proved(tmp_path_factory, proof_alone, name, batch):
    image, program, expectations = original(name, tmp_path_factory.getbasetemp())
    (entry,), random, harmful = image.entries, Random(f"{name}{batch}"), 0
    assert Verdicts(image, [program], MAX_CYCLES).equivalent(entry).holds
    memories = [memory for memory in image.memories.values() if memory.written]
    for _ in range(BATCH):
        memory = random.choice([*memories, image.program, image.program])
        address, other = random.choices(sorted(memory.written), k=2)
        word = memory.words[address]
        flipped = word ^ 1 << random.randrange(memory.width)
        memory.words[address] = random.choice([flipped, flipped, memory.words[other]])
        try:
            if changes_a_result(image, expectations):
                harmful += 1
                verdict = Verdicts(image, [program], MAX_CYCLES).equivalent(entry)
                assert not verdict.holds, (
                    f"{word:#x} at {address} became {memory.words[address]:#x}"
                )
        finally:
            memory.words[address] = word
    assert harmful > BATCH // 4


@pytest.mark.parametrize(
    "name", sampled(["remainders", "remainders_in_the_field"], [], pytest.mark.long)
)
def test_no_constant_that_is_off_by_one_is_proved(tmp_path_factory, proof_alone, name):
    """A comparison's limit that is off by one is wrong for a single value of its operand."""
    image, program, expectations = original(name, tmp_path_factory.getbasetemp())
    target, harmful = image.target, 0
    lowest_words = {target.location(slot)[1] for slot in target.general_slots}
    for memory in (image.memories["data_a"], image.memories["data_b"]):
        for address, step in product(sorted(lowest_words & memory.written), (1, -1)):
            word = memory.words[address]
            memory.words[address] = (word + step) % 2**memory.width
            try:
                if changes_a_result(image, expectations):
                    harmful += 1
                    verdict = Verdicts(image, [program], MAX_CYCLES).equivalent(image.entries[0])
                    assert not verdict.holds, f"{word:#x} at {address} changed by {step}"
            finally:
                memory.words[address] = word
    assert harmful > 10


LONG = "for i in 0..20 { t = t^2 + x; r = r + t }"
NEAR_MISSES = {
    "reduces_too_late": (
        "s: scalar = k + j; if s > 1500 { s = s - 1500 }; r = field(s) * x",
        "r = field((k + j) % 1500) * x",
    ),
    "reduces_too_little": (
        "s: scalar = k + j; if s > 1022 { s = s - 1023 }; r = field(s) * x",
        "r = field((k + j) % 1023) * x",
    ),
    "twice_the_modulus": ("r = field((k + j) % 1500) * x", "r = field((k + j) % 750) * x"),
    "another_wrap": ("r = field((k - 3) % 2048) * x", "r = field((k - 3) % 1024) * x"),
    "another_top_bit": ("r = field((5 - k - j) % 64) * x", "r = field((37 - k - j) % 64) * x"),
    "settles_for_a_while": (
        "for i in 0..k { r = r * t; t = x + 7 }",
        "for i in 0..k { r = r * t; t = x + 7; if i == 900 { t = x } }",
    ),
    "settles_only_if_another_does": (
        "for i in 0..k { r = r * x }",
        "v = x; for i in 0..k { r = r * t; t = u; u = v; v = v + 1 }",
    ),
    "equal_for_a_while": (
        "for i in 0..k { r = r * t + t; t = t^2 }",
        "for i in 0..k { r = r * t + u; t = t^2; u = u^2; if i == 900 { u = x } }",
    ),
    "equal_steps_from_other_values": (
        "for i in 0..k { r = r * t + t; t = t^2 }",
        "if j == 900 { u = x + 1 }; for i in 0..k { r = r * t + u; t = t^2; u = u^2 }",
    ),
    "an_early_addend": (LONG, f"if k == 900 {{ r = r + 1 }}; {LONG}"),
}


@pytest.mark.parametrize("case", sampled(NEAR_MISSES, ["reduces_too_late", "equal_for_a_while"]))
def test_a_rom_is_not_proved_for_a_source_that_is_nearly_its_own(
    write, brief_self_check, proof_alone, case
):
    head = "program main(k: scalar[10], j: scalar[10], x: field) -> (r: field)"
    paths = [
        write(f"{number}.uc", f"{head} {{ r = x; t = x; u = x; {body} }}")
        for number, body in enumerate(NEAR_MISSES[case])
    ]
    programs = [load_program(path, "p192") for path in paths]
    for path, own in zip(paths, programs, strict=True):
        image = api.build(path, "dualfield", curve="p192", level=1)._image
        for program in programs:
            verdict = Verdicts(image, [program], MAX_CYCLES).equivalent(image.entries[0])
            assert bool(verdict.holds) == (program is own)


@pytest.mark.parametrize(("factor", "holds"), [("1", True), ("1234", None)])
def test_a_kummer_constant_may_be_rewritten_only_with_its_own_value(
    write, tmp_path, proof_alone, factor, holds
):
    """The first job's result is right either way."""
    source = write("f.uc", "program main(x: field) -> (r: field) { r = x * 1234 + 1 }")
    api.build(source, "kummer-a1-w34", curve="gaudry_schost", level=1).save(tmp_path / "rom")
    path = tmp_path / "rom" / "program.asm"
    text = path.read_text()
    slots = {value: slot for slot, value in re.findall(r"\.data (\d+),.*; (\d+)", text)}
    rewrite = f"READ mult0, {slots['1234']}, {slots[factor]}\nWAIT 70\nWRITE mult0, {slots['1234']}"
    path.write_text(text.replace("END", f"WAIT 1\n{rewrite}\nEND"))
    image = api.asm(path, "kummer-a1-w34")._image
    verdicts = Verdicts(image, [load_program(source, "gaudry_schost")], MAX_CYCLES)
    assert verdicts.equivalent(image.entries[0]).holds is holds
