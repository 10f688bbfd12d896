"""`ucurve run`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from click import command, option

from .. import api
from . import options
from .options import pairs
from .ports import PortMonitor
from .reporting import report_jobs


@command(epilog="Example: ucurve run rom k=0x1f")
@options.jobs
@option("--mode", metavar="MODE", help="The coprocessor's mode: normal, split, verify or both.")
@option("--datapaths", type=int, metavar="N", help="Run on so many coprocessors, with the bus.")
def run(
    folder: Path,
    values: Sequence[str],
    inputs: Path | None,
    interrupts: Sequence[int],
    as_json: bool,
    **as_in_api: Any,
) -> None:
    """Simulate the memory files of a build folder.

    Each NAME=VALUE is an input, or an expected output.
    """
    rom = api.load(folder)
    monitor = PortMonitor(interrupts, as_json) if rom.has_ports or interrupts else None
    if monitor:
        rom.attach(monitor)
    jobs = rom.run_jobs(inputs, pairs(values, "k=0x1f"), **as_in_api)
    sys.exit(int(not report_jobs(jobs, as_json, inputs is not None, monitor)))
