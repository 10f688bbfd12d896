from random import Random

import pytest
from ucurve import api

HEAD = "notes for {name}\r\n{begin template} and the rest of its line\r\n"


@pytest.fixture
def fill(write, tmp_path, monkeypatch):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1394011800")

    def fill(form, target="kcpsm6", source="RETURN", name="Uart.psm", suffix=".v"):
        rom = api.asm(write(name, source), target, templates=[write(f"ROM_form{suffix}", form)])
        rom.save(folder := tmp_path / "out")
        (path,) = folder.glob(f"*{suffix}")
        return path.name, path.read_bytes(), rom.warnings

    return fill


@pytest.mark.parametrize(
    ("target", "name", "time"),
    [("kcpsm3", "uart", "05Mar2014-09:30:00"), ("kcpsm6", "Uart", "05 Mar 2014 - 09:30:00")],
)
def test_the_text_around_the_words(fill, target, name, time):
    form = HEAD + "module {name}; // {timestamp}\r\nx = {a, b}; // \xe9 {INIT_00} {INITP_00}\r\n"
    words = f"{0:064X} {1:064X}"
    expected = f"module {name}; // {time}\r\nx = {{a, b}}; // \xe9 {words}\r\n".encode("latin-1")
    assert fill(form.encode("latin-1"), target, "INST 10000") == (f"{name}.v", expected, [])


@pytest.mark.parametrize(
    ("depth", "parts"),
    [
        (2048, [("INIT_{:02X}", 128, 0, 16), ("INITP_{:02X}", 16, 16, 2)]),
        (
            4096,
            [
                ("[8:0]_INIT_{:02X}", 128, 0, 8),
                ("[8:0]_INITP_{:02X}", 16, 8, 1),
                ("[17:9]_INIT_{:02X}", 128, 9, 8),
                ("[17:9]_INITP_{:02X}", 16, 17, 1),
            ],
        ),
        (128, [(f"INIT128_{bit}", 1, bit, 1) for bit in range(18)]),
        (256, [(f"INIT256_{bit}", 1, bit, 1) for bit in range(18)]),
    ],
)
def test_the_memories_together_hold_the_program(fill, depth, parts):
    """Reads the parameters back as a block RAM does."""
    random = Random(depth)
    words = [random.randrange(1 << 18) for _ in range(depth)]
    lines = ["{" + name.format(n) + "}" for name, count, _, _ in parts for n in range(count)]
    _, text, warnings = fill(
        HEAD + "\n".join(lines), source="".join(f"INST {w:05X}\n" for w in words)
    )
    values, found = text.decode().split(), [0] * depth
    for _, count, low, width in parts:
        bits, values = int("".join(reversed(values[:count])), 16), values[count:]
        found = [word | (bits >> n * width) % (1 << width) << low for n, word in enumerate(found)]
    assert (found, warnings) == (words, [])


def test_a_coefficient_file(fill):
    _, text, _ = fill("component_name={name};\nvector=\n", "kcpsm3", suffix=".coe")
    lines = text.decode().splitlines()
    assert lines[:3] == ["component_name=uart;", "vector=", "2A000" + ", 00000" * 15 + ","]
    assert (len(lines), lines[-1][-6:]) == (2 + 64, "00000;")


def test_a_name_stays_a_name(fill):
    name, text, warnings = fill(HEAD + "{name} {psmname} {INIT_00}", name="1 x;$y.psm")
    assert (name, text.split()[:2]) == ("rom_1_x__y.v", [b"rom_1_x__y"] * 2)
    assert "HDL cannot take" in warnings[0]


@pytest.mark.parametrize(
    ("body", "address"),
    [
        ("{INIT_00}", "010"),
        ("{INIT_00} {INITP_00}", "010"),
        ("{INIT_00} {INIT_O1} {INIT_02} {INITP_00}", "010"),
        ("{INIT_00} {INIT_08} {INITP_00}", "080"),
    ],
)
def test_a_template_that_is_too_small_is_refused(fill, tmp_path, body, address):
    with pytest.raises(api.UserError, match=rf"ROM_form\.v:1:1: .* at address {address}, which"):
        fill(HEAD + body, source=f"ADDRESS {address}\nRL s0")
    assert not (tmp_path / "out").exists()


