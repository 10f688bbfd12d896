"""Routes a MicroECC core once for an iCE40, and makes a checked bitstream of each build folder."""

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

from ucurve import api

HERE = Path(__file__).resolve().parent
PACKAGE, MHZ = "ct256", 12
WAKING_CYCLES = 64  # as in top.v
DEBIAN_PACKAGES = {
    "yosys": "yosys",
    "nextpnr-ice40": "nextpnr-ice40",
    **dict.fromkeys(("icebram", "icepack", "iceunpack", "icebox_vlog"), "fpga-icestorm"),
    **dict.fromkeys(("iverilog", "vvp"), "iverilog"),
}

Memories = dict[str, dict[str, Any]]


def require_tools() -> None:
    if missing := [tool for tool in DEBIAN_PACKAGES if not shutil.which(tool)]:
        packages = " ".join(sorted({DEBIAN_PACKAGES[tool] for tool in missing}))
        sys.exit(f"error: not on the PATH: {', '.join(missing)}\nOn Debian: apt install {packages}")


def run(folder: Path, *command: object, given: str = "") -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, input=given, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"error: `{' '.join(words)}` failed in {folder}\n{done.stdout}{done.stderr}")
    return done.stdout


def write_core(build: Path, rtl: Path) -> Memories:
    rom = api.load(build)
    manifest = json.loads((build / "manifest.json").read_text())
    if manifest["target"]["family"] != "microecc" or manifest["name"]:
        sys.exit(f"error: top.v needs a build for the MicroECC family without --name: not {build}")
    rom.save_rtl(rtl)
    for warning in rom.warnings:
        print(warning, file=sys.stderr)
    return manifest["memories"]


def route(rtl: Path, memories: Memories, folder: Path) -> str:
    """The routed core, with random words in its memories: icebram finds them by their contents."""
    shutil.copytree(rtl, folder, dirs_exist_ok=True)
    for seed, memory in enumerate(memories.values(), 1):
        words = run(folder, "icebram", "-g", "-s", seed, memory["width"], memory["depth"])
        (folder / memory["file"]).write_text(words)
    sources = " ".join((folder / "files.f").read_text().split())
    shutil.copy(HERE / "top.v", folder)
    script = (
        f"read_verilog -defer {sources}; hierarchy -top ucurve_core; expose ucurve_core/w:word; "
        "read_verilog top.v; synth_ice40 -top top -json top.json"
    )
    run(folder, "yosys", "-q", "-l", "yosys.log", "-p", script)
    device = ("--hx8k", "--package", PACKAGE, "--pcf", HERE / "pins.pcf", "--freq", MHZ)
    files = ("--json", "top.json", "--asc", "top.asc", "--report", "report.json")
    run(folder, "nextpnr-ice40", "-q", "-l", "nextpnr.log", *device, *files)

    report = json.loads((folder / "report.json").read_text())
    cells, blocks = (report["utilization"][f"ICESTORM_{kind}"]["used"] for kind in ("LC", "RAM"))
    (clock,) = report["fmax"].values()
    print(f"routed once: {cells:,} logic cells, {blocks} block RAMs, {clock['achieved']:.1f} MHz")
    return (folder / "top.asc").read_text()


def swap(design: str, memories: Memories, seeds: Path, rtl: Path, bitstream: Path) -> None:
    for memory in memories.values():
        design = run(seeds, "icebram", memory["file"], rtl / memory["file"], given=design)
    run(bitstream.parent, "icepack", "-", bitstream, given=design)


def ram_blocks(design: str) -> dict[str, str]:
    """The contents of each block RAM, by its place."""
    return dict(re.findall(r"^\.ram_data (\d+ \d+)\n((?:[0-9a-f]+\n)+)", design, re.M))


