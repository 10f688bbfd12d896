"""The description of Engine25519, against runs that were recorded on its makers' RTL."""

import json
from pathlib import Path

import pytest
from ucurve.isa import Entry, Image, load_target
from ucurve.isa.sequential.instructions import Slot
from ucurve.simulator import core_for

RECORDED = json.loads((Path(__file__).parent / "recorded/engine25519.json").read_text())
RUNS = next(value for value in RECORDED.values() if isinstance(value, list))
TARGET = load_target("engine25519")


def registers(state, others):
    return [int(state["regs"].get(str(n), f"{others[n]:x}"), 16) for n in range(32)]


@pytest.mark.parametrize("repeats", [1, 20], ids=["stepped", "in blocks"])
@pytest.mark.parametrize("run", RUNS, ids=lambda run: run["name"])
def test_a_recorded_run(run, repeats):
    start, length = run["initial"]["start"], run["initial"]["length"]
    memories = TARGET.blank_memories()
    for offset, word in enumerate(run["words"][:length]):
        memories["program"].write(start + offset, 1, int(word, 16))
    entry = Entry("main", start)
    core = core_for(Image(TARGET, None, memories, [entry], {}, {}))
    before = registers(run["initial"], [0] * 32)
    for _ in range(repeats):
        for number, value in enumerate(before):
            core.store(Slot("R", number), value)
        result = core.run(entry, {}, 10_000)
    assert [core.held(Slot("R", n)) for n in range(32)] == registers(run["final"], before)
    assert (result.cycles, result.status == "error") == (run["cycles"], run["final"]["illegal"])
    assert core._address == run["final"]["pc"]


def test_all_forty_are_there_and_one_shows_the_erratum():
    (run,) = [each for each in RUNS if each["name"].startswith("erratum")]
    before, after = registers(run["initial"], [0] * 32), registers(run["final"], [0] * 32)
    assert len(RUNS) == 40
    assert after[3] == (before[0] * before[0] - 38) % (2**255 - 19)
