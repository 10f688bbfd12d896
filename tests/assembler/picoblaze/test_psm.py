"""The words are those in Xilinx's manuals, UG129 and the KCPSM6 user guide."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, cases, target_in
from ucurve import api
from ucurve.isa import load_target

HERE = Path(__file__).parent

# An instruction, and its word on KCPSM3 and on KCPSM6.
OPCODES = """
    LOAD s1, 5A         0015A 0115A    LOAD s1, s2         01120 00120
    AND s1, 5A          0A15A 0315A    AND s1, s2          0B120 02120
    OR s1, 5A           0C15A 0515A    OR s1, s2           0D120 04120
    XOR s1, 5A          0E15A 0715A    XOR s1, s2          0F120 06120
    TEST s1, 5A         1215A 0D15A    TEST s1, s2         13120 0C120
    TESTCY s1, 5A       ----- 0F15A    TESTCY s1, s2       ----- 0E120
    ADD s1, 5A          1815A 1115A    ADD s1, s2          19120 10120
    ADDCY s1, 5A        1A15A 1315A    ADDCY s1, s2        1B120 12120
    SUB s1, 5A          1C15A 1915A    SUB s1, s2          1D120 18120
    SUBCY s1, 5A        1E15A 1B15A    SUBCY s1, s2        1F120 1A120
    COMPARE s1, 5A      1415A 1D15A    COMPARE s1, s2      15120 1C120
    COMPARECY s1, 5A    ----- 1F15A    COMPARECY s1, s2    ----- 1E120
    STAR s1, 5A         ----- 1715A    STAR s1, s2         ----- 16120
    INPUT s1, 5A        0415A 0915A    INPUT s1, (s2)      05120 08120
    OUTPUT s1, 5A       2C15A 2D15A    OUTPUT s1, (s2)     2D120 2C120
    FETCH s1, 3A        0613A 0B13A    FETCH s1, (s2)      07120 0A120
    STORE s1, 3A        2E13A 2F13A    STORE s1, (s2)      2F120 2E120
    SLA sF              20F00 14F00    SRA sF              20F08 14F08
    RL sF               20F02 14F02    SRX sF              20F0A 14F0A
    SLX sF              20F04 14F04    RR sF               20F0C 14F0C
    SL0 sF              20F06 14F06    SR0 sF              20F0E 14F0E
    SL1 sF              20F07 14F07    SR1 sF              20F0F 14F0F
    JUMP 3A5            343A5 223A5    CALL 3A5            303A5 203A5
    JUMP Z, 3A5         353A5 323A5    CALL Z, 3A5         313A5 303A5
    JUMP NZ, 3A5        357A5 363A5    CALL NZ, 3A5        317A5 343A5
    JUMP C, 3A5         35BA5 3A3A5    CALL C, 3A5         31BA5 383A5
    JUMP NC, 3A5        35FA5 3E3A5    CALL NC, 3A5        31FA5 3C3A5
    RETURN              2A000 25000    RETURN Z            2B000 31000
    RETURN NZ           2B400 35000    RETURN C            2B800 39000
    RETURN NC           2BC00 3D000    HWBUILD s7          ----- 14780
    DISABLE INTERRUPT   3C000 28000    ENABLE INTERRUPT    3C001 28001
    RETURNI DISABLE     38000 29000    RETURNI ENABLE      38001 29001
    JUMP@ (s1, s2)      ----- 26120    CALL@ (s1, s2)      ----- 24120
    LOAD&RETURN s1, 5A  ----- 2115A    OUTPUTK 5A, 3       ----- 2B5A3
    REGBANK A           ----- 37000    REGBANK B           ----- 37001
"""
ROWS = re.findall(r"(\S.*?) +([-\dA-F]{5}) ([\dA-F]{5})", OPCODES)


@pytest.fixture
def words(write, tmp_path):
    """The whole memory, as Xilinx's `.hex` has it."""

    def words(text, target="kcpsm6"):
        api.asm(write("t.psm", text), target).save(tmp_path / "out", ["kcpsm-hex"])
        return (tmp_path / "out" / "program.kcpsm.hex").read_text().split()

    return words


@pytest.mark.parametrize(("target", "column"), [("kcpsm3", 1), ("kcpsm6", 2)])
def test_every_opcode(words, target, column):
    known = {row[0]: row[column] for row in ROWS if row[column] != "-----"}
    assert len(known) == len(load_target(target).patterns)
    assert words("\n".join(known), target)[: len(known)] == list(known.values())
    assert words("\n".join(known).lower(), target)[: len(known)] == list(known.values())
    decode = load_target(target).decode
    assert [str(decode(int(word, 16))) for word in known.values()] == list(known)


@pytest.mark.parametrize(("expected", "text"), cases(HERE / "syntax.cases"))
def test_kcpsm6_syntax(words, expected, text):
    assert words(text)[: len(expected.split())] == expected.split()


def test_kcpsm3_has_other_rules_for_names(words):
    text = "CONSTANT dac, 12\nCONSTANT CR, 0D\ndac: LOAD s0, dac\na: JUMP dac\nbeef: CALL a"
    assert words(text, "kcpsm3")[:4] == ["00012", "34000", "30001", "00000"]


def test_includes_and_old_files(words, write):
    write(
        "Lib/UART.psm",
        b'; gr\xf6\xdfe \x81\x85\r\nINCLUDE "deep\\twice.psm"\r\nsend: RETURN\r\nRL s0\x1a\x1a',
    )
    write("Lib/deep/twice.psm", "RL s0")
    text = 'top: INCLUDE "lib\\uart.PSM" ; the "old" one\nINCLUDE "Lib\\deep\\twice.psm"\nCALL send'
    assert words(text)[:5] == ["14002", "25000", "14002", "14002", "20001"]


