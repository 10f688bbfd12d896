"""`stimulus` and `compare`, against a model of Engine25519 that makes no use of its description."""

import re

import pytest
from support import ROOT
from ucurve import api

P, MASK = 2**255 - 19, 2**256 - 1
TABLE = [0, 1, 121665, P, 121666, 5, 10, 20, 50, 100] + [0] * 22
RESULTS = {
    0: lambda a, b: a,
    1: lambda a, b: b,
    2: lambda a, b: b if a & 1 else 0,
    3: lambda a, b: a ^ b,
    4: lambda a, b: ~a,
    5: lambda a, b: a + b,
    6: lambda a, b: a - b,
    7: lambda a, b: (a % 2**255) * (b % 2**255) % P,
    8: lambda a, b: P if a >= P else 0,
    11: lambda a, b: 2 * a,
    12: lambda a, b: a >> 254 & 1,
}
IDEAL = {"instructions.MUL.exactly": '""'}


def bench(test, results=RESULTS, product_cycles=28, reach=512, steps=True):
    words, registers = (
        [int(word, 16) for word in (test / name).read_text().split()]
        for name in ("program.mem", "data_r.mem")
    )
    lines, pc, cycle = ["VCD info: a line of the simulator's own"], 0, 1000
    while (opcode := (word := words[pc]) & 63) != 10 and len(lines) < 2000:
        a, b = ((TABLE if word >> n + 5 & 1 else registers)[word >> n & 31] for n in (6, 12))
        lines.append(f"pc={pc} cycle={cycle}")
        if opcode != 9:
            registers[word >> 18 & 31] = result = results[opcode](a, b) & MASK
            lines[-1] += f" r{word >> 18 & 31}={result:064X}"
        elif a == 0:
            pc = (pc + ((word >> 23) + reach // 2) % reach - reach // 2) % 1024
        pc, cycle = (pc + 1) % 1024, cycle + (product_cycles if opcode == 7 else 3)
    lines = [*lines, f"pc={pc} cycle={cycle}"] if steps else []
    lines += [f"end R{number}={value:x}" for number, value in enumerate(registers)]
    (test / "core.trace").write_text("\r\n".join(lines))


@pytest.fixture(scope="module")
def tests(tmp_path_factory):
    return api.stimulus("engine25519", tmp_path_factory.mktemp("tests"), overrides=IDEAL)


def differences(tests, **model):
    for test in tests:
        bench(test, **model)
    return [result for result in api.compare(tests[0].parent) if result.difference]


@pytest.mark.thorough
@pytest.mark.parametrize("steps", [True, False])
def test_a_right_core_agrees(tests, steps):
    assert differences(tests, steps=steps) == []


@pytest.mark.parametrize("steps", [True, False])
@pytest.mark.parametrize(
    ("name", "opcode", "wrong"),
    [
        ("TRD", 8, lambda a, b: P if a > P else 0),
        ("MUL", 7, lambda a, b: a * b % P),
        ("ADD", 5, lambda a, b: a + b + 1 if a == MASK else a + b),
        ("XBT", 12, lambda a, b: a >> 254),
    ],
)
def test_a_wrong_instruction_is_named(tests, name, opcode, wrong, steps):
    found = differences(tests, results=RESULTS | {opcode: wrong}, steps=steps)
    assert {result.instruction.split()[0] for result in found} == {name}


def test_a_wrong_latency_is_named_and_can_be_corrected(tests):
    found = differences(tests, product_cycles=30)
    assert {(r.instruction[:3], r.difference) for r in found} == {
        ("MUL", "the core takes 2 cycles more than described")
    }
    corrected = IDEAL | {"instructions.MUL.cycles": 30}
    results = api.compare(tests[0].parent, "engine25519", overrides=corrected)
    assert not any(result.difference for result in results)


def test_a_branch_that_is_shorter_than_described_is_named(tests):
    assert {result.instruction[:3] for result in differences(tests, reach=128)} == {"BRZ"}


@pytest.mark.parametrize(
    ("trace", "message"),
    [
        ("all passed", "shows no result"),
        ("pc=0\npc=1\nend cycles=5", "shows no result"),
        ("pc=0 R40=1", r"core.trace:1:6: error: the core has no place `R40`"),
        ("pc=0x1 R4=1", "expected a decimal number"),
        ("end R4=1g", "expected a hexadecimal number"),
    ],
)
def test_a_trace_that_cannot_be_judged_is_refused(tests, trace, message):
    (tests[0] / "core.trace").write_text(trace)
    with pytest.raises(api.UserError, match=message):
        api.compare(tests[0])


def test_an_undefined_value_and_a_cut_trace_differ(tests):
    first, *_ = (tests[0] / "expected.trace").read_text().splitlines()
    (tests[0] / "core.trace").write_text(first)
    assert "the trace ends" in api.compare(tests[0])[0].difference
    (tests[0] / "core.trace").write_text(first[:-1] + "x")
    assert "is undefined on the core" in api.compare(tests[0])[0].difference


@pytest.mark.parametrize(
    "target",
    [
        "microecc16",
        pytest.param("ecc256", marks=pytest.mark.long),
        *(ROOT / f"examples/cores/{n}.toml" for n in ("loop_counter", "one_hot")),
    ],
)
def test_every_instruction_is_covered(tmp_path, target):
    run = set()
    for test in api.stimulus(target, tmp_path, curve="p256", count=3):
        (test / "core.trace").write_bytes(expected := (test / "expected.trace").read_bytes())
        image = api.load(test)._image
        addresses = (int(line.split()[0][3:]) for line in expected.splitlines() if b"pc=" in line)
        run |= {image.target.decode(image.program.words[each]).opcode.name for each in addresses}
    assert run == set(image.target.instruction_set)
    assert not any(result.difference for result in api.compare(tmp_path))


@pytest.mark.thorough
@pytest.mark.parametrize(
    "really", [{"program.return_levels": 1}, {"constants.R5": 4}], ids=["stack", "constant"]
)
def test_the_stack_and_the_fixed_slots_are_exercised(tmp_path, really):
    """The traces are the description's; the simulator plays a core that differs from it."""
    core, described = ROOT / "examples/cores/squarer.toml", {"constants.R5": 0}
    tests = api.stimulus(core, tmp_path, curve="p256", overrides=described)
    for test in tests:
        (test / "core.trace").write_bytes((test / "expected.trace").read_bytes())
    assert any(r.difference for r in api.compare(tmp_path, core, overrides=described | really))
    assert api.load(tests[0]).words == 512
    assert re.search(r"JMP +test", (tests[0] / "program.asm").read_text())
