"""The command, and formats in a build folder."""

import subprocess
import sys

import pytest
from support import ROOT, TOY, built
from ucurve import api
from ucurve.assembler.formats import FORMATS, format_named
from ucurve.diagnostics import limits


def test_the_command(ucurve, write, tmp_path):
    write("in.txt", "00001\n2ABCD\n")
    done = ucurve("convert", "in.txt", "out.hex", "--to", "ihex:order=big", "--width", 18)
    assert done.stdout == "in.txt (memh): 2 words of 18 bits -> out.hex (ihex)\n"
    assert (tmp_path / "out.hex").read_text().startswith(":0600000000000102ABCD")
    assert "quartus-hex" in ucurve("convert", "in.txt", "out.hex", status=2).stderr


def test_nothing_is_lost(write, tmp_path, monkeypatch):
    source, old = write("in.mem", "12\n34\n"), write("out.mif", "precious")
    monkeypatch.setattr(limits, "DATA_BYTES", 40)
    for output, message in [
        (tmp_path / "sub/../in.mem", "being read"),
        (old, "would pass the limit"),
        (tmp_path / "sub", "not a plain file"),
        (tmp_path / "missing/out.mif", "cannot write"),
    ]:
        (tmp_path / "sub").mkdir(exist_ok=True)
        with pytest.raises(api.UserError, match=message):
            api.convert(source, output, to_format="mif")
    assert (source.read_text(), old.read_text()) == ("12\n34\n", "precious")
    assert {path.name for path in tmp_path.iterdir()} == {"in.mem", "out.mif", "sub"}


@pytest.mark.parametrize("kind", [None, "bin"])
def test_a_file_that_is_too_large(write, read, kind):
    with write("large", b"").open("wb") as file:
        file.truncate(limits.DATA_BYTES + 1)
    with pytest.raises(api.UserError, match="limit of 256 MB"):
        read(file.name, kind, 8)


def test_a_folder_in_every_format(tmp_path):
    kinds = [kind for kind in FORMATS.values() if not kind.only_width]
    built(TOY, "dualfield").save(tmp_path, [kind.name for kind in kinds])
    assembly = api.disasm(tmp_path / "program.mem", "dualfield")
    for kind in kinds:
        assert (tmp_path / f"data_b{kind.suffix}").exists() == (kind.holds in ("words", "module"))
        if kind.reader:
            lines = api.disasm(tmp_path / f"program{kind.suffix}", "dualfield").splitlines(True)
            assert "".join(line for line in lines if not line.startswith("; warning")) == assembly
    modules = {
        "program.v": "program_rom",
        "data_a.v": "data_a_ram",
        "data_a.ice40.v": "data_a_ram",
        "data_a.logic.v": "data_a_rom",
    }
    for name, module in modules.items():
        text = (tmp_path / name).read_text()
        assert (f"module {module} (" in text, "write_data" in text) == (True, "_ram" in module)


def test_one_file_cannot_have_two_contents(tmp_path):
    with pytest.raises(api.UserError, match=r"program\.mem would be written twice"):
        built(TOY, "dualfield").save(tmp_path, ["memh:depth=4096"])


def test_disasm_refuses_words_beyond_the_memory(write):
    with pytest.raises(api.UserError, match="beyond the memory's 512"):
        api.disasm(write("long.mem", "@200 2"), "microecc16")


def test_assembling_loads_no_other_format(tmp_path):
    script = (
        "import sys, ucurve.cli.commands; from ucurve import api;"
        "api.asm(sys.argv[1], 'kcpsm6').save(sys.argv[2]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, ROOT / "examples/hello.psm", tmp_path]
    loaded = subprocess.check_output(command, text=True, cwd=tmp_path).split()
    formats = {name.split(".")[-1] for name in loaded if ".formats." in name}
    assert (formats, "jinja2" in loaded) == ({"readmem", "contents", "strict_memh"}, False)


@pytest.fixture
def hello(tmp_path):
    api.asm(ROOT / "examples/hello.psm", "kcpsm6").save(tmp_path, ["coe", "quartus-hex", "memb"])
    return tmp_path


@pytest.mark.parametrize(("suffix", "guess"), [("mem", 20), ("coe", 20), ("quartus.hex", 24)])
def test_a_width_is_not_guessed_against_the_manifest(hello, suffix, guess):
    file, output = hello / f"program.{suffix}", hello / "out.mif"
    with pytest.raises(api.UserError, match=f"hold {guess} bits, but the manifest.* says 18"):
        api.convert(file, output)
    assert not output.exists()
    assert api.convert(file, hello / "out.coe").depth == 4096  # which states no width
    assert api.convert(file, output, width=32).width == 32


def test_a_guess_that_the_manifest_confirms_needs_no_warning(tmp_path):
    built(TOY, "dualfield").save(tmp_path)
    done = api.convert(tmp_path / "program.mem", tmp_path / "out.mif")
    assert (done.width, done.warnings) == (32, [])


def test_the_manifest_shows_a_cut_between_two_lines(hello):
    path = hello / "program.mem"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:9]))
    with pytest.raises(api.UserError, match="ends after 9 words"):
        api.convert(path, hello / "out.mif", width=18)
    with pytest.raises(api.UserError, match="ends after 9 words"):
        api.disasm(path, "kcpsm6")


@pytest.mark.parametrize("kind", ["xilinx-mem:order=little", "ihex:order=big", "ihex:base=16"])
def test_options_are_not_guessed_against_the_folder(tmp_path, kind):
    built(TOY, "dualfield").save(tmp_path, [kind])
    file, output = tmp_path / f"program{format_named(kind).suffix}", tmp_path / "out.mem"
    with pytest.raises(api.UserError, match=r"differs from .*program\.mem at address 0"):
        api.convert(file, output, width=32)
    api.convert(file, output, from_format=kind, width=32)
    assert output.read_bytes() == (tmp_path / "program.mem").read_bytes()