def test_time_stamps_and_the_environment(words, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1394011800")
    monkeypatch.setenv("PSM_Size", "200'd")
    parts = ("timestamp_hours", "timestamp_minutes", "datestamp_year", "datestamp_month", "size")
    text = "CONSTANT size, %psm_size\n" + "".join(f"OUTPUTK {part}, 0\n" for part in parts)
    found = words(text + "OUTPUTK datestamp$, 0\nOUTPUTK timestamp$, 0")[:24]
    assert bytes(int(word[2:4], 16) for word in found) == b"\x09\x1e\x0e\x03\xc805 Mar 201409:30:00"


def test_xilinxs_memory_files(write, tmp_path):
    api.asm(write("t.psm", "JUMP 001"), "kcpsm3").save(tmp_path, ["kcpsm-hex", "kcpsm-mem"])
    lines = b"34001\r\n" + b"00000\r\n" * 1023
    assert (tmp_path / "program.kcpsm.hex").read_bytes() == lines
    assert (tmp_path / "program.kcpsm.mem").read_bytes() == b"@00000000\r\n" + lines


def test_a_folder_assembles_to_itself(write, tmp_path):
    text = "DEFAULT_JUMP done\n" + (ROOT / "examples/hello.psm").read_text()
    rom = api.asm(write("t.psm", text + "ADDRESS 3FF\n7up: INST 3FFFF\nNZ: JUMP Z, NZ"), "kcpsm6")
    rom.save(first := tmp_path / "first")
    assert api.load(first).words == rom.words
    for number, source in enumerate([first / "program.psm", write("d.psm", api.disasm(first))]):
        api.asm(source, first).save(again := tmp_path / f"again{number}")
        assert (again / "program.mem").read_bytes() == (first / "program.mem").read_bytes()


@settings(max_examples=20)
@given(st.sampled_from(["kcpsm3", "kcpsm6"]), st.randoms(use_true_random=True))
def test_any_words_disassemble_to_themselves(tmp_path_factory, target, random):
    folder = tmp_path_factory.mktemp("words")
    words = [
        f"{random.randrange(1 << 18) & random.choice([-1, -16, ~0xF00]):05X}" for _ in range(60)
    ]
    (folder / "in.mem").write_text("\n".join(words))
    (folder / "t.psm").write_text(api.disasm(folder / "in.mem", target))
    api.asm(folder / "t.psm", target).save(folder / "out")
    assert (folder / "out" / "program.mem").read_text().split()[:60] == words


def test_messages(golden, write, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    report = []
    for name, text in cases(HERE / "errors.cases"):
        with pytest.raises(api.UserError) as caught:
            api.asm(write("case.psm", text).name, target_in(name))
        marked = [n for n, line in enumerate(text.split("\n"), 1) for _ in line.split("; bad")[1:]]
        assert [diagnostic.span.line for diagnostic in caught.value.diagnostics] == marked
        report.append(f"=== {name}\n{caught.value}\n")
    golden(HERE / "errors.expected", "".join(report))


TOKENS = re.findall(r"[\w']+|\n|\S", re.sub(";.*", "", (ROOT / "examples/hello.psm").read_text()))
SPARES = [
    "ADDRESS",
    "TABLE",
    "INCLUDE",
    "INST",
    "DEFAULT_JUMP",
    "[",
    "]",
    '"',
    "FFF",
    "%PSM_",
    "~",
    "",
]


@settings(max_examples=60)
@given(st.sampled_from(["kcpsm3", "kcpsm6"]), st.randoms(use_true_random=True))
def test_mangled_text_assembles_or_gets_a_diagnostic(tmp_path_factory, target, random):
    tokens = [random.choice(TOKENS + SPARES * 9) if random.random() < 0.1 else t for t in TOKENS]
    path = tmp_path_factory.mktemp("mangled") / "t.psm"
    path.write_text("".join(token + random.choice([" "] * 3 + [""]) for token in tokens))
    try:
        assert api.asm(path, target).words
    except api.UserError as error:
        assert all(diagnostic.span and diagnostic.hint for diagnostic in error.diagnostics)


OPBASM = """
first:  load   s1, 7
        output s1, 0x2c
.wait:  sub    s1, 1
        jump   nz, .wait
bad1:   jump   bad1
.wait:  load   s2, .wait'lower
        call   first.wait
        namereg s4, acc
        input  acc, s1
        and    acc, ~0x0F
        compare acc, "a"
        load   s0, 101'b
resume: address 0x20
        load   s0, LF
        address resume
        load   s0, 200'd,
"""


@pytest.mark.parametrize(
    ("target", "expected", "vector"),
    [
        (
            "kcpsm6",
            "01107 2D12C 19101 36002 22004 01205 20002 08410 034F0 1D461 01005 010C8",
            "0100A",
        ),
        (
            "kcpsm3",
            "00107 2C12C 1C101 35402 34004 00205 30002 05410 0A4F0 14461 00005 000C8",
            "0000A",
        ),
    ],
)
def test_opbasm_s_dialect(words, tmp_path, target, expected, vector):
    found = words(OPBASM, target)
    assert (found[:12], found[0x20]) == (expected.split(), vector)
    written = (tmp_path / "out" / "program.psm").read_text()
    assert "first_wait:" in written and "0x" not in written
    assert words(written, target) == found


def test_what_xilinx_takes(words):
    text = 'STRING s$, "a\tb"\nTABLE t#, [01,02,]\nOUTPUTK s$, 0,\nOUTPUTK t#, 0\nRETURN Z,'
    assert words(text)[:6] == ["2B610", "2B090", "2B620", "2B010", "2B020", "31000"]
    assert set(words("")) == set(words("; only a comment", "kcpsm3")) == {"00000"}
