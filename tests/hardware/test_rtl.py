import os
import subprocess

import pytest
from support import ROOT, TOY
from ucurve import api
from ucurve.hardware.host import Host
from ucurve.hardware.simulators import SIMULATORS, choose
from ucurve.isa import Location

BUILDS = {
    "dualfield": lambda: api.build(TOY, "dualfield", level=0),
    "kummer": lambda: api.build(ROOT / "examples/power.uc", "kummer-a2-w68", level=1),
    "coprocessor": lambda: api.asm(ROOT / "examples/cube.psm", "picoblaze-d82"),
    "controller": lambda: api.asm(ROOT / "examples/hello.psm", "kcpsm6"),
}


@pytest.fixture
def bench(tool):
    def bench(folder):
        compiling = [tool("iverilog"), "-g2005", "-o", "bench", "-f", "files.f", "ucurve_bench.v"]
        subprocess.run(compiling, cwd=folder, check=True)
        return subprocess.check_output([tool("vvp"), "bench"], cwd=folder, text=True).splitlines()

    return bench


@pytest.fixture
def toy(tmp_path):
    BUILDS["dualfield"]().save(tmp_path / "toy")
    return tmp_path / "toy"


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    "name",
    ["dualfield", "coprocessor", "controller", pytest.param("kummer", marks=pytest.mark.long)],
)
def test_the_folder_checks_itself(bench, tmp_path, name):
    BUILDS[name]().save_rtl(tmp_path)
    assert bench(tmp_path)[-1] == "PASS"
    words = (tmp_path / "program.mem").read_text().split()
    (tmp_path / "program.mem").write_text("\n".join([*words[1:], words[0], ""]))
    assert bench(tmp_path)[-1] == "FAIL"


def test_a_bench_without_checks_does_not_pass(bench, write, tmp_path):
    rom = api.asm(write("main.psm", "RETURN"), "kcpsm3")
    rom.save_rtl(tmp_path / "rtl")
    assert "leaves out `main`" in rom.warnings[-1]
    assert bench(tmp_path / "rtl")[-1] == "jobs.txt gave nothing to check"


def test_the_host_is_shut_out_during_a_run(bench, tmp_path):
    rom = BUILDS["dualfield"]()
    rom.save_rtl(tmp_path)
    address, _, _ = Host(rom._image).lanes(Location("data_a", 59 * 4, 1))[-1]
    prying = f"""
    always @(negedge clk) if (busy) begin
        force host_address = {address};
        force host_write = 1;
        if (host_out !== 0) $display("leaked");
    end else begin
        release host_address;
        release host_write;
    end
    initial begin"""
    edit(tmp_path / "ucurve_bench.v", "    initial begin", prying)
    edit(tmp_path / "ucurve_bench.v", "reset = busy;", "{reset, host_write} = {busy, 1'b0};")
    with (tmp_path / "jobs.txt").open("a") as jobs:
        jobs.write(f"E {address:x} {1019:x}\n")
    printed = bench(tmp_path)
    assert "leaked" not in printed and printed[-1] == "PASS"


def test_a_difference_shows_both_sides(tool, ucurve, toy):
    tool("iverilog")
    ucurve("rtl", toy)
    (job,) = ucurve("cosim", toy, "x=3", "y=5", "--rtl", toy / "rtl", "--json").records
    assert job == ucurve("run", toy, "x=3", "y=5", "--json").records[0]
    edit(toy / "rtl/ucurve_config.vh", "UCURVE_ADD_CYCLES 20", "UCURVE_ADD_CYCLES 21")
    error = ucurve("cosim", toy, "x=3", "y=5", "--rtl", toy / "rtl", status=1).stderr
    assert "error at address 7, sources/toy.uc:" in error
    assert "simulator: cycle 242, address 7" in error and "Verilog:   cycle 243, address 7" in error


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("ucurve_host.v", "= word_out[i];", "= !word_out[i];", "the status, as the host reads it"),
        ("ucurve_bench.v", '"finished %0h", cycle', '"finished 1"', "the end of the run"),
        ("ucurve_probe.vh", "stepped && tracing", "0", "Verilog:   no such thing"),
    ],
)
def test_other_differences(tool, toy, file, old, new, message):
    tool("iverilog")
    (rom := api.load(toy)).save_rtl(toy / "rtl")
    edit(toy / "rtl" / file, old, new)
    (job,) = rom.cosim(values={"x": 3, "y": 5}, rtl=toy / "rtl")
    assert message in job.result.error and not job.passed


def test_edits_and_other_files_are_kept(ucurve, toy, write):
    ucurve("rtl", toy, "-o", "core")
    core = toy.parent / "core/ucurve_core.v"
    edit(core, "module", "// mine\nmodule")
    assert "ucurve_core.v.1.bak" in ucurve("rtl", toy, "-o", "core").stderr
    assert "// mine" in core.with_name("ucurve_core.v.1.bak").read_text()
    write("other/files.f", "mine")
    assert "did not write" in ucurve("rtl", toy, "-o", "other", status=2).stderr


def test_a_missing_tool_names_its_package(toy, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(api.UserError, match=r"apt install iverilog.*apt install verilator"):
        list(api.load(toy).cosim(values={"x": 3, "y": 5}))


@pytest.fixture
def mock_verilator(write, tmp_path, monkeypatch):
    """Makes a folder the whole PATH. Its `verilator` prints a version, and compiles nothing."""
    if os.name == "nt":
        pytest.skip("the mock is a shell script")

    def mock_verilator(version, **others):
        script = f'[ "$1" = --version ] && echo "Verilator {version} 2020-07-11 rev v{version}"'
        write("bin/verilator", f"#!/bin/sh\n{script}\n").chmod(0o755)
        for name, command in {"make": "false", **others}.items():
            write(f"bin/{name}", f'#!/bin/sh\nexec "{command}" "$@"\n').chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path / "bin"))

    return mock_verilator


def test_icarus_stands_in_for_verilator_4(tool, mock_verilator):
    mock_verilator("4.038", iverilog=tool("iverilog"), vvp=tool("vvp"))
    rom = BUILDS["controller"]()
    assert rom.cycles is None  # so the run counts as a long one
    assert [job.result.status for job in rom.cosim()] == ["ok"]


@pytest.mark.parametrize("asked", [None, "verilator"])
def test_verilator_4_is_refused_with_the_version_needed(mock_verilator, asked):
    icarus = {"iverilog": "false", "vvp": "false"} if asked else {}
    mock_verilator("4.228", **icarus)
    with pytest.raises(api.UserError, match=r"Verilator 5 or later, but .* is Verilator 4\.228"):
        list(BUILDS["controller"]().cosim(simulator=asked))


@pytest.mark.parametrize("version", ["5.006", "10.002", "devel"])
def test_a_later_verilator_takes_the_long_runs(mock_verilator, version):
    mock_verilator(version, iverilog="false", vvp="false")
    assert choose(None, None) == SIMULATORS["verilator"]


@pytest.mark.parametrize(
    ("target", "curve", "key"),
    [("microecc32", "p256", "cycles.add"), ("kummer-a1-w34", "gaudry_schost", "cycles.addsub")],
)
def test_a_latency_that_the_logic_cannot_meet(write, tmp_path, target, curve, key):
    rom = api.asm(write("main.asm", "END"), target, curve=curve, overrides={key: 5})
    with pytest.raises(api.UserError, match=rf"`{key}`(?s:.*) or more"):
        rom.save_rtl(tmp_path / "rtl")
    assert not (tmp_path / "rtl").exists()
