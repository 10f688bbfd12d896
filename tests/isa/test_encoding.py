import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT
from ucurve.isa import load_target
from ucurve.isa.microecc.instructions import Form, Instruction, Opcode, Slot

TARGETS = [load_target(name) for name in ("microecc16", "dualfield", ROOT / "examples/mycore.toml")]


@st.composite
def instructions(draw):
    target = draw(st.sampled_from(TARGETS))
    opcode = draw(st.sampled_from([opcode for opcode in Opcode if target.has(opcode)]))
    if opcode.form is Form.JUMP:
        return target, Instruction(opcode, target=draw(st.integers(0, target.program.depth - 1)))
    slots = st.builds(Slot, st.integers(0, 1), st.integers(0, target.data.slots - 1))
    return target, Instruction(opcode, tuple(draw(slots) for _ in opcode.form.value))


@given(instructions())
def test_an_instruction_survives_encoding(pair):
    target, instruction = pair
    assert target.decode(target.encode(instruction)) == instruction


@given(st.sampled_from(TARGETS), st.integers(0, 2**32 - 1))
def test_a_word_that_decodes_encodes_to_itself(target, word):
    instruction = target.decode(word)
    assert instruction is None or target.encode(instruction) == word


@pytest.mark.parametrize(
    ("target", "instruction", "bits"),
    [
        (
            0,
            Instruction(Opcode.MUL, (Slot(1, 3), Slot(0, 5), Slot(1, 63))),
            "1 0010 1 00000011 0 00000101 1 00111111",
        ),
        (
            0,
            Instruction(Opcode.BIT, (Slot(1, 1), Slot(0, 2))),
            "1 0101 0 00000000 1 00000001 0 00000010",
        ),
        (0, Instruction(Opcode.CALL, target=511), "0 0100 000000000000000000 111111111"),
        (0, Instruction(Opcode.END), "0"),
        (
            2,
            Instruction(Opcode.SUB, (Slot(1, 4), Slot(0, 5), Slot(1, 100))),
            "1 1100100 0 0000101 1 0000100 1001",
        ),
    ],
)
def test_words_follow_the_documented_layout(target, instruction, bits):
    assert TARGETS[target].encode(instruction) == int(bits.replace(" ", ""), 2)
