"""HDL and primitives: each word is read back in a simulator, and a RAM is then written."""

import re
from pathlib import Path

import pytest
from jinja2 import Template
from support import random_words

HERE = Path(__file__).parent
EXAMPLE = [0x00001, 0x2ABCD, 0x3FFFF, 0x10080]
BENCH = """
module bench;
    reg clk = 0, write = 0;
    reg [{bits}:0] address, write_address = 0;
    reg [{top}:0] write_data = 0;
    wire [{top}:0] data;
    integer i;
    {name} memory (.clk(clk), .address(address), .data(data){write_port});
    task tick; begin #1 clk = 1; #1 clk = 0; end endtask
    task dump; for (i = 0; i < {depth}; i = i + 1) begin
        address = i; tick; address = ~address; #1 $display("%h", data);
    end endtask
    initial begin
        dump;
        for (i = 0; i < {depth}; i = i + 7) begin
            address = i; tick; write = 1; write_address = i; write_data = ~data;
            address = i ? 0 : 1; tick; write = 0; write_data = 0;
        end
        dump;
    end
endmodule
"""
WRITE_PORT = ", .write(write), .write_address(write_address), .write_data(write_data)"
VHDL_BENCH = """
library ieee; use ieee.std_logic_1164.all, ieee.numeric_std.all, std.textio.all;
entity bench is end;
architecture a of bench is
    signal clk, we : std_logic := '0';
    signal address : std_logic_vector({bits} downto 0);
    signal data, inverse : std_logic_vector({top} downto 0);
begin
    inverse <= not data;
    memory : entity work.{name} port map (clk => clk, address => address, data => data{write_port});
    process
        variable text : line;
        procedure tick is begin wait for 1 ns; clk <= '1'; wait for 1 ns; clk <= '0'; end;
    begin
        for pass in 0 to 1 loop for i in natural range 0 to {depth} - 1 loop
            address <= std_logic_vector(to_unsigned(i, address'length)); tick;
            write(text, to_bitvector(data)); writeline(output, text);
            if i mod 7 = 0 then we <= '1'; tick; we <= '0'; end if;
        end loop; end loop;
        address <= (others => '1'); tick;
        wait;
    end process;
end;
"""
VHDL_WRITE_PORT = ", write => we, write_address => address, write_data => inverse"


def bench(template, write_port, depth, width, is_ram):
    name, bits = "ram" if is_ram else "rom", max(1, (depth - 1).bit_length()) - 1
    port = write_port if is_ram else ""
    return template.format(name=name, bits=bits, top=width - 1, depth=depth, write_port=port)


def both_passes(words, width, is_ram):
    flip = (1 << width) - 1 if is_ram else 0
    return words + [word ^ flip if address % 7 == 0 else word for address, word in enumerate(words)]


@pytest.fixture
def library(tool):
    return Path(tool("yosys")).resolve().parent.parent / "share/yosys"


@pytest.fixture
def check(run, write, written):
    """Simulates a module, or the netlist that `through` makes of it."""

    def check(kind, depth, width, *models, through=None):
        words, is_ram = random_words(depth, width), "kind=ram" in kind
        path = written(words, width, kind, "ram.v" if is_ram else "rom.v")
        write("bench.v", bench(BENCH, WRITE_PORT, depth, width, is_ram))
        if through:
            run("yosys", "-q", "-p", f"{through}; write_verilog -noattr netlist.v", path)
        sources = "bench.v", "netlist.v" if through else path, *models
        remarks = run("iverilog", "-DNO_ICE40_DEFAULT_ASSIGNMENTS", "-s", "bench", *sources)
        found = [int(line, 16) for line in run("vvp", "a.out").split()]
        assert found == both_passes(words, width, is_ram)
        assert through or not remarks
        return path.with_name("netlist.v" if through else path.name).read_text()

    return check


@pytest.fixture
def models(write):
    """Yosys has none of Xilinx's and the ECP5's RAMs. The long tests check ours against Yosys."""
    return write("models.v", Template((HERE / "models.v.j2").read_text()).render())


