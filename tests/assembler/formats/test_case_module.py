"""The ROM as a SystemVerilog `case` module."""

import subprocess

import pytest
from support import TOY
from ucurve import api

BENCH = """
module bench;
    reg clk = 0, rst = 0, en = 1;
    reg [8:0] at;
    wire [31:0] word;
    {module} rom({ports});
    initial begin
        for (int n = 0; n < 512; n++) begin
            at = n; #1 clk = 1; #1 clk = 0; $display("%h", word);
        end
        at = 0; #1 clk = 1; #1 clk = 0; en = 0; at = 1; #1 clk = 1; #1 $display("%h", word);
        rst = 1; #1 $display("%h", word);
    end
endmodule
"""
OWN = {"name": "store", "address": "a", "data": "q", "enable": "en", "reset": "rst"}


@pytest.mark.parametrize("own", [False, True], ids=["the default", "the target's"])
def test_it_gives_the_words_of_the_memory_file(tmp_path, write, tool, own):
    def run(program, *arguments):
        command = [tool(program), *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    overrides = {"rom_module": OWN | {"reset_level": "high"}} if own else {}
    api.build(TOY, "dualfield", overrides=overrides).save(tmp_path / "rom", ["sv-case"])
    name = "store" if own else "program_rom"
    ports = ".a(at), .q(word), .en(en), .rst(rst)" if own else ".address(at), .data(word)"
    write("bench.sv", BENCH.format(module=name, ports=f".clk(clk), {ports}"))
    assert not run("verilator", "--lint-only", "-Wall", f"rom/{name}.sv").stderr
    run("iverilog", "-g2012", "-o", "bench", "bench.sv", f"rom/{name}.sv")
    *words, held, cleared = (int(line, 16) for line in run("vvp", "bench").stdout.split())
    assert words == api.load(tmp_path / "rom")._image.program.words
    assert (held, cleared) == ((words[0], 0) if own else (words[1], words[1]))


def test_each_word_has_its_source_line_as_a_harmless_comment(tmp_path, write):
    line = "r = x * x  # synthesis translate_off */ `define \u00e9 \\"
    source = write("p.uc", f"program p(x: field) -> (r: field) {{\n{line}\n}}")
    api.build(source, "microecc16").save(tmp_path / "rom", ["sv-case"])
    (product,) = [
        each for each in (tmp_path / "rom/program_rom.sv").read_text().splitlines() if "MUL" in each
    ]
    assert "p.uc:2  r = x * x" in product
    assert not any(part in product for part in ("synthesis", "translate_", "*/", "`", "\\"))
