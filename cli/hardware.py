"""The commands for the Verilog cores."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from click import argument, command, option

from .. import api
from ..api.rom import contents_of
from ..diagnostics import printable
from . import options
from .job_printing import JobPrinter
from .options import examples, pairs
from .printing import print_warnings


@command(epilog=examples("rtl rom", "rtl rom -o core --bus axi4-lite"))
@argument("folder", type=Path, metavar="DIR")
@option("-o", "--output", type=Path, metavar="DIR", help="Where to.", show_default="DIR/rtl")
@option("--bus", metavar="axi4-lite|wishbone", help="Add a wrapper for this bus.")
def rtl(folder: Path, output: Path | None, bus: str | None) -> None:
    """Write a Verilog core with this build in it, and a test bench."""
    rom, output = api.load(folder), output or folder / "rtl"
    rom.save_rtl(output, bus=bus)
    print_warnings(rom.warnings)
    print(printable(f"the core of {rom.target}, with {rom.name} -> {output}"))


@command(
    epilog=examples("cosim rom k=0x1f", "cosim rom --inputs examples/p256_keys.csv --rtl core")
)
@options.which_jobs
@options.as_bytes
@option(
    "--simulator",
    metavar="verilator|icarus",
    help="Which runs the Verilog.",
    show_default="the quicker",
)
@option("--rtl", type=Path, metavar="DIR", help="Take the Verilog from this folder of `rtl`.")
@option("--vcd", type=Path, metavar="FILE", help="Write the Verilog's waves, timed as `run` does.")
def cosim(
    folder: Path,
    values: Sequence[str],
    inputs: Path | None,
    as_json: bool,
    as_bytes: bool,
    simulator: str | None,
    rtl: Path | None,
    vcd: Path | None,
    **as_in_api: Any,
) -> None:
    """Compare the Verilog core with the simulator, step by step.

    Each NAME=VALUE is an input, or an expected output.
    """
    rom, given = api.load(folder), pairs(values, "k=0x1f")
    if vcd:
        from ..workflows.watching import Watched

        jobs = [Watched(contents_of(rom), **as_in_api).cosim(inputs, given, simulator, rtl, vcd)]
    else:
        jobs = rom.cosim(inputs, given, simulator=simulator, rtl=rtl, **as_in_api)
    printer = JobPrinter(as_json, as_bytes)
    sys.exit(0 if printer.print_all(jobs, inputs is not None, agreed_with="the Verilog") else 1)
