"""Cores that only a file describes: the examples, and random ones against the interpreter."""

from collections import Counter
from random import Random

import pytest
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from random_cores import CURVE, description
from random_programs import Generator, random_inputs
from support import ROOT, TOY, mnemonics, sampled
from traces import traced
from ucurve import api
from ucurve.language import load_program

CORES = ROOT / "examples" / "cores"
pytestmark = pytest.mark.usefixtures("brief_self_check")


def without(*names):
    return {f"opcodes.{name}": "none" for name in names}


def x25519(core, level=1, **overrides):
    rom = api.build("x25519", CORES / f"{core}.toml", level=level, overrides=overrides)
    k, x = Random(core).randbytes(32), Random(0).randbytes(32)
    shared = X25519PrivateKey.from_private_bytes(k).exchange(X25519PublicKey.from_public_bytes(x))
    result = rom.run({"k": int.from_bytes(k, "little"), "x": int.from_bytes(x, "little")})
    assert result.outputs == {"qx": int.from_bytes(shared, "little")}
    return rom


@pytest.mark.parametrize(
    ("core", "names"),
    [
        ("squarer", ["SQR"]),
        ("squarer", ["MAC"]),
        ("conditional_move", ["CMOV"]),
        ("loop_counter", ["LOOP", "SETC"]),
    ],
)
def test_an_instruction_is_used_and_gains(core, names):
    rom, plainer = x25519(core), x25519(core, **without(*names))
    assert set(names) <= set(mnemonics(rom))
    assert rom.cycles < plainer.cycles


def test_a_conditional_move_gives_a_ladder_constant_addresses():
    def paths(rom):
        return {tuple(step.address for step in traced(rom, {"k": k}).steps) for k in (5, 600)}

    def ladder(**overrides):
        target = CORES / "conditional_move.toml"
        return api.build("hamburg_ladder", target, curve=TOY, level=1, overrides=overrides)

    selecting, branching = ladder(), ladder(**without("CMOV"))
    assert (len(paths(selecting)), len(paths(branching))) == (1, 2)
    verdict = selecting.verify()
    assert (verdict.equivalent, verdict.constant_addresses) == (True, True)


def test_a_branch_is_balanced_although_it_costs_more_when_taken():
    target = CORES / "conditional_move.toml"
    rom = api.build("hamburg_ladder", target, curve=TOY, level=1, overrides=without("CMOV"))
    assert {rom.run({"k": k}).cycles for k in (5, 170, 600, 900)} == {rom.cycles}


def test_pinned_routines_for_a_core_without_branches():
    pins = {"P.X": "A0", "P.Z": "A1", "Q.X": "A2", "Q.Z": "A3", "D.X": "B0"}
    pins |= {"R.X": "A0", "R.Z": "A1", "S.X": "A2", "S.Z": "A3"}
    rom = api.build("x25519", CORES / "one_hot.toml", routine="xDBLADD", pins=pins)
    words = Counter(mnemonics(rom))
    assert (words["MUL"], words["ADD"] + words["SUB"], words["END"]) == (10, 8, 1)
    assert words["MOV"] <= 4
    assert rom.verify().equivalent


@pytest.mark.thorough
def test_a_core_without_branches_cannot_hold_a_ladder():
    with pytest.raises(api.UserError, match="cannot branch, and this loop is too long"):
        api.build("montgomery_ladder", CORES / "one_hot.toml", curve="p256")


def test_short_branches_go_by_way_of_islands():
    short = {"fields.offset": "7:2"}
    target = CORES / "conditional_move.toml"
    rom = api.build("hamburg_ladder", target, curve=TOY, level=1, overrides=short)
    program = load_program("hamburg_ladder", str(TOY))
    assert rom.words > api.build("hamburg_ladder", target, curve=TOY, level=1).words
    for k in (0, 5, 900):
        expected, result = program.run({"k": k, "x": 2, "y": 737}), rom.run({"k": k})
        assert (result.status, result.outputs) == (expected.status, expected.outputs)


def test_integer_instructions_do_not_take_the_product_of_scalars_away(write):
    source = write("f.uc", "program f(a: scalar[8], b: scalar[8]) -> (c: scalar[16]) { c = a*b }")
    more = {"opcodes.IADD": 8, "opcodes.ISUB": 9, "cycles.integer": 20}
    rom = api.build(source, "microecc16", curve="p256", overrides=more)
    assert rom.run({"a": 201, "b": 77}).outputs == {"c": 201 * 77}


def test_the_field_adder_never_copies_a_word_beyond_the_modulus(write):
    """By its description x - 0 is x, but a real adder may well reduce that."""
    text = "program f(a: scalar[256], b: scalar[256]) -> (c: scalar[256]) { c = a }"
    target, cheap = CORES / "loop_counter.toml", {"instructions.SUB.cycles": 1}
    pins = {"a": "R0", "c": "R1"}
    rom = api.build(write("f.uc", text), target, curve="p256", pins=pins, overrides=cheap)
    assert mnemonics(rom) in (["IADD", "END"], ["ISUB", "END"])


@pytest.mark.parametrize("seed", sampled(range(120), slice(8)))
def test_a_random_core_agrees_with_the_interpreter(write, seed):
    target = write("core.toml", description(seed))
    source = write("main.uc", f"{CURVE}\n{Generator(seed).program()}")
    rom = api.build(source, target, curve="small", level="012s"[seed % 4])
    program, random = load_program(source, "small"), Random(seed)
    for _ in range(10):
        inputs = random_inputs(random, program)
        expected, result = program.run(inputs), rom.run(inputs)
        assert (result.status, result.outputs) == (expected.status, expected.outputs)
