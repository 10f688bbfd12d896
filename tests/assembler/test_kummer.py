import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT
from ucurve import api
from ucurve.isa import load_target

A4 = load_target("kummer-a4-w34")
MOVED = {
    "fields": {"opcode": "2:0", "unit": "5:3", "mode": "7:6", "a": "16:8", "b": "25:17"},
    "fields.immediate": "35:27",
    "opcodes": {"END": 0, "NOP": 5},
    "unit_codes": {"addsub": [7], "cswap": 0},
    "modes": {"hold": 2, "advance": 0, "cs0": 1, "cs1": 0, "always": 3, "unless_done": 2},
}


def memories(rom, folder):
    rom.save(folder)
    return {path.name: path.read_bytes() for path in folder.glob("*.mem")}


@pytest.mark.parametrize(
    ("line", "bits"),
    [
        ("NOP", "0"),
        ("READ addsub1, 8, 508, sub", "0001 001 01 000001000 111111100 000000000"),
        ("read MULT1, 4, 4", "0001 011 00 000000100 000000100 000000000"),
        ("READ cswap, 1, 2, Advance", "0001 100 01 000000001 000000010 000000000"),
        ("WRITE mult0, 12", "0010 010 00 000001100 000000000 000000000"),
        ("WRITE cswap, 1, 2", "0010 100 00 000000001 000000010 000000000"),
        ("WAIT 511", "0011 000 00 000000000 000000000 111111111"),
        ("JUMP 5, unless_done", "0100 000 01 000000000 000000000 000000101"),
        ("END", "0101 000 00 000000000 000000000 000000000"),
    ],
)
def test_words_follow_the_documented_layout(write, line, bits):
    image = api.asm(write("t.asm", line), "kummer-a3-w34")._image
    assert image.program.words[0] == int(bits.replace(" ", ""), 2)


@given(st.integers(0, 2**9 - 1), st.integers(0, 2**27 - 1), st.sampled_from([0, 9, 18]))
def test_a_word_that_decodes_encodes_to_itself(head, operands, unused):
    word = head % 200 << 27 | operands >> unused << unused
    instruction = A4.decode(word)
    assert instruction is None or A4.encode(instruction) == word


def test_variables_avoid_the_addresses_in_use(write, tmp_path):
    text = ".var u, table[2]\n.const c = 9\n.data 2, 7\nREAD mult0, u, table[1]\nREAD mult0, c, #5"
    assembly = api.asm(write("t.asm", text), "kummer-a1-w34").assembly
    assert "READ  mult0, 8, 16" in assembly
    assert "READ  mult0, 20, 24" in assembly
    assert all(line in assembly for line in (".data 2, 7", ".data 20, 9", ".data 24, 5"))


@pytest.mark.parametrize(
    ("source", "target", "overrides"),
    [
        (ROOT / "examples/power.uc", "kummer-a1-w68", {"key.bits": 260}),
        ("kummer_ladder_clustered", "kummer-a4-w34", MOVED),
    ],
)
def test_a_folder_assembles_and_disassembles_to_itself(
    write, tmp_path, brief_self_check, source, target, overrides
):
    rom, folder = api.build(source, target, level=1, overrides=overrides), tmp_path / "rom"
    job = {"k": 99} if source in api.available("programs") else {"k": 99, "x": 1}
    files, result = memories(rom, folder), rom.run(job)
    for number, text in enumerate([(folder / "program.asm").read_text(), api.disasm(folder)]):
        again = api.asm(write(f"{number}.asm", text), folder)
        assert memories(again, tmp_path / f"again{number}") == files
        assert again.run(job) == result
    bare = api.asm(write("bare.asm", api.disasm(folder / "program.mem", folder)), folder)
    assert memories(bare, tmp_path / "bare")["program.mem"] == files["program.mem"]
    assert bare.words == rom.words
