"""Measures fault and leakage campaigns. Needs Linux, for the children's time and memory."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CAMPAIGNS = [
    ("hamburg_ladder", "microecc16", "p256", "faults --model random --sample 500"),
    ("hamburg_ladder", "microecc16", "p256", "faults --model random"),
    ("montgomery_ladder", "dualfield", "p256", "faults --model random"),
    ("ld_ladder", "picoblaze-d82", "b163", "faults --model random --sample 500"),
    ("kummer_ladder", "kummer-a2-w34", None, "faults --model random --sample 500"),
    ("hamburg_ladder", "microecc16", "p256", "leakage --traces 200"),
]


def measure(work: Path, arguments: str) -> list[str]:
    """The runs, the time on the clock, that of all processes together, and the largest's memory."""
    name, *options = arguments.split()
    command = [sys.executable, "-m", "ucurve.cli", name, "rom", *options, "--json"]
    start = time.perf_counter()
    child = subprocess.Popen(command, cwd=work, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert child.stdout
    record = json.loads(child.stdout.read())
    usage = os.wait4(child.pid, 0)[2]
    times = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    runs = record.get("runs") or record["traces"]
    return [f"{runs:,}", *(f"{each:.0f} s" for each in times), f"{usage.ru_maxrss / 1024:.0f} MB"]


def main() -> None:
    print("| ROM | command | runs | time | CPU time | peak memory |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory() as work:
        for program, target, curve, arguments in CAMPAIGNS:
            # In a process of its own, since a child's peak memory starts at its parent's.
            build = ["build", program, "-t", target, *(["-c", curve] if curve else []), "-o", "rom"]
            command = [sys.executable, "-m", "ucurve.cli", *build]
            subprocess.run(command, cwd=work, capture_output=True, check=True)
            cells = [f"`{program}`, {target}", f"`{arguments}`", *measure(Path(work), arguments)]
            print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
