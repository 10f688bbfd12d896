"""The search and its checker. No test here depends on how fast the solver runs."""

import json
from collections import Counter
from functools import partial
from random import Random

import pytest
from support import ROOT
from ucurve import api
from ucurve.compiler.kummer import backend
from ucurve.compiler.kummer.scheduling import search
from ucurve.compiler.kummer.scheduling.placer import Placer

POWER = ROOT / "examples/power.uc"
SHORT_KEY = {"key.bits": 6}
MIXED = """program f(secret k: scalar[6], x: field, y: field) -> (r: field, s: field) on kummer {
    r, s = x, y
    for bit in k {
        cswap(bit, r, s)
        u, v, w = (r + s)^2, (r - s)^2, r * s
        r, s = u * v + w, (u - v) * (w + x * v) - y * u
        cswap(bit, r, s)
    }
}"""


@pytest.fixture
def mixed(write, monkeypatch):
    """A program whose loop stays a loop, though it is short enough to unroll."""
    loops, path = backend.Shaper.loops, write("f.uc", MIXED)
    monkeypatch.setattr(backend.Shaper, "loops", lambda self, main: loops(self, main)[:1])
    return lambda target="a1-w34", **options: api.build(
        path, f"kummer-{target}", overrides=SHORT_KEY, **options
    )


@pytest.fixture
def clustered(brief_self_check):
    """A loop that the list scheduler does not get right."""
    return partial(api.build, "kummer_ladder_clustered", "kummer-a4-w34", reschedule=True)


@pytest.mark.thorough
def test_each_level_improves_on_the_last(clustered):
    periods = [clustered(level=level, effort=0.1).cycles_per_iteration for level in "012"]
    assert periods[0] > periods[1] > periods[2]
    assert clustered(effort=0).cycles_per_iteration == periods[1]


def test_the_compiler_beats_the_hand_written_ladder_and_proves_it():
    rom = api.build(POWER, "kummer-a2-w136")
    assert rom.cycles_per_iteration == rom.lower_bound == 90


@pytest.mark.thorough
def test_the_search_repeats_itself(clustered):
    assert clustered(effort=0.1).assembly == clustered(effort=0.1).assembly


@pytest.mark.thorough
def test_the_solver_alone_improves_a_schedule(clustered, monkeypatch):
    monkeypatch.setattr(search.ScheduleSearch, "_anneal", lambda *_: None)
    assert clustered(effort=0.2).cycles_per_iteration < clustered(level=1).cycles_per_iteration


@pytest.mark.parametrize("target", ["a1-w34", "a2-w136", "a3-w68"])
def test_the_bound_is_no_higher_than_the_solvers_optimum(mixed, monkeypatch, target):
    """Without the bound, the solver must prove for itself that it can do no better."""
    bound = mixed(target, level=1).lower_bound
    monkeypatch.setattr(backend, "lower_bound", lambda _: 5)
    assert (
        0.8 * (period := mixed(target, keep_formulas=True).cycles_per_iteration) < bound <= period
    )


@pytest.mark.parametrize("after", [0.2, 0.5], ids=["annealing", "solving"])
@pytest.mark.thorough
def test_ctrl_c_keeps_the_best_so_far(clustered, tmp_path, after):
    reports, file = [], tmp_path / "s.json"

    def impatient(done, best, bound):
        reports.append(best)
        if done >= after:
            raise KeyboardInterrupt

    rom = clustered(progress=impatient, schedule=file, effort=0.3)
    assert rom.cycles_per_iteration <= reports[-1] < reports[0]
    assert "interrupted" in rom.warnings[0]
    assert clustered(schedule=file, locked=True, reschedule=False).assembly == rom.assembly


def test_the_checker_catches_a_wrong_scheduler(mixed, monkeypatch):
    monkeypatch.setattr(Placer, "_places_left_by", lambda *_: -1)
    with pytest.raises(api.InternalError, match="scheduler broke a rule"):
        mixed(level=1)


def test_the_checker_sees_a_clash_many_rounds_away(write, tmp_path):
    source = write("f.uc", POWER.read_text().replace("r, x = r^2, r * x", "r = r^2"))
    slow_threads = {"units.threads": 7, "cycles.mult": 12, "cycles.mult_passes": 16}
    build = partial(api.build, source, "kummer-a2-w136", overrides=slow_threads, effort=0)
    build(schedule=(path := tmp_path / "s.json"))
    document = json.loads(path.read_text())
    document["schedules"][0]["loop"] |= {"starts": [0, 10], "length": 25, "jump": 12}
    path.write_text(json.dumps(document))
    with pytest.raises(api.UserError, match="more than two periods"):
        build(schedule=path)


def corrupt(record, random):
    section = record[random.choice(["loop"] * 6 + ["before", "after"])]
    op = random.randrange(len(section["starts"]) or 1)
    match random.randrange(8):
        case 0:
            section["length"] = max(0, section["length"] + random.choice([-50, -5, -1, 1]))
        case 1 if "jump" in section:
            section["jump"] = random.randrange(2 * section["length"])
        case 2:
            section["units"][op : op + 1] = random.choice([[0], [1], [2], []])
        case 3 | 4 if section["starts"]:
            other, starts = random.randrange(len(section["starts"])), section["starts"]
            starts[op], starts[other] = starts[other], starts[op]
        case _ if section["starts"]:
            shift = random.choice([1, 2, 5, 15, random.randrange(300), section["length"]])
            section["starts"][op] = max(0, section["starts"][op] + random.choice([-1, 1]) * shift)


@pytest.mark.parametrize("target", ["a1-w136", "a3-w68"])
@pytest.mark.thorough
def test_a_corrupted_schedule_is_rejected_unless_its_rom_is_right(
    mixed, tmp_path, monkeypatch, target
):
    """Whatever the checker lets through must pass the simulator's rules and the self-check."""
    monkeypatch.setattr("ucurve.workflows.building.selfcheck._MOST_JOBS", 4)
    path, random, reasons = tmp_path / "s.json", Random(target), Counter()
    mixed(target, schedule=path, effort=0.1)
    good = path.read_text()
    for _ in range(50):
        document = json.loads(good)
        corrupt(document["schedules"][0], random)
        path.write_text(json.dumps(document))
        try:
            mixed(target, schedule=path, locked=True)
            reasons["accepted"] += 1
        except api.UserError as error:
            reasons.update(
                word for word in ("bus", "grid", "operand", "unit") if word in str(error)
            )
    assert len(reasons) == 5
    assert reasons["accepted"] < 25
