"""A cocotb bench for a ucurve core, with `ucurve.api` as its model. Run this file with Python.

It needs cocotb 2 and Icarus Verilog, and works in build/cocotb.
"""

import json
import shutil
import sys
from pathlib import Path
from random import Random
from typing import Any

from ucurve import api

try:
    import cocotb
    from cocotb.clock import Clock
    from cocotb.triggers import FallingEdge
    from cocotb_tools.check_results import get_results
    from cocotb_tools.runner import get_runner
except ImportError:
    sys.exit("error: this needs cocotb 2; try `pip install 'cocotb>=2'`")


class Host:
    """Drives the host port, for words of up to 32 bits. It acts at the clock's falling edges."""

    def __init__(self, core: Any, memories: dict[str, Any]) -> None:
        self.core, self.memories = core, memories

    async def tick(self, **inputs: int) -> None:
        """One cycle, in which every input that is not named is 0."""
        for name in ("reset", "start", "host_address", "host_write", "host_in"):
            self.core[name].value = inputs.get(name, 0)
        await FallingEdge(self.core.clk)

    def words(self, place: dict[str, Any]) -> list[tuple[int, int, int]]:
        """For each word of a value: its address on the port, its lowest bit, and its mask."""
        number = list(self.memories).index(place["memory"])
        width = self.memories[place["memory"]]["width"]
        return [
            (number << 19 | (place["address"] + n) << 3, n * width, (1 << width) - 1)
            for n in range(place["words"])
        ]

    async def write(self, place: dict[str, Any], value: int) -> None:
        for address, low, mask in self.words(place):
            await self.tick(host_write=1, host_address=address, host_in=value >> low & mask)

    async def read(self, place: dict[str, Any]) -> int:
        value = 0
        for address, low, _ in self.words(place):
            await self.tick(host_address=address)
            value |= int(self.core.host_out.value) << low
        return value

    async def run(self, address: int) -> int:
        """Returns the cycles for which the core was busy."""
        await self.tick(start=1, host_in=address)
        cycles = 0
        while self.core.busy.value:
            await self.tick()
            cycles += 1
        return cycles


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def jobs_agree_with_the_model(core: Any) -> None:
    model = api.load("../rom")
    manifest = json.loads(Path("../rom/manifest.json").read_text())
    (entry,), p = manifest["entries"], int(manifest["field"]["modulus"], 16)
    random = Random(1)
    jobs = [
        ("ok", {"x": random.randrange(p), "y": random.randrange(p)}),
        ("rejected", {"x": 5, "y": 5}),
        ("ok", {"x": p - 1, "y": 0}),
        ("rejected", {"x": 1, "y": p}),
        ("ok", {"x": random.randrange(p), "y": random.randrange(p)}),
    ]

    Clock(core.clk, 10, "ns").start()
    host = Host(core, manifest["memories"])
    for _ in range(2):
        await host.tick(reset=1)

    for status, inputs in jobs:
        expected = model.run(inputs)
        assert expected.status == status
        for port in entry["inputs"]:
            await host.write(port["place"], inputs[port["name"]])
        assert await host.run(entry["address"]) == expected.cycles
        assert await host.read(entry["status"]["place"]) == entry["status"]["codes"][status]
        if status == "ok":
            outputs = {port["name"]: await host.read(port["place"]) for port in entry["outputs"]}
            assert outputs == expected.outputs
        cocotb.log.info(f"{status} in {expected.cycles} cycles, as in the model")


def main() -> None:
    if not shutil.which("iverilog"):
        sys.exit("error: `iverilog` is not on the PATH\nOn Debian: apt install iverilog")
    folder = Path("build/cocotb").resolve()
    rtl = folder / "rtl"
    rom = api.build(Path(__file__).with_name("squares.uc"), "microecc16", curve="p256")
    rom.save(folder / "rom")
    rom.save_rtl(rtl)

    runner = get_runner("icarus")
    runner.build(
        sources=[rtl / name for name in (rtl / "files.f").read_text().split()],
        includes=[rtl],
        hdl_toplevel="ucurve_core",
        build_dir=folder / "icarus",
        timescale=("1ns", "1ns"),
        always=True,
    )
    # The core loads its memory files from the folder in which it runs.
    results = runner.test(Path(__file__).stem, "ucurve_core", test_dir=rtl)
    tests, failures = get_results(results)
    sys.exit(1 if failures or not tests else 0)


if __name__ == "__main__":
    main()
