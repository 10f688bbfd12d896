"""How long fault and leakage campaigns take."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from .harness import Build, options, table, timed
from .harness.timing import duration, time_command

HAMBURG = Build("hamburg_ladder", "microecc16", "p256")
SAMPLE = "faults --model random --sample 500"
CAMPAIGNS = [
    (HAMBURG, SAMPLE),
    (HAMBURG, "faults --model random"),
    (Build("montgomery_ladder", "dualfield", "p256"), "faults --model random"),
    (Build("ld_ladder", "picoblaze-d82", "b163"), SAMPLE),
    (Build("kummer_ladder", "kummer-a2-w34", "gaudry_schost"), SAMPLE),
    (HAMBURG, "leakage --traces 200"),
]


def row(build: Build, arguments: str) -> list[object]:
    name, *flags = arguments.split()
    if options.quick:
        flags += ["--sample" if name == "faults" else "--traces", "8"]
    with TemporaryDirectory() as work:
        rom = shutil.copytree(build.folder(), Path(work, "rom"))
        if name == "leakage":
            flags += ["-o", str(Path(work, "traces"))]
        timing = time_command(name, rom, *flags, "--json", repeats=1, statuses=(0, 1))
    runs = json.loads(timing.output)["runs" if name == "faults" else "traces"]
    costs = duration(timing.seconds), f"{timing.megabytes:.0f} MB"
    return [f"`{build.source}`, {build.curve}, {build.target}", f"`{arguments}`", runs, *costs]


@timed
def times() -> str:
    head = "ROM", "command", "runs", "time", "peak memory"
    return table(head, (row(*campaign) for campaign in CAMPAIGNS))
