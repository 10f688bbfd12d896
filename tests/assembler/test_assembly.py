import re
from pathlib import Path

import mif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import P256, ROOT, built, cases, openssl_multiple, target_in
from ucurve import api

HERE = Path(__file__).parent
EXAMPLE = ROOT / "examples/on_curve.asm"


def memories(rom, folder):
    rom.save(folder)
    return {path.name: path.read_bytes() for path in folder.glob("*.mem")}


def test_the_example_runs():
    rom, (x, y) = api.asm(EXAMPLE, "microecc32"), openssl_multiple("p256", 5).values()
    result = rom.run({"x": x, "y": y})
    assert (result.outputs, result.cycles) == ({"r": pow(y, 256, P256)}, rom.cycles)
    assert rom.run({"x": x, "y": y + 1}).status == "rejected"


def test_words_and_data_land_where_they_are_told(write, tmp_path):
    write("inc/names.inc", "BASE = 1 << 2 | 1\nt = B[BASE - 2]")
    text = """
        .include "inc\\names.inc"
        .data A1 + 1, 0x1234_5678_9abc, -(-2)^3
        start: mul t, a5, B[2^6 - 1]     ; letter case does not matter here
        .org 4
        .rept 2, i
          .if i == 0
            .word 0xdead0000 + later
          .else
            JMP start
          .endif
        .endr
        later:
    """
    files = memories(api.asm(write("p.asm", text), "microecc16"), tmp_path / "out")
    assert files["program.mem"].split()[:7] == [
        b"940C0B3F",
        *[b"00000000"] * 3,
        b"DEAD0006",
        b"08000000",
        b"00000000",
    ]
    assert files["data_a.mem"].split()[32:49] == [
        b"9ABC",
        b"5678",
        b"1234",
        *[b"0000"] * 13,
        b"0008",
    ]


def test_macros_have_their_own_labels_and_may_nest(write):
    text = """
        .prime 1019
        .input x, A, field, montgomery
        .output r, B, field, montgomery
        .var A, spare[2]
        .macro times count, value
                MOV  spare[1], #count
        again:  MUL  r, r, value
                ISUB spare[1], spare[1], #1
                CEQ  spare[1], #0
                JF   again
        .endm
        .macro both value
                times 2, value
                times 1 + 2, value
        .endm
                MOV r, #element(-7)
                both x
                END
    """
    assert api.asm(write("p.asm", text), "dualfield").run({"x": 3}).outputs == {
        "r": -7 * 243 % 1019
    }


def test_automatic_slots_avoid_named_ones(write):
    text = ".curve p192\n.const A, five = 5\n.output r, B\nMOV A0, #1\nADD r, A0, five\nEND"
    assert api.asm(write("p.asm", text), "microecc16").run().outputs == {"r": 6}


@pytest.mark.parametrize(
    ("source", "target", "curve"),
    [("hamburg_ladder", "microecc16", "p256"), (ROOT / "examples/toy.uc", "dualfield", "b163")],
)
def test_a_folders_assembly_and_its_disassembly_give_the_same_memories(
    write, tmp_path, source, target, curve
):
    rom = built(source, target, curve)
    original = memories(rom, tmp_path / "built")
    for number, path in enumerate(
        [tmp_path / "built/program.asm", write("d.asm", api.disasm(tmp_path / "built"))]
    ):
        again = api.asm(path, target)
        assert memories(again, tmp_path / f"again{number}") == original
        assert again.cycles == rom.cycles


WORDS = st.integers(0, 2**32 - 1) | st.builds(
    lambda head, body: head << 27 | body,
    st.sampled_from([1, 2, 4, 16, 18, 19]),
    st.integers(0, 511),
)


@pytest.mark.thorough
@settings(max_examples=20)
@given(st.lists(WORDS, min_size=1, max_size=40))
def test_any_words_disassemble_to_themselves(tmp_path_factory, words):
    folder = tmp_path_factory.mktemp("words")
    (folder / "in.mem").write_text(" ".join(f"{word:x}" for word in words))
    (folder / "p.asm").write_text(api.disasm(folder / "in.mem", "microecc16"))
    lines = memories(api.asm(folder / "p.asm", "microecc16"), folder / "out")["program.mem"].split()
    assert [int(line, 16) for line in lines] == words + [0] * (512 - len(words))


def test_other_formats_hold_the_same_words(tmp_path):
    api.asm(EXAMPLE, "microecc16").save(tmp_path, ["memb", "coe", "mif"])
    for name in ("program", "data_a", "data_b"):
        words = [int(line, 16) for line in (tmp_path / f"{name}.mem").read_text().split()]
        _, rows = mif.loads((tmp_path / f"{name}.mif").read_text(), packed=True)
        assert [int.from_bytes(bytes(row), "little") for row in rows] == words
        assert [int(line, 2) for line in (tmp_path / f"{name}.memb").read_text().split()] == words
        vector = (tmp_path / f"{name}.coe").read_text().split("=")[-1].rstrip(";\n")
        assert [int(word, 16) for word in vector.split(",")] == words


def test_messages(golden, write, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    report = []
    for name, text in cases(HERE / "errors.cases"):
        with pytest.raises(api.UserError) as caught:
            api.asm(write("case.asm", text).name, target_in(name))
        report.append(f"=== {name}\n{caught.value}\n")
    golden(HERE / "errors.expected", "".join(report))


TOKENS = re.findall(r"[.\w]+|\n|\S", re.sub(";.*", "", EXAMPLE.read_text()))
SPARES = [
    ".rept",
    ".endr",
    ".if",
    ".org",
    ".data",
    ".const",
    ".entry",
    ".loc",
    '"x"',
    "A99",
    *"[]()=^-",
]


@settings(max_examples=150)
@given(
    st.integers(0, len(TOKENS)),
    st.integers(0, 2),
    st.lists(st.sampled_from(TOKENS + SPARES), max_size=3),
)
def test_mangled_assembly_assembles_or_gets_a_diagnostic(tmp_path_factory, at, removed, added):
    path = tmp_path_factory.mktemp("mangled") / "p.asm"
    path.write_text(" ".join([*TOKENS[:at], *added, *TOKENS[at + removed :]]))
    try:
        assert api.asm(path, "microecc16").words > 0
    except api.UserError as error:
        assert re.match(r".+:\d+:\d+: error: ", str(error))
