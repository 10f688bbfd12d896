"""The commands for the Verilog cores."""

from collections.abc import Sequence
from pathlib import Path

from click import argument, command, option

from .. import api
from ..build_folder.loading import load_contents
from ..diagnostics import printable
from . import options
from .job_printing import JobPrinter
from .options import examples, pairs
from .printing import print_warnings
from .status import exit_with_verdict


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
    entry: str | None,
    interrupts: Sequence[int],
    max_cycles: int,
    as_json: bool,
    as_bytes: bool,
    simulator: str | None,
    rtl: Path | None,
    vcd: Path | None,
) -> None:
    """Compare the Verilog core with the simulator, step by step.

    Each NAME=VALUE is an input, or an expected output.
    """
    from ..workflows.cosimulating import CosimOptions, cosimulate_jobs, cosimulate_with_waves

    contents, given = load_contents(folder), pairs(values, "k=0x1f")
    settings = CosimOptions(entry, max_cycles, interrupts, simulator, rtl)
    if vcd:
        jobs = [cosimulate_with_waves(contents, inputs, given, settings, vcd)]
    else:
        jobs = cosimulate_jobs(contents, inputs, given, settings)
    printer = JobPrinter(as_json, as_bytes)
    passed = printer.print_all(jobs, sums_up=inputs is not None, agreed_with="the Verilog")
    exit_with_verdict(passed)
