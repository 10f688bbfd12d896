"""`ucurve run`."""

from collections.abc import Sequence
from pathlib import Path

from click import command, option

from .. import api
from ..api.rom import contents_of
from ..diagnostics import UserError
from . import options
from .job_printing import JobPrinter
from .options import examples, pairs
from .ports import PortMonitor
from .printing import print_warnings
from .status import exit_with_verdict


@command(
    epilog=examples(
        "run rom k=0x1f",
        "run rom --inputs examples/p256_keys.csv",
        "run rom k=5 --trace",
        "run rom k=5 --vcd rom.vcd",
    )
)
@options.which_jobs
@options.as_bytes
@option("--trace", is_flag=True, help="Print a line for each instruction.")
@option("--vcd", type=Path, metavar="FILE", help="Write the job's waves, for GTKWave or Surfer.")
@option("--mode", metavar="MODE", help="The coprocessor's mode: normal, split, verify or both.")
@option("--datapaths", type=int, metavar="N", help="Run on so many coprocessors, with the bus.")
def run(
    folder: Path,
    values: Sequence[str],
    inputs: Path | None,
    entry: str | None,
    interrupts: Sequence[int],
    max_cycles: int,
    as_json: bool,
    as_bytes: bool,
    trace: bool,
    vcd: Path | None,
    mode: str | None,
    datapaths: int | None,
) -> None:
    """Simulate the memory files of a build folder.

    Each NAME=VALUE is an input, or an expected output.
    """
    rom, given = api.load(folder), pairs(values, "k=0x1f")
    contents = contents_of(rom)
    monitor = None
    if contents.has_ports or interrupts:
        monitor = PortMonitor(interrupts, as_json, trace)
        rom.attach(monitor)  # refuses interrupts on a target without ports
    if not (trace or vcd):
        jobs = rom.run_jobs(
            inputs, given, entry=entry, max_cycles=max_cycles, mode=mode, datapaths=datapaths
        )
    elif mode is None and datapaths is None:
        from ..workflows.watching import Watched
        from .tracing import print_step, print_step_as_json

        tracer = None
        if trace:
            tracer = print_step_as_json if as_json else print_step
        watched = Watched(contents, entry, max_cycles, interrupts)
        jobs = watched.run_jobs(inputs, given, monitor, tracer, vcd)
    else:
        hint = "leave out --mode and --datapaths, and choose one of their programs with --entry"
        raise UserError("--trace and --vcd follow one coprocessor, without the bus", hint=hint)
    print_warnings(rom.warnings)
    printer = JobPrinter(as_json, as_bytes, monitor)
    exit_with_verdict(printer.print_all(jobs, sums_up=inputs is not None))
