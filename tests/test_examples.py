"""The examples that need outside tools, run as their users run them."""

import json
import os
import re
import runpy
import subprocess
import sys

import pytest
from support import ROOT
from ucurve import api

BENCH = ROOT / "examples" / "cocotb" / "bench.py"
FLOW = ROOT / "examples" / "bitstream" / "flow.py"
RAM_DATA = r"\.ram_data[^.]*"


def run(script, folder, *arguments, **environment):
    command, environment = [sys.executable, script, *arguments], os.environ | environment
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def test_the_cocotb_bench_passes(tool, tmp_path):
    tool("iverilog")
    done = run(BENCH, tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "TESTS=1 PASS=1" in done.stdout
    assert (done.stdout.count(" ok in "), done.stdout.count(" rejected in ")) == (3, 2)


@pytest.mark.parametrize(
    ("script", "packages"),
    [(BENCH, "iverilog"), (FLOW, "fpga-icestorm iverilog nextpnr-ice40 yosys")],
    ids=["cocotb", "bitstream"],
)
def test_a_missing_tool_names_its_package(script, packages, tmp_path):
    arguments = ["rom"] if script == FLOW else []
    done = run(script, tmp_path, *arguments, PATH=str(tmp_path))
    assert done.returncode == 1
    assert done.stderr.endswith(f"apt install {packages}\n")


@pytest.mark.long
def test_a_swapped_bitstream_passes_and_a_bad_swap_fails(tool, tmp_path):
    flow = runpy.run_path(str(FLOW))
    for name in flow["DEBIAN_PACKAGES"]:
        tool(name)
    for name in ("first", "second"):
        api.build(FLOW.with_name(f"{name}.uc"), "microecc16").save(tmp_path / name)
    done = run(FLOW, tmp_path, "first", "second", "-o", ".")
    assert done.returncode == 0, done.stderr
    assert "second.bin: all 2,560 words read back right, and a job of" in done.stdout

    first, second = (flow["run"](tmp_path, "iceunpack", f"{n}.bin") for n in ("first", "second"))
    assert first != second
    assert re.sub(RAM_DATA, "", first) == re.sub(RAM_DATA, "", second)

    routed = (tmp_path / "routed" / "top.asc").read_text()
    memories = json.loads((tmp_path / "second/manifest.json").read_text())["memories"]
    with pytest.raises(SystemExit, match="the bitstream fails"):
        flow["check"](tmp_path / "first.bin", routed, memories, tmp_path / "cores/second")

    seeded = list(flow["ram_blocks"](routed).values())
    copy = next(block for block in seeded if seeded.count(block) == 2)
    with pytest.raises(SystemExit, match="the copies of a bank differ"):
        flow["check_copies"](routed, routed.replace(copy, "0" * 64 + "\n", 1))