def test_a_coefficient_file_that_is_too_small_is_refused(fill):
    fill("depth_a=17;\nvector=\n", source="ADDRESS 010\nRL s0", suffix=".coe")
    with pytest.raises(api.UserError, match=r"coe:1:9: .*reaches address 010"):
        fill("depth_a=16;\nvector=\n", source="ADDRESS 010\nRL s0", suffix=".coe")


def test_a_template_for_a_slice_of_the_words_is_announced(fill):
    (warning,) = fill(HEAD + "{INIT_00}")[2]
    assert "bits of every word: 16, 17" in warning


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("{INIT_00}", "no ROM template"),
        (HEAD + "{name}", "no placeholder"),
        (HEAD + "{CRC_2K}", "no placeholder"),
    ],
)
def test_a_template_that_cannot_be_filled(fill, form, message):
    with pytest.raises(api.UserError, match=message):
        fill(form)


def test_one_folder_gathers_several_roms(write, tmp_path):
    form = write("form.v", HEAD + "{INIT_00}")
    for name, source in [("uart", "RL s0"), ("spi", "RL s1"), ("uart", "RL s2")]:
        api.asm(write(f"{name}.psm", source), "kcpsm6", templates=[form]).save(tmp_path)
    assert [(tmp_path / f"{name}.v").read_text()[-4:] for name in ("uart", "spi")] == [
        "4202",
        "4102",
    ]
    with pytest.raises(api.UserError, match=r"would be written to form\.v"):
        api.asm(write("form.psm", "RL s0"), "kcpsm6", templates=[form]).save(tmp_path)


def bits_of(number, positions):
    return "".join(str(number >> position & 1) for position in positions)


def test_the_check_sum_of_a_template_leaves_no_remainder(fill):
    words = [Random(n).getrandbits(18) for n in range(40)] + [0x22005] * 2008
    source = "DEFAULT_JUMP 005\n" + "".join(f"INST {word:05X}\n" for word in words[:40])
    blocks = " ".join(f"{{INIT_{n:02X}}}" for n in range(3))
    text = fill(HEAD + "{CRC_2K} {default_jump} {INITP_00} " + blocks, source=source)[1].decode()
    check, filler = text.split()[:2]
    order = [*range(8), 16, *range(8, 16), 17]
    remainder = int("".join(bits_of(word, order) for word in words) + check, 2)
    while remainder >> 16:
        remainder ^= 0x18005 << remainder.bit_length() - 17
    assert (remainder, len(check), filler) == (0, 16, f"{0x22005:018b}")


def test_a_template_with_error_correction(fill):
    """The check bits are those that opbasm 1.3 gives for these rows."""
    rows = {0: (1, 0x83), 5: (0x3FFFF3FFFF3FFFF, 0xFC), 511: (0x123452ABCD00001, 0xB3)}
    words = {a + 512 * n: row >> 20 * n & 0xFFFFF for a, (row, _) in rows.items() for n in range(3)}
    source = "".join(f"ADDRESS {a:03X}\nINST {word:05X}\n" for a, word in sorted(words.items()))
    data = "".join(f"{{ECC_7S_1K5_INIT_{n:02X}}}" for n in reversed(range(128)))
    checks = "".join(f"{{ECC_7S_1K5_INITP_{n:02X}}}" for n in reversed(range(16)))
    filled = [int(part, 16) for part in fill(f"{HEAD}{data} {checks}", source=source)[1].split()]
    assert filled[0] == sum(row << 64 * a for a, (row, _) in rows.items())
    assert filled[1] == sum(check << 8 * a for a, (_, check) in rows.items())
    with pytest.raises(api.UserError, match="at address 600"):
        fill(HEAD + data, source="ADDRESS 600\nRL s0")


@pytest.mark.parametrize(
    ("stem", "suffix", "name"),
    [
        ("Loop", ".vhd", "Loop_rom"),
        ("my--rom_", ".vhd", "my_rom"),
        ("program", ".sv", "program_rom"),
        ("wire", ".v", "wire_rom"),
        ("loop", ".v", "loop"),
    ],
)
def test_the_name_is_legal_in_the_template_s_language(fill, stem, suffix, name):
    file, text, _ = fill(HEAD + "{name} {INIT_00}", name=f"{stem}.psm", suffix=suffix)
    assert (file, text.split()[0].decode()) == (name + suffix, name)