@pytest.mark.parametrize("kind", ["verilog", "verilog:kind=ram", "logic-rom"])
def test_verilog(check, run, kind):
    check(kind, 1, 1)
    check(kind, 37, 163)
    run("verilator", "--lint-only", "-Wall", "ram.v" if "ram" in kind else "rom.v")


@pytest.mark.parametrize(
    ("depth", "width", "standard"), [(1, 1, 93), (37, 18, 93), (32, 163, "08")]
)
@pytest.mark.parametrize("kind", ["rom", "ram"])
def test_vhdl(run, write, written, kind, depth, width, standard):
    words, is_ram = [*random_words(depth, width)[:-1], 0], kind == "ram"
    path = written(words, width, f"vhdl:kind={kind}", f"{kind}.vhd")
    write("bench.vhd", bench(VHDL_BENCH, VHDL_WRITE_PORT, depth, width, is_ram))
    output = run("ghdl", "-c", f"--std={standard}", path, "bench.vhd", "-r", "bench")
    assert [int(line, 2) for line in output.split()] == both_passes(words, width, is_ram)
    if depth > 1:
        report = run("ghdl", "--synth", f"--std={standard}", path, "-e", kind)
        assert re.search(f"found {kind.upper()} .* width: {width} bits, depth: {depth}", report)


@pytest.mark.parametrize(
    ("depth", "width", "kind", "blocks"),
    [(32, 163, "ram", 11), (300, 18, "rom", 3), (1024, 4, "ram", 1), (4200, 2, "ram", 3)],
)
def test_ice40_on_the_models_of_yosys(check, library, depth, width, kind, blocks):
    text = check(f"ice40-bram:kind={kind}", depth, width, library / "ice40/cells_sim.v")
    assert text.count("SB_RAM40_4K") == blocks


@pytest.mark.parametrize(
    ("kind", "depth", "width", "blocks"),
    [
        ("xilinx-bram", 1024, 18, 1),
        ("xilinx-bram:kind=ram", 32, 163, 5),
        ("xilinx-bram:kind=ram,primitive=ramb18e2,parity=ninth", 1100, 35, 3),
        ("xilinx-bram:kind=ram,primitive=ramb36e1", 32, 163, 3),
        ("xilinx-bram:kind=ram,primitive=ramb36e2,parity=ninth", 1100, 18, 1),
        ("xilinx-bram:kind=ram,primitive=ramb16", 512, 32, 1),
        ("xilinx-bram:kind=ram,primitive=ramb16bwer", 2048, 18, 2),
        ("ecp5-bram", 32, 163, 10),
        ("ecp5-bram:kind=ram", 2100, 18, 3),
        ("ecp5-bram:kind=ram", 2048, 9, 1),
    ],
)
def test_primitives(check, models, kind, depth, width, blocks):
    assert check(kind, depth, width, models).count(") block_") == blocks


@pytest.mark.thorough
def test_yosys_knows_every_pin_and_parameter(run, written, library):
    families = ("ramb16", "ramb16bwer", "ramb18e1", "ramb36e1", "ramb18e2", "ramb36e2")
    kinds = ["ecp5-bram:", *(f"xilinx-bram:primitive={family}," for family in families)]
    paths = [
        written([1], width, f"{kind}kind=ram", f"m{number}_{width}.v")
        for number, kind in enumerate(kinds)
        for width in (9, 18, 36, 72)
    ]
    cells = "+/xilinx/cells_sim.v +/xilinx/cells_xtra.v +/ecp5/cells_sim.v"
    modules = " ".join(path.name for path in paths)
    script = f"read_verilog -lib -overwrite {cells}; read_verilog {modules}; hierarchy -check"
    assert "Resizing" not in run("yosys", "-q", "-p", script)