def check_copies(routed: str, unpacked: str) -> None:
    """A bank is stored once for each of its two read ports, and the host reads only one copy."""
    copies, now = defaultdict(list), ram_blocks(unpacked)
    for place, contents in ram_blocks(routed).items():
        copies[contents].append(place)
    groups = [places for places in copies.values() if len(places) > 1]
    if not groups:
        sys.exit("error: cannot find the two copies of a bank in the routed design")
    for places in groups:
        if len({now.get(place) for place in places}) > 1:
            sys.exit(f"error: the copies of a bank differ, in the block RAMs at {places}")


def read_back(memories: Memories, rtl: Path) -> list[str]:
    """Lines for the bench that expect every word of every memory."""
    return [
        f"E {number << 19 | address << 3:x} {word}\n"
        for number, memory in enumerate(memories.values())
        for address, word in enumerate((rtl / memory["file"]).read_text().split())
    ]


def check(bitstream: Path, routed: str, memories: Memories, folder: Path) -> str:
    """Simulates the bitstream itself. The job and its answers are those of `Rom.save_rtl`."""
    unpacked = run(folder, "iceunpack", bitstream)
    check_copies(routed, unpacked)
    pins = ("-c", "-d", PACKAGE, "-p", HERE / "pins.pcf")
    (folder / "chip.v").write_text(run(folder, "icebox_vlog", "-s", *pins, given=unpacked))

    words, job = read_back(memories, folder / "rtl"), (folder / "rtl/jobs.txt").read_text()
    (folder / "jobs.txt").write_text("R 0 0\n" * WAKING_CYCLES + "".join(words) + job)
    options = ("-g2012", "-DNO_ICE40_DEFAULT_ASSIGNMENTS", "-I", HERE, "-I", "rtl")
    sources = ("rtl/ucurve_bench.v", "chip.v", cell_models())
    run(folder, "iverilog", *options, "-s", "ucurve_bench", "-o", "bench.vvp", *sources)
    lines = run(folder, "vvp", "-n", "bench.vvp").splitlines()

    if "PASS" not in lines:
        wrong = [line for line in lines if line.startswith("mismatch")]
        sys.exit(
            "\n".join([f"error: the bitstream fails {len(wrong):,} of its checks", *wrong[:8]])
        )
    cycles = [int(line.split()[1], 16) for line in lines if line.startswith("finished")]
    if not cycles:
        sys.exit("error: there was no job to run")
    return f"all {len(words):,} words read back right, and a job of {cycles[0]:,} cycles agrees"


def cell_models() -> Path:
    prefix = Path(shutil.which("yosys") or "").resolve().parent.parent
    return prefix / "share/yosys/ice40/cells_sim.v"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=Path, metavar="DIR", help="a build folder")
    parser.add_argument("-o", "--output", type=Path, default=Path("build/bitstream"))
    arguments = parser.parse_args()
    require_tools()

    output = arguments.output.resolve()
    builds = {output / "cores" / build.resolve().name: build for build in arguments.builds}
    if len(builds) < len(arguments.builds):
        sys.exit("error: two of the folders have one name, and so would their bitstreams")
    memories, *_ = [write_core(build, folder / "rtl") for folder, build in builds.items()]
    if len({(folder / "rtl/ucurve_config.vh").read_text() for folder in builds}) > 1:
        sys.exit("error: the builds need different cores, so one routing cannot serve them all")

    # A bitstream gets its name only when it has passed.
    for folder in builds:
        (output / f"{folder.name}.bin").unlink(missing_ok=True)
    seeds = output / "routed"
    routed = route(next(iter(builds)) / "rtl", memories, seeds)
    for folder in builds:
        unchecked = folder / "unchecked.bin"
        swap(routed, memories, seeds, folder / "rtl", unchecked)
        verdict = check(unchecked, routed, memories, folder)
        unchecked.replace(output / f"{folder.name}.bin")
        print(f"{folder.name}.bin: {verdict}")
    print(f"the bitstreams are in {arguments.output}")


if __name__ == "__main__":
    try:
        main()
    except api.UserError as error:
        sys.exit(str(error))
