"""The Verilog cores against the simulator, instruction by instruction."""

import re
import subprocess
from random import Random

import pytest
import random_kummer
from random_programs import Generator, random_inputs
from support import (
    BINARY_TOY,
    ROOT,
    TOY,
    TOY_FIELD,
    built,
    nist_key_pairs,
    openssl_multiple,
    sampled,
)
from ucurve import api
from ucurve.isa import load_target
from ucurve.isa.picoblaze.instructions import OperandField, PicoblazeInstruction
from ucurve.language import load_program

pytestmark = pytest.mark.usefixtures("brief_self_check")
KUMMER = [name for name in api.available("targets") if name.startswith("kummer")]
LONG = pytest.mark.long
TWO_JOBS = [{"k": 3**100}, {"k": 1}]


@pytest.mark.parametrize(
    "target", [*sampled(["microecc16"], []), *sampled(["microecc32", "dualfield"], [], LONG)]
)
def test_a_multiplication_on_p256(cosim, target):
    rom = built("hamburg_ladder", target, "p256", "1")
    first, refused, second = cosim(rom, [TWO_JOBS[0], {"k": 0}, TWO_JOBS[1]], "verilator")
    assert refused.status == "rejected" and first.cycles == second.cycles == rom.cycles
    assert [first.outputs, second.outputs] == [openssl_multiple("p256", j["k"]) for j in TWO_JOBS]


@pytest.mark.parametrize("target", [*sampled(KUMMER[:-1], [], LONG), *sampled(KUMMER[-1:], [])])
def test_a_kummer_ladder(cosim, target):
    source = "kummer_ladder_clustered" if "a4" in target else "kummer_ladder"
    rom = api.build(source, target, locked=True)
    assert [result.cycles for result in cosim(rom, TWO_JOBS, "verilator")] == [rom.cycles] * 2


@pytest.mark.parametrize(
    ("target", "simulator"),
    [
        pytest.param("picoblaze-d82", "icarus", marks=pytest.mark.thorough),
        pytest.param("picoblaze-d1", "verilator", marks=LONG),
        pytest.param("dualfield", "verilator", marks=LONG),
    ],
)
def test_a_multiplication_on_k163(cosim, target, simulator):
    rom, pairs = built("ld_ladder", target, "k163", "1"), nist_key_pairs("K-163")[:2]
    results = cosim(rom, [{"k": k} for k, _, _ in pairs], simulator)
    assert [tuple(result.outputs.values()) for result in results] == [pair[1:] for pair in pairs]


def test_an_entry_that_is_not_the_first(cosim):
    rom, ((_, a, b), (_, c, d), *_) = (
        built("ld_ladder", "picoblaze-d82", "k163", "1"),
        nist_key_pairs("K-163"),
    )
    jobs = [{"P.x": a, "P.y": b, "Q.x": c, "Q.y": y} for y in (d, d ^ 1)]
    results = cosim(rom, jobs, entry="ld_ladder_join_verified")
    assert [result.status for result in results] == ["ok", "alarm"]


MACHINES = [
    ("microecc16", "p192", {}),
    ("dualfield", "k163", {}),
    ("picoblaze-d82", "k163", {"datapath.digit": 30}),
    (ROOT / "examples/mycore.toml", "p256", {}),
    ("dualfield", TOY, {}),
    ("picoblaze-d1", BINARY_TOY, TOY_FIELD | {"controller.count": 1, "controller.kind": "kcpsm6"}),
]


@pytest.mark.parametrize("seed", sampled(range(7), [1, 3, 5]) + sampled(range(7, 48), [], LONG))
def test_random_programs(cosim, write, seed):
    (target, curve, overrides), random = MACHINES[seed % len(MACHINES)], Random(seed)
    path = write("main.uc", Generator(f"rtl{seed}").program())
    rom = api.build(path, target, curve=curve, level=1, overrides=overrides)
    program = load_program(path, curve)
    jobs = [random_inputs(random, program) for _ in range(2)]
    results = cosim(rom, jobs)
    assert [result.outputs for result in results] == [program.run(job).outputs for job in jobs]


