"""Single-word mutants of ROMs. The simulator says which change a result; no proof may pass one."""

from functools import cache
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
MACHINES = {
    "dualfield": (LADDER % RARE, "dualfield", TOY, {}),
    "microecc": (LADDER % RARE, "microecc32", "p192", {}),
    "loop": (OPEN_LOOP, "dualfield", TOY, {}),
    "kummer": (LADDER % "", "kummer-a2-w68", "gaudry_schost", {"key.bits": 4}),
    "coprocessor": (LADDER % RARE, "picoblaze-d82", BINARY_TOY, TOY_FIELD | {"datapath.digit": 4}),
}
BATCHES = {"dualfield": 7, "microecc": 4, "loop": 2, "kummer": 13, "coprocessor": 2}
ALL_BATCHES = [(name, batch) for name, count in BATCHES.items() for batch in range(count)]
IN_CI = [*((name, 0) for name in BATCHES), ("kummer", 1), ("kummer", 2)]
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


def test_there_are_over_a_thousand():
    assert sum(BATCHES.values()) * BATCH > 1000


@pytest.mark.parametrize(
    ("name", "batch"),
    sampled(IN_CI, [("kummer", 0)])
    + sampled([case for case in ALL_BATCHES if case not in IN_CI], [], pytest.mark.long),
)
def test_no_mutant_that_changes_a_result_is_proved(tmp_path_factory, monkeypatch, name, batch):
    # Without its sample jobs and its search for a counterexample, the proof stands alone.
    monkeypatch.setattr("ucurve.analysis.validation.verdicts._SAMPLE_JOBS", 0)
    monkeypatch.setattr("ucurve.analysis.validation.runs.Run.examples", lambda *_: ())
    monkeypatch.setattr("ucurve.analysis.validation.explorer._MOST_STEPS", 1500)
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
