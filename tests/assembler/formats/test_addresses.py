"""C, Verilog and VHDL compilers read the addresses back."""

import json
import re

import pytest
from support import ROOT, random_words
from ucurve import api
from ucurve.build_folder.memory_files import memory_files
from ucurve.isa import Entry, Image, Location, Memory, Port, load_target

NAMES = ["x", "X", "x_2", "P.X", "P_X", "T[0]", "end", "_", "*/ é\n`define ??/\\"]
STEMS = ["X", "X_3", "X_2", "P_X", "P_X_2", "T_0", "END", "UNNAMED", "DEFINE"]
MEMORIES = {"program": 18, "program_1": 8, "data": 163}
EXPECTED = {
    **{f"MAIN_IN_{stem}_ADDRESS": number for number, stem in enumerate(STEMS)},
    "MAIN_ENTRY": 0,
    "MAIN_2_ENTRY": 7,
    "MAIN_2_OUT_X_ADDRESS": 20,
    "MAIN_2_OUT_X_WORDS": 2,
    "MAIN_2_OUT_X_MEMORY": 2,
    "MAIN_2_IN_K_MEMORY": 3,
    "MAIN_2_IN_STREAMED_BITS": 5,
    "MAIN_STATUS_ADDRESS": 31,
    "MAIN_IN_X_4_ENTRY": 8,
    "MEMORY_DATA_WIDTH": 163,
    "MEMORY_PROGRAM_1_DEPTH": 32,
    "STATUS_OK": 1,
}


@pytest.fixture
def files(write):
    inputs = (Port(name, "field", 163, Location("data", at, 1)) for at, name in enumerate(NAMES))
    others = Port("k", "scalar", 8, Location("key", 0, 8)), Port("streamed", "scalar", 5, None)
    entries = [
        Entry("main", 0, tuple(inputs), (), Location("data", 31, 1)),
        Entry("Main", 7, others, (Port("x", "field", 163, Location("data", 20, 2)),)),
        Entry("main_in_x", 8),
    ]
    memories = {name: Memory(width, random_words(32, width)) for name, width in MEMORIES.items()}
    image = Image(load_target("dualfield"), None, memories, entries, {}, {})
    formats = ["c-header", "verilog-include", "vhdl-package"]
    for name, content in memory_files(image, formats).items():
        write(name, content)


def test_c(files, run, write, tmp_path):
    values = [f"UCURVE_{name}" for name in EXPECTED]
    values += ["ucurve_program_image[31]", "ucurve_program_1_image[3]"]
    values += [f"ucurve_data_image[31][{part}]" for part in range(6)]
    body = "".join(f'printf("%lu ", (unsigned long){value});\n' for value in values)
    headers = '#include <stdio.h>\n#include "program.h"\n#include "program.h"\n'
    write("main.c", f"{headers}int main(void) {{\n{body}return 0;\n}}\n")
    run("gcc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "main.c", "-o", "main")
    *found, program, other = map(int, run(str(tmp_path / "main")).split()[:-6])
    assert found == list(EXPECTED.values())
    assert (program, other) == (random_words(32, 18)[31], random_words(32, 8)[3])
    parts = map(int, run(str(tmp_path / "main")).split()[-6:])
    assert sum(part << 32 * index for index, part in enumerate(parts)) == random_words(32, 163)[31]


def test_verilog(files, run, write):
    body = "".join(f"$display(UCURVE_{name});\n" for name in EXPECTED)
    write("top.v", f'module top;\n`include "program.vh"\ninitial begin\n{body}end\nendmodule\n')
    run("iverilog", "-g2012", "top.v")
    assert list(map(int, run("vvp", "a.out").split())) == list(EXPECTED.values())
    run("verilator", "--lint-only", "-Wall", "top.v")


def test_vhdl(files, run, write):
    body = "".join(f"report integer'image(UCURVE_{name});\n" for name in EXPECTED)
    top = "use work.ucurve_addresses.all; entity top is end; architecture a of top is begin"
    write("top.vhd", f"{top} process begin\n{body}wait; end process; end;")
    output = run("ghdl", "-c", "--std=93", "program.pkg.vhd", "top.vhd", "-r", "top")
    assert list(map(int, re.findall(r"note\): (\d+)", output))) == list(EXPECTED.values())


def test_they_agree_with_the_manifest(tmp_path):
    api.asm(ROOT / "examples/power.asm", "kummer-a2-w136").save(tmp_path, ["c-header:prefix=ecc"])
    defines = dict(re.findall(r"#define ECC_(\w+) (\w+)", (tmp_path / "program.h").read_text()))
    (entry,) = json.loads((tmp_path / "manifest.json").read_text())["entries"]
    for mark, ports in (("IN", entry["inputs"]), ("OUT", entry["outputs"])):
        assert ports
        for port in ports:
            stem, place = f"{entry['name']}_{mark}_{port['name']}".upper(), port["place"]
            assert defines[f"{stem}_MEMORY"] == f"ECC_MEMORY_{place['memory'].upper()}_NUMBER"
            assert int(defines[f"{stem}_ADDRESS"]) == place["address"]
            assert int(defines[f"{stem}_WORDS"]) == place["words"]
