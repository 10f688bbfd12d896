import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT
from ucurve.isa import load_target
from ucurve.isa.sequential.instructions import Instruction, Role, Slot

OWN = [ROOT / "examples/mycore.toml", *sorted(ROOT.glob("examples/cores/*.toml"))]
TARGETS = [load_target(name) for name in ("microecc16", "dualfield", *OWN)]


@st.composite
def instructions(draw):
    target = draw(st.sampled_from(TARGETS))
    opcode = draw(st.sampled_from(list(target.instruction_set.values())))

    def operand(each):
        if each.role is not Role.SLOT:
            return draw(st.sampled_from(each.values))
        return Slot(draw(st.sampled_from(each.banks)), draw(st.integers(0, target.data.slots - 1)))

    return target, Instruction(opcode, tuple(map(operand, opcode.operands)))


@given(instructions())
def test_an_instruction_survives_encoding(pair):
    target, instruction = pair
    assert target.decode(target.encode(instruction)) == instruction


@given(st.sampled_from(TARGETS), st.integers(0, 2**32 - 1))
def test_a_word_that_decodes_encodes_to_itself(target, word):
    instruction = target.decode(word := word % 2**target.program.word_bits)
    assert instruction is None or target.encode(instruction) == word


@pytest.mark.parametrize(
    ("target", "instruction", "bits"),
    [
        (
            0,
            ("MUL", Slot("B", 3), Slot("A", 5), Slot("B", 63)),
            "1 0010 1 00000011 0 00000101 1 00111111",
        ),
        (
            0,
            ("BIT", Slot("B", 1), Slot("A", 2)),
            "1 0101 0 00000000 1 00000001 0 00000010",
        ),
        (0, ("CALL", 511), "0 0100 000000000000000000 111111111"),
        (0, ("END",), "0"),
        (
            2,
            ("SUB", Slot("B", 4), Slot("A", 5), Slot("B", 100)),
            "1 1100100 0 0000101 1 0000100 1001",
        ),
    ],
)
def test_words_follow_the_documented_layout(target, instruction, bits):
    target, (name, *operands) = TARGETS[target], instruction
    word = target.encode(Instruction(target.instruction_set[name], tuple(operands)))
    assert word == int(bits.replace(" ", ""), 2)
