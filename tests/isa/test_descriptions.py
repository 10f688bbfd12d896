"""What a target file can say of a sequential core, and what it may not."""

from pathlib import Path

import pytest
from support import ROOT, cases
from ucurve import api
from ucurve.isa import builtin_targets, load_target

HERE = Path(__file__).parent
SMALL = """
family = "sequential"
clock_mhz = 10
program = { word_bits = 16, depth = 16 }
data = { element_bits = 16, slots = 8 }
arithmetic.modulus = 1019
fields = { opcode = "2:0", d = "5:3", a = "8:6", b = "11:9" }

[instructions]
END = { opcode = 0, cycles = 1, does = "stop()" }
MOV = { opcode = 1, cycles = 1, operands = "d, a", does = "d = a" }
ADD = { opcode = 2, cycles = 1, operands = "d, a, b", does = "d = a + b" }
SUB = { opcode = 3, cycles = 1, operands = "d, a, b", does = "d = a - b" }
RED = { opcode = 4, cycles = 1, operands = "d, a", does = "d = select(a >= p, a - p, a)" }
MUL = { opcode = 5, cycles = 9, operands = "d, a, b", does = "d = a * b % p" }

[rules]
"field.add" = "ADD t, x, y; RED r, t"
"""
FORMULA = "curve c on weierstrass { field = GF(1019); a = 1; b = 1 }\n"
FORMULA += "formula f(x: field, y: field) -> (r: field) { r = x*y + x }"


@pytest.fixture
def small(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("f.uc", FORMULA)
    return write("small.toml", SMALL)


def test_faulty_descriptions_are_refused(small, write, golden):
    report = []
    for name, text in cases(HERE / "descriptions.cases"):
        write("core.toml", f'extends = "small.toml"\n{text}')
        with pytest.raises(api.UserError) as caught:
            api.build("f.uc", "core.toml", curve="c", routine="f")
        report.append(f"=== {name}\n{caught.value}\n".replace(f"{small.parent}/", ""))
    golden(HERE / "descriptions.expected", "".join(report))


def test_a_rule_of_several_instructions_is_compiled_and_verified(small):
    rom = api.build("f.uc", small, curve="c", routine="f")
    assert rom.run({"x": 1000, "y": 999}).outputs == {"r": 1000 * 1000 % 1019}
    assert rom.verify().equivalent


def test_verify_sees_a_missing_reduction(small, write):
    api.build("f.uc", small, curve="c", routine="f").save("rom")
    text = Path("rom/program.asm").read_text()
    write("rom/program.asm", text.replace("RED ", "MOV "))
    assert api.asm("rom/program.asm", small).verify().equivalent is False


@pytest.mark.parametrize(
    ("overrides", "bits"),
    [
        ({}, "0000 011 010 001 010"),
        ({"fields.opcode": "15, 1:0", "opcodes.ADD": 6}, "1000 011 010 001 010"),
        ({"fields.a": "~8:6"}, "0000 011 101 001 010"),
        ({"fields.parity": "15", "program.parity": "even"}, "1000 011 010 001 010"),
        ({"fields.parity": "15", "program.parity": "odd"}, "0000 011 010 001 010"),
        ({"fields.we": "13:12", "instructions.ADD.sets.we": 2}, "0010 011 010 001 010"),
    ],
)
def test_word_layouts(small, write, overrides, bits):
    rom = api.asm(write("p.asm", "ADD R1, R2, R3\nEND"), small, overrides=overrides)
    assert rom._image.program.words[0] == int(bits.replace(" ", ""), 2)
    assert "ADD  R1, R2, R3" in rom.assembly


def test_the_simulator_stops_where_a_requirement_fails(small, write):
    text = ".input x, R0, scalar[16]\n.output r, R0\nRED R0, R0\nEND"
    rom = api.asm(write("p.asm", text), small, overrides={"instructions.RED.requires": "a < 2*p"})
    assert rom.run({"x": 2037}).outputs == {"r": 1018}
    assert "RED requires a < 2*p" in rom.run({"x": 2038}).error


@pytest.mark.parametrize("name", [*builtin_targets(), ROOT / "examples/mycore.toml"])
def test_show_prints_a_file_that_stands_alone(write, name):
    text = api.show(name, whole=True)
    assert "extends" not in text
    assert load_target(write("again.toml", text)).table() == load_target(name).table()


def test_show_includes_what_the_family_gives(ucurve):
    assert "result = sum(a, b)" in ucurve("show", ROOT / "examples/mycore.toml").stdout


def test_a_two_address_rule_that_passes_a_borrow_in_a_flag(small, write):
    core = write(
        "core.toml",
        """extends = "small.toml"
        registers.borrow = 1
        instructions.SUB = { operands = "d, a", does = "borrow = d < a; d = d - a" }
        instructions.FIX = { opcode = 6, cycles = 1, operands = "d", does = "d = d + borrow * p" }
        rules."field.sub" = "MOV r, x; SUB r, y; FIX r"
        """,
    )
    write("f.uc", FORMULA.replace("x*y + x", "((x*y - x)^2 - y)^2 - x"))
    rom = api.build("f.uc", core, curve="c", routine="f")
    assert rom.run({"x": 7, "y": 0}).outputs == {"r": (49**2 - 7) % 1019}
    assert "MOV" not in rom.assembly
    assert rom.verify().equivalent