@pytest.mark.parametrize("target", sampled(KUMMER, ["kummer-a1-w34", "kummer-a4-w34"]))
def test_random_programs_on_kummer_machines(cosim, write, target):
    random, prime = Random(target), 2**127 - 1
    path = write("main.uc", random_kummer.Generator(target, prime).program())
    rom = api.build(path, target, level=1, overrides={"key.bits": 16})
    limits = {"k": 1 << 12, "j": 8, "c": 2, "x": prime, "y": prime}
    jobs = [{name: random.randrange(limit) for name, limit in limits.items()} for _ in range(2)]
    program = load_program(path)
    assert [result.outputs for result in cosim(rom, jobs)] == [program.run(j).outputs for j in jobs]


def random_psm(random, target):
    """Every instruction. Jumps go forwards, and calls to one subroutine."""
    lines, length = ["ENABLE INTERRUPT"], 300
    forms = [f for f in target.patterns if not re.match("RETURN|LOAD&|.*@", f.mnemonic)]
    for address in range(1, length):
        form = random.choice(forms)
        landing = (
            length + 1 if form.mnemonic == "CALL" else min(length, address + random.randint(1, 3))
        )
        numbers = [
            landing if role is OperandField.ADDRESS else random.getrandbits(target.width(role))
            for role in form.roles
        ]
        lines.append(str(PicoblazeInstruction(form, tuple(numbers))))
    lines += ["done: JUMP done", "ADD s1, 77", "RETURN C", "RETURN"]
    lines += ["handler: SRA s2", "RETURNI ENABLE", "ADDRESS 3FF", "JUMP handler"]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", sampled(range(5), [0]) + sampled(range(5, 20), [], LONG))
@pytest.mark.parametrize("target", ["kcpsm3", "kcpsm6"])
def test_random_programs_on_a_controller_alone(cosim, write, target, seed):
    random = Random(seed)
    rom = api.asm(write("main.psm", random_psm(random, load_target(target))), target)
    jobs = [{f"in_{p:02X}": f"{random.randrange(256)} 7" for p in range(256)} for _ in range(2)]
    results = cosim(rom, jobs, interrupts=random.sample(range(900), 25))
    assert all(result.cycles > 300 for result in results)


@pytest.mark.parametrize(("raised", "seen"), [(4, 0xAA), (6, 0xBB)])
def test_an_abandoned_regbank_still_switches_the_bank(cosim, write, raised, seen):
    code = """LOAD s0, AA / STAR s0, BB / ENABLE INTERRUPT / LOAD s1, s1 / REGBANK B
        stay: JUMP stay / isr: OUTPUT s0, 20 / RETURNI DISABLE / ADDRESS 3FF / JUMP isr"""
    rom = api.asm(write("main.psm", code.replace(" / ", "\n")), "kcpsm6")
    assert cosim(rom, [{}], interrupts=[raised])[0].outputs == {"out_20": seen}


def test_streams(cosim, write):
    text = ".curve p256\n.input x, stream\n.output r, stream\nIN A0\nADD B0, A0, A0\nOUT B0\nEND"
    results = cosim(api.asm(write("main.asm", text), "microecc16"), [{"x": 2**200 + 1}, {"x": 4}])
    assert [result.outputs["r"] for result in results] == [2**201 + 2, 8]


@pytest.mark.parametrize("terms", [[161, 18, 0], [145, 93, 0], [8, 7, 5, 4, 0]])
def test_other_polynomials(cosim, terms):
    overrides = {"datapath.polynomial": terms}
    rom = api.asm(ROOT / "examples/cube.psm", "picoblaze-d82", overrides=overrides)
    assert cosim(rom, [{"x": (1 << terms[0]) - 3}])[0].outputs["r"]


WITHOUT_VERILOG = ("caliptra", "engine25519")


@pytest.mark.parametrize(
    "target",
    sampled(
        [name for name in api.available("targets") if name not in WITHOUT_VERILOG],
        ["microecc16", "dualfield", "ecc576", "kummer-a4-w34", "kcpsm3", "picoblaze-d82"],
    ),
)
def test_lint_is_clean(tool, write, tmp_path, target):
    text = "JUMP 000" if load_target(target).family == "picoblaze" else "END"
    curve = {"microecc": "p256", "kummer": "gaudry_schost"}.get(load_target(target).family)
    api.asm(write("main", text), target, curve=curve).save_rtl(tmp_path / "rtl")
    command = [tool("verilator"), "--lint-only", "-Wall", "-f", "files.f"]
    done = subprocess.run(
        command, cwd=tmp_path / "rtl", capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stderr) == (0, "")
