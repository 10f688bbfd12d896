"""Compiled Kummer runs and replayed coprocessor jobs, against the stepwise simulators.

A core with a listener takes every step, so it serves as the reference.
"""

from collections import Counter
from copy import deepcopy
from dataclasses import replace
from random import Random

import pytest
import random_kummer
from specimens import specimen
from support import ROOT, TOY_FIELD, sampled
from ucurve import api
from ucurve.api.rom import contents_of
from ucurve.isa.kummer.instructions import KummerInstruction
from ucurve.simulator import core_for
from ucurve.simulator.kummer.core import KummerCore
from ucurve.simulator.picoblaze import replay
from ucurve.simulator.picoblaze.datapath import CoprocessorDatapath

pytestmark = pytest.mark.usefixtures("brief_self_check")


def state_of(core, image):
    target = image.target
    if target.family == "kummer":
        addresses = range(min(300, target.data.depth - target.words_per_slot + 1))
        return [core.peek(target.location(a, n)) for n in range(target.clusters) for a in addresses]
    datapath, controllers = core.datapath, core.controllers.controllers
    return datapath.registers, datapath.flag, [controller.snapshot() for controller in controllers]


def compare(image, jobs):
    """Runs (entry, inputs, max_cycles) in a row on both. Gives the results."""
    fast, stepwise, results = core_for(image), core_for(image), []
    for job in jobs:
        results.append(result := fast.run(*job))
        assert result == stepwise.run(*job, lambda event: None)
        assert all(type(value) is int for value in result.outputs.values())
        assert state_of(fast, image) == state_of(stepwise, image)
    return results


