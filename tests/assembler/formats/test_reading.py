"""Files as people have them. A case is headed `NAME [ARGUMENTS] -> WORDS [! WARNING]`."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import cases, random_words
from ucurve import api

HERE = Path(__file__).parent
FILES = cases(HERE / "files.cases")
SAVINGS = (
    str.encode,
    lambda text: text.rstrip().replace("\n", "\r\n").encode("utf-8-sig") + b" \x1a",
    lambda text: f"\n{text}\n\n".encode("utf-16"),
    lambda text: ("// Größe 25 °C\n" + text).encode("cp1252"),
    lambda text: ("// 程序存储器的初始化文件\n" + text).encode("gbk"),
)


def arguments(heading):
    name, *rest = heading.partition(" -> ")[0].split()
    flags = dict(zip(rest[::2], rest[1::2], strict=True))
    return name, flags.get("--from"), int(flags.get("--width", 0)) or None, flags.get("--to")


@pytest.mark.parametrize(("heading", "text"), FILES, ids=[name.split()[0] for name, _ in FILES])
def test_quirks(write, read, heading, text):
    name, kind, width, _ = arguments(heading)
    expected, _, warning = heading.partition(" -> ")[2].partition(" ! ")
    for save in SAVINGS:
        words, done = read(write(name, save(text)), kind, width)
        assert words == [int(word, 16) for word in expected.split()]
        assert [warning in found for found in done.warnings] == ([True] if warning else [])


def test_messages(golden, write, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    report = []
    for heading, text in cases(HERE / "errors.cases"):
        name, kind, width, wanted = arguments(heading)
        write(name, text)
        with pytest.raises(api.UserError) as caught:
            api.convert(name, "out.mem", from_format=kind, to_format=wanted, width=width)
        report.append(f"=== {heading}\n{caught.value}\n")
    golden(HERE / "errors.expected", "".join(report))


@pytest.mark.parametrize("kind", ["coe", "mif", "quartus-hex", "ihex", "lattice-mem", "gowin-mi"])
def test_a_file_that_is_cut_anywhere_does_not_pass_in_silence(written, write, read, kind):
    words = [0x00001, 0x2ABCD, 0x3FFFF, 0x10080]
    text = written(words, 18, kind).read_text()
    for length in range(len(text)):
        try:
            found, _ = read(write("cut", text[:length]), kind, 18)
        except api.UserError:
            continue
        assert found == words


def test_bare_words_that_are_cut_within_a_word(write, read):
    with pytest.raises(api.UserError, match="cut short"):
        read(write("cut.mem", "00001\n2ABCD\n3F"))
    with pytest.raises(api.UserError, match="cut short"):
        read(write("cut.mem", "2ABCD\n" * 8 + "3F"))
    assert "cut short" in read(write("typed.mem", "2ABCD\n3F"))[1].warnings[0]


def test_text_that_ends_in_zeros_is_not_taken_for_raw_bytes(write, read):
    with pytest.raises(api.UserError, match="not a hexadecimal number"):
        read(write("crashed.mem", b"2ABCD\n" * 9 + bytes(201)), None, 24)


def test_raw_bytes_that_start_like_a_comment(write, read):
    assert read(write("code.bin", b"# \x11\0"), None, 32)[0] == [0x112023]


def test_words_of_256_digits(write, read):
    words = random_words(3, 1024)
    vector = ", ".join(f"{word:0256x}" for word in words)
    text = f"memory_initialization_radix=16;\nmemory_initialization_vector={vector};"
    found, done = read(write("wide.coe", text))
    assert (found, done.width) == (words, 1024)


def test_a_width_that_only_the_digits_show_is_announced(write, tmp_path):
    done = api.convert(write("in.mem", "00001\n2ABCD\n"), tmp_path / "out.mif")
    assert (done.width, "needs 18 bits" in done.warnings[0]) == (20, True)


@settings(max_examples=300)
@given(
    st.sampled_from(FILES),
    st.integers(0, 250),
    st.integers(0, 9),
    st.text(":;,=@[].-_%/*#x0F \n\0é٣", max_size=3),
)
def test_a_mangled_file_is_read_or_gets_a_diagnostic(tmp_path_factory, case, at, removed, added):
    (name, kind, width, _), text = arguments(case[0]), case[1]
    path, at = tmp_path_factory.getbasetemp() / name, at % len(text)
    path.write_text(text[:at] + added + text[at + removed :], "utf-8")
    try:
        done = api.convert(path, path.with_name("mangled.mem"), from_format=kind, width=width)
        assert done.depth > 0
    except api.UserError as error:
        assert name in str(error)