@pytest.mark.parametrize(
    ("kind", "endings"),
    [
        ("xilinx-bram", {"INIT_00": "0080FFFFABCD0001", "INITP_00": "78"}),
        ("xilinx-bram:parity=ninth", {"INIT_00": "8080FFFF55CD0001", "INITP_00": "3C"}),
        ("ecp5-bram", {"INITVAL_00": "100803FFFF2ABCD00001"}),
        ("ecp5-bram:tool=diamond", {"INITVAL_00": '100803FFFF2ABCD00001"'}),
    ],
)
def test_known_initial_values(written, kind, endings):
    text = written(EXAMPLE, 18, kind).read_text()
    for name, ending in endings.items():
        assert re.search(rf"""\.{name}\((\d+'h|"0x)0+{ending}\)""", text)


@pytest.mark.parametrize(
    ("name", "kind", "module"),
    [
        ("module.v", "verilog", "module_rom"),
        ("2 é__X.v", "verilog:kind=ram", "ram_2_x_ram"),
        ("boot_rom.logic.v", "logic-rom:prefix=ecc", "ecc_boot_rom"),
    ],
)
def test_names_of_modules(written, name, kind, module):
    assert f"module {module} (" in written([1], 8, kind, name).read_text()


@pytest.mark.long
@pytest.mark.parametrize(("kind", "has_ram"), [("verilog", True), ("logic-rom", False)])
def test_what_yosys_builds_for_an_ice40(check, library, kind, has_ram):
    netlist = check(kind, 512, 8, library / "ice40/cells_sim.v", through="synth_ice40")
    assert ("SB_RAM40_4K" in netlist) == has_ram


@pytest.mark.long
def test_an_ice40_bitstream_holds_the_words(run, write, written, library):
    words, balls = random_words(512, 18), [f"{row}{n}" for row in "BCDFGHJMP" for n in (1, 2)]
    balls += [f"A{n}" for n in (1, 2, 5, 6, 7, 9, 10, 11, 15, 16)]
    pins = ["clk", *(f"address[{n}]" for n in range(9)), *(f"data[{n}]" for n in range(18))]
    write("rom.pcf", "".join(f"set_io {pin} {b}\n" for pin, b in zip(pins, balls, strict=True)))
    run(
        "yosys", "-q", "-p", "synth_ice40 -json rom.json", written(words, 18, "ice40-bram", "rom.v")
    )
    files = "--pcf", "rom.pcf", "--json", "rom.json", "--asc", "rom.asc"
    run("nextpnr-ice40", "--hx8k", "--package", "ct256", *files)
    run("icepack", "rom.asc", "rom.bin")
    run("iceunpack", "rom.bin", "chip.asc")
    write(
        "chip.v", run("icebox_vlog", "-c", "-n", "rom", "-p", "rom.pcf", "-d", "ct256", "chip.asc")
    )
    write("bench.v", bench(BENCH, "", 512, 18, False))
    cells = library / "ice40/cells_sim.v"
    run(
        "iverilog",
        "-g2012",
        "-DNO_ICE40_DEFAULT_ASSIGNMENTS",
        "-s",
        "bench",
        "bench.v",
        "chip.v",
        cells,
    )
    assert [int(line, 16) for line in run("vvp", "a.out").split()] == words * 2


@pytest.mark.long
@pytest.mark.parametrize(
    ("script", "depth", "width", "primitive"),
    [
        ("synth_xilinx -family xc7", 512, 36, "RAMB18E1"),
        ("synth_xilinx -family xc7", 2048, 18, "RAMB36E1"),
        ("synth_xilinx -family xcu", 1024, 18, "RAMB18E2"),
        ("synth_xilinx -family xcu", 1024, 36, "RAMB36E2"),
        ("synth_xilinx -family xc6s", 1024, 18, "RAMB16BWER"),
        ("synth_ecp5", 1024, 18, "DP16KD"),
        ("synth_ecp5", 2048, 9, "DP16KD"),
    ],
)
def test_our_models_run_what_yosys_maps(check, models, script, depth, width, primitive):
    """Not at 72 bits, where Yosys 0.23 connects the wrong parity inputs."""
    flags = "-noiopad -run :map_ffram" if "xilinx" in script else "-run :map_ffram"
    through = f"{script} {flags}; setundef -zero -params; opt"
    assert primitive in check("verilog:kind=ram", depth, width, models, through=through)