def random_jobs(random, image, count, max_cycles):
    jobs = []
    for _ in range(count):
        entry, inputs = random.choice(image.entries), {}
        for port in entry.inputs:
            inputs[port.name] = random.randrange(port.value_count(image.field))
            if port.default is not None and random.random() < 0.8:
                inputs[port.name] = port.default
        limit = random.randint(1, max_cycles // 4) if random.random() < 0.15 else max_cycles
        jobs.append((entry, inputs, limit))
    return jobs


def image_of(rom):
    return contents_of(rom).image


def copy_of(image):
    return replace(image, memories=deepcopy(image.memories))


def forget_some_data(random, image):
    for name, memory in image.memories.items():
        if name not in image.target.programs and memory.written and random.random() < 0.2:
            memory.written.remove(random.choice(sorted(memory.written)))


def kummer_mutant(random, image):
    """Most mutants keep their timing, and only move other elements or parts of them."""
    mutant, target = copy_of(image), image.target
    words, addresses = mutant.program.words, sorted(image.program.written)
    transfers = {a: i for a in addresses if (i := target.decode(words[a])).form.unit}
    places = sorted({place for each in transfers.values() for place in each.operands})
    forget_some_data(random, mutant)
    if random.random() < 0.2:
        words[random.choice(addresses)] ^= 1 << random.randrange(target.program.word_bits)
        return mutant
    for address in random.sample(sorted(transfers), min(2, len(transfers))):
        operands = list(transfers[address].operands)
        place = random.choice(places) + random.choice([0, 0, 0, 0, 0, 1, target.words_per_slot])
        operands[random.randrange(len(operands))] = place
        words[address] = target.encode(KummerInstruction(transfers[address].form, tuple(operands)))
    return mutant


@pytest.mark.parametrize("seed", sampled(range(10), [0, 1]))
def test_random_kummer_programs_and_their_mutants(write, seed):
    random = Random(seed)
    prime = random.choice(random_kummer.PRIMES[1:])
    overrides = random_kummer.machine(random, prime)
    overrides["units"]["cswap"] = ("v3", "v2", "v1")[seed % 3]
    path = write("main.uc", random_kummer.Generator(seed, prime).program())
    image = image_of(api.build(path, "kummer-a1-w34", level=1, overrides=overrides))
    results = compare(image, random_jobs(random, image, 4, 100_000))
    for _ in range(8):
        results += compare(kummer_mutant(random, image), random_jobs(random, image, 3, 100_000))
    assert sum(result.status == "ok" for result in results) >= 4


def test_results_stay_in_flight_from_one_round_to_a_later_one(write):
    text = """
        .prime 2^127 - 1
        .input k, key, scalar[16]
        .input x, data
        .input y, data
        .output r, data
              READ  mult0, x, y
              WAIT  39
              READ  mult0, y, y
              WAIT  33
        loop: WRITE mult0, r
              READ  cswap, r, x, advance
              WAIT  4
              READ  mult0, r, x
              WAIT  2
              WRITE cswap, x, y
              WAIT  26
              JUMP  loop, unless_done
              WRITE mult0, x
              WAIT  39
              WRITE mult0, r
              END
    """
    image = image_of(api.asm(write("t.asm", text), "kummer-a2-w136", overrides={"key.bits": 16}))
    assert any(section.rounds > 8 for section in KummerCore(image).timing(0).sections)
    results = compare(
        image, [(entry, inputs, 1000) for entry, inputs, _ in random_jobs(Random(0), image, 5, 4)]
    )
    assert {result.status for result in results} == {"ok"}


def test_an_idle_cluster_makes_an_error_depend_on_the_key(write):
    text = """
        .prime 2^127 - 1
        .input k, key, scalar[1]
        .output r, 20, cluster = 0
        .data 8, 1, 2, cluster = 0
        READ  cswap, 8, 9, cs1
        WAIT  7
        WRITE cswap, 20, 21
        END
    """
    image = image_of(api.asm(write("t.asm", text), "kummer-a4-w136", overrides={"key.bits": 1}))
    results = compare(image, [(image.entries[0], {"k": k}, 100) for k in (0, 1, 0)])
    assert [result.status for result in results] == ["ok", "error", "ok"]


@pytest.mark.parametrize("name", ["power", pytest.param("clusters", marks=pytest.mark.thorough)])
def test_a_kummer_ladder_takes_no_single_steps(monkeypatch, name):
    image = image_of(api.load(specimen(name)))
    jobs = [(entry, inputs, 10**6) for entry, inputs, _ in random_jobs(Random(0), image, 2, 4)]
    expected, core = compare(image, jobs), core_for(image)
    monkeypatch.delattr(KummerCore, "_carry_out")
    assert [core.run(*job) for job in jobs] == expected
    assert expected[0].status == "ok"


def random_command(random, stops=False):
    opcode, source = random.randrange(8), random.choice([0, 1, 2, 3] * 12 + [4, 5])
    data = random.choice([0, 0x80]) | random.choice([0, 0, 1, 2, 3, 4])
    if stops:
        opcode, data = random.randrange(7), data | 0x40
    return [f"LOAD s0, {data:02X}", f"OUTPUT s0, {opcode << 5 | source:02X}"]


def random_psm(random):
    """Two loops with commands, branches on the flag, and state that outlasts a job."""
    lines = [";@.input a, r1", ";@.input b, r2", ";@.input c, r3", ";@.output r, r4"]
    lines += ["LOAD s0, 00", "OUTPUT s0, 01"]
    for loop in ("first", "second"):
        lines += [f"LOAD s1, {random.randint(1, 6):02X}", f"{loop}:"]
        for number in range(random.randint(2, 8)):
            label = f"{loop}_{number}"
            match random.randrange(8):
                case 0 | 1:
                    lines += ["INPUT s2, 00", "TEST s2, 01", f"JUMP Z, {label}"]
                    lines += [*random_command(random), f"{label}:"]
                case 2:
                    lines += [f"{label}: INPUT s2, 00", "TEST s2, 02", f"JUMP NZ, {label}"]
                case 3:
                    lines += ["FETCH s3, 00", "ADD s3, 80", "STORE s3, 00", "OUTPUT s3, E1"]
                case 4:
                    lines += ["INPUT s2, 00", "OUTPUT s2, E0", "CALL routine"]
                case _:
                    lines += random_command(random)
        lines += ["SUB s1, 01", f"JUMP NZ, {loop}"]
    lines += [*random_command(random, stops=True), "INPUT s5, 00", "done: JUMP done"]
    lines += ["routine:", *random_command(random), "RETURN"]
    return "\n".join(lines)


@pytest.fixture(params=["as shipped", "tiny"])
def recordings(request, monkeypatch):
    """Tiny limits cut segments at every kind of instruction, and drop recordings during a job."""
    if request.param == "tiny":
        monkeypatch.setattr(replay, "_LONGEST_SEGMENT", 7)
        monkeypatch.setattr(replay, "_MOST_BYTES", 300_000)


@pytest.mark.parametrize("seed", sampled(range(4), [0]))
def test_random_coprocessor_programs(write, recordings, seed):
    random, statuses = Random(seed), Counter()
    for _ in range(10):
        overrides = TOY_FIELD | {
            "controller.count": random.choice([1, 2]),
            "datapath.digit": random.choice([2, 3, 3, 11]),
            "datapath.subtract_cycles": random.choice([1, 4, 4, 5]),
        }
        text = random_psm(random)
        if overrides["controller.count"] == 2:  # the second reads in the cycles between
            text += "\n;@1 again: INPUT s0, 00\n;@1 ADD s1, s0\n;@1 AND s1, 03\n;@1 JUMP again"
        image = image_of(api.asm(write("t.psm", text), "picoblaze-d82", overrides=overrides))
        results = compare(image, random_jobs(random, image, 8, 1000))
        statuses.update(result.status for result in results)
    assert statuses["ok"] >= 10 and statuses["error"] >= 5


@pytest.mark.parametrize("name", sampled(["ld", "ld_alone"], ["ld"]))
def test_mutants_of_a_coprocessor_ladder(name):
    image, random = image_of(api.load(specimen(name))), Random(name)
    limit = 2 * core_for(image).constant_cycles(image.entries[0])
    results = compare(image, random_jobs(random, image, 30, limit))
    for _ in range(12):
        mutant = copy_of(image)
        forget_some_data(random, mutant)
        program = mutant.memories[random.choice(image.target.programs)]
        for address in random.sample(sorted(program.written), 2):
            program.words[address] ^= 1 << random.randrange(18)
        results += compare(mutant, random_jobs(random, image, 6, limit))
    assert {result.status for result in results} >= {"ok", "rejected", "error"}


# Each begins after a test of `a`, with `b` in r2, and with s8 = 80 for further tests.
RACES = {
    "a read during a test gets the earlier flag": """
        OUTPUT s8, A2 / INPUT s2, 00 / INPUT s3, 00 / SL0 s2 / ADD s2, s3 / OUTPUT s2, E0""",
    "ways meet at different times, and break a rule": """
        INPUT s2, 00 / TEST s2, 01 / JUMP Z, met / LOAD s0, s0
        met: AND s2, 00 / OUTPUT s8, 02 / INPUT s2, 00 / TEST s2, 01 / JUMP Z, end
        OUTPUT s0, 62 / OUTPUT s0, 62 / end:""",
    "ways meet earlier and later in a product": """
        INPUT s2, 00 / OUTPUT s8, 02 / TEST s2, 01 / JUMP Z, late
        OUTPUT s8, 62 / AND s2, 00 / JUMP met / late: AND s2, 00 / OUTPUT s8, 62
        met: INPUT s2, 00 / LOAD s0, s0 / LOAD s0, s0 / INPUT s3, 00 / INPUT s4, 00
        wait: INPUT s2, 00 / TEST s2, 02 / JUMP NZ, wait / OUTPUT s3, E0""",
}


@pytest.mark.parametrize("longest", [1, 1000])
@pytest.mark.parametrize("race", RACES)
def test_races_with_the_datapath(write, monkeypatch, race, longest):
    monkeypatch.setattr(replay, "_LONGEST_SEGMENT", longest)
    text = f""";@.input a, r1 / ;@.input b, r2 / ;@.output r, r3
        ;@1 idle: JUMP idle
        LOAD s0, 00 / LOAD s8, 80 / LOAD s9, 43 / OUTPUT s8, 01 / {RACES[race]}
        OUTPUT s9, 00 / done: JUMP done"""
    path, overrides = write("t.psm", text.replace(" / ", "\n")), TOY_FIELD | {"datapath.digit": 1}
    image = image_of(api.asm(path, "picoblaze-d82", overrides=overrides))
    inputs = [{"a": a, "b": b} for a in (0, 5) for b in (0, 9)]
    jobs = [(image.entries[0], job, limit) for limit in (99, 99, *range(20, 60)) for job in inputs]
    assert {result.status for result in compare(image, jobs)} == {"ok", "error"}


def test_every_limit_of_cycles(recordings):
    image = image_of(api.asm(ROOT / "examples/cube.psm", "picoblaze-d82"))
    limits = [*range(1, 12), *range(11, 0, -1)]
    results = compare(image, [(image.entries[0], {"x": 2}, limit) for limit in limits])
    assert [result.status == "ok" for result in results] == [limit >= 8 for limit in limits]


def test_routines_return_to_the_host(write, recordings):
    source = "formula f(x: field) -> (r: field) { r = x^3 + x }"
    rom = api.build(write("f.uc", source), "picoblaze-d82", curve="k163", routine="f", level=1)
    image = image_of(rom)
    results = compare(image, [(image.entries[0], {"x": 2}, limit) for limit in range(40, 0, -1)])
    assert (results[0].outputs, results[-1].status) == ({"r": 0b1010}, "error")


def test_a_coprocessor_replays_accepted_and_rejected_jobs(monkeypatch):
    image = image_of(api.load(specimen("ld")))
    jobs = [(entry, inputs, 10**6) for entry, inputs, _ in random_jobs(Random(0), image, 12, 4)]
    expected, core = compare(image, jobs * 3)[-len(jobs) :], core_for(image)
    for job in jobs * 2:
        core.run(*job)
    monkeypatch.delattr(CoprocessorDatapath, "outcome")
    monkeypatch.delattr(replay.Replayer, "_record")
    assert [core.run(*job) for job in jobs] == expected
    assert {result.status for result in expected} >= {"ok", "rejected"}
