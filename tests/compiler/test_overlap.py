"""Scheduling for cores whose units work beside one another, and that have branches."""

from dataclasses import replace
from random import Random

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from random_programs import Generator, random_inputs
from support import ROOT, TOY, sampled
from ucurve import api
from ucurve.compiler.sequential.overlap import packing
from ucurve.diagnostics import InternalError
from ucurve.language import load_program

CORE = ROOT / "examples" / "cores" / "two_multipliers.toml"
pytestmark = pytest.mark.usefixtures("brief_self_check")

IDLE = {"instructions.NOP": {"opcode": 18, "does": ""}}


def both(**timing):
    return {f"units.{unit}.{key}": value for unit in ("m0", "m1") for key, value in timing.items()}


VARIANTS = {
    "interlocked": {},
    "interlocked, and slow to recover": both(latency=6, interval=9),
    "held": IDLE | both(interlocked=False, latency=5),
    "exact": IDLE | both(interlocked=False, result="exact", latency=7),
    "pipelined and exact": IDLE | both(interlocked=False, result="exact", latency=7, interval=2),
    "pipelined and held": IDLE | both(interlocked=False, latency=6, interval=2),
    "no selection": {"opcodes.SEL": "none"},
    "exact, with no selection": IDLE
    | both(interlocked=False, result="exact", latency=5, interval=8)
    | {"opcodes.SEL": "none"},
    "a dear branch": {"instructions.JT.taken": 3, "instructions.JF.taken": 3},
}
ROOMY = {"program.depth": 4096, "fields.to": "11:0"}


def x25519(level, **overrides):
    rom = api.build("x25519", CORE, level=level, overrides=overrides)
    k, x = Random(level).randbytes(32), Random(0).randbytes(32)
    shared = X25519PrivateKey.from_private_bytes(k).exchange(X25519PublicKey.from_public_bytes(x))
    result = rom.run({"k": int.from_bytes(k, "little"), "x": int.from_bytes(x, "little")})
    assert result.outputs == {"qx": int.from_bytes(shared, "little")}
    return rom


def test_overlap_gains_and_so_does_the_second_multiplier():
    both_units, in_turn = x25519(1), x25519(0)
    one_unit = x25519(1, **{"instructions.MUL1.does": "m1 = a xor b"})
    assert "MUL0" in both_units.assembly and "MUL1" in both_units.assembly
    assert both_units.cycles < 0.75 * one_unit.cycles < 0.75 * in_turn.cycles
    assert both_units.lower_bound <= both_units.cycles_per_iteration < 1.2 * both_units.lower_bound


@pytest.mark.parametrize("variant", sampled(VARIANTS, []))
def test_a_ladder_is_proved_and_takes_constant_time(variant):
    rom = api.build("hamburg_ladder", CORE, curve=TOY, level=1, overrides=VARIANTS[variant])
    verdict = rom.verify()
    assert (verdict.equivalent, verdict.constant_cycles, verdict.wiped) == (True, True, True)
    assert rom.run({"k": 5}).cycles == rom.cycles


@pytest.mark.parametrize("seed", sampled(range(27), [0, 4, 7]))
def test_random_programs_agree_with_the_interpreter(write, seed):
    overrides, level = list(VARIANTS.values())[seed % len(VARIANTS)], "102"[seed // len(VARIANTS)]
    path = write("main.uc", Generator(f"overlap{seed}").program())
    rom = api.build(path, CORE, curve=TOY, level=level, effort=0.02, overrides=overrides | ROOMY)
    program, random = load_program(path, TOY), Random(seed)
    for _ in range(10):
        inputs = random_inputs(random, program)
        expected, result = program.run(inputs), rom.run(inputs)
        assert (result.status, result.outputs) == (expected.status, expected.outputs)


def test_an_ordered_block_keeps_its_order(write):
    source = """program p(x: field, y: field) -> (r: field, s: field) {
        ordered { u = x * y; v = u * y; s = x + y }
        r = v
    }"""
    rom = api.build(write("p.uc", source), CORE, curve=TOY)
    lines = [line for line in rom.assembly.splitlines() if "= u * y" in line or "= x + y" in line]
    assert ["MUL" in line for line in lines] == [True, False]


def test_a_core_that_cannot_wait_is_told_what_it_lacks():
    with pytest.raises(api.UserError, match="no way to wait for the result of MUL0"):
        api.build(TOY, CORE, overrides=both(interlocked=False))


def swap_two_stores(words):
    first, second = [n for n, word in enumerate(words) if word.step.opcode.stores][:2]
    one, other = words[first].step, words[second].step
    words[first] = replace(words[first], step=replace(one, operands=other.operands))


def drop_an_idle_word(words):
    del words[next(n for n, word in enumerate(words) if word.is_padding)]


@pytest.mark.parametrize("spoil", [swap_two_stores, drop_an_idle_word])
def test_the_checker_refuses_a_wrong_schedule(monkeypatch, spoil):
    def spoilt(*arguments):
        words = list(words_of(*arguments))
        if sum(bool(word.step.opcode.stores) for word in words) > 2:
            spoil(words)
        return words

    words_of = packing._words_of
    monkeypatch.setattr(packing, "_words_of", spoilt)
    with pytest.raises(InternalError, match="schedule"):
        api.build(TOY, CORE, level=1, overrides=VARIANTS["exact"])


def test_a_store_in_the_wrong_cycle_stops_the_simulator(write):
    text = ".prime 1019\n.output r, R1\nMUL0 #2, #3\n" + "NOP\n" * 5 + "GET0 r\nEND"
    result = api.asm(write("a.asm", text), CORE, overrides=VARIANTS["exact"]).run()
    assert result.address == 6 and "1 cycle too early" in result.error
    in_time = write("b.asm", text.replace("GET0", "NOP\nGET0"))
    assert api.asm(in_time, CORE, overrides=VARIANTS["exact"]).run().outputs == {"r": 6}


def test_an_interlock_holds_a_store_back(write):
    text = ".prime 1019\n.output r, R1\nMUL0 #2, #3\nMUL1 #4, #5\nGET1 r\nGET0 r\nEND"
    rom = api.asm(write("a.asm", text), CORE)
    assert (rom.run().outputs, rom.run().cycles, rom.cycles) == ({"r": 6}, 28, 28)


@pytest.mark.parametrize("variant", sampled(VARIANTS, []))
def test_stimulus_keeps_the_units_rules(tmp_path, variant):
    overrides = VARIANTS[variant]
    tests = api.stimulus(CORE, tmp_path, curve=TOY, count=1, overrides=overrides)
    assert tests and all(api.load(test).run().status == "ok" for test in tests)
