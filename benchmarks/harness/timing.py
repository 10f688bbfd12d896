"""The time and memory of `ucurve` commands, and what they were measured on."""

import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

from .pieces import Piece, Unavailable, name_of, options

_MOST_LOAD = 0.25
# A child's peak memory starts at its parent's, so the parent must be a small process of its own.
_STOPWATCH = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak memory of the command's largest process."""
    output: str

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.megabytes:.0f} MB"


def timed(function: Callable[[], str]) -> Piece:
    """Text that needs an idle computer, which is named below it."""

    def make() -> str:
        if sys.platform != "linux":
            raise Unavailable("it needs Linux, for the load and for the peak memory of a process")
        if not options.quick and (load := _load()) > _MOST_LOAD:
            raise Unavailable(f"the computer is {load:.0%} busy; --quick only tries it out")
        return f"{function()}\n\nMeasured on {_computer()}."

    return Piece(name_of(function), "timed", make)


def time_command(
    *arguments: object, repeats: int = 3, statuses: tuple[int, ...] = (0,), remembers: bool = False
) -> Timing:
    """Median times, start-up included. Unless it `remembers`, each run has an empty cache."""
    words = [str(argument) for argument in arguments]
    command = [sys.executable, "-Sc", _STOPWATCH, sys.executable, "-m", "ucurve.cli", *words]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}  # or each run compiles all of ucurve
    runs, output = list[list[float]](), ""
    for _ in range(rounds(repeats)):
        with TemporaryDirectory() as cache:
            own = environment if remembers else environment | {"UCURVE_CACHE": cache}
            done = subprocess.run(command, env=own, capture_output=True, text=True, check=False)
        if done.returncode not in statuses:
            raise RuntimeError(f"`ucurve {' '.join(words)}` failed: {done.stderr}")
        output, _, figures = done.stdout.rstrip().rpartition("\n")
        runs.append([float(figure) for figure in figures.split()])
    seconds, kilobytes = zip(*runs, strict=True)
    return Timing(median(seconds), max(kilobytes) / 1024, output)


def rounds(count: int) -> int:
    return 1 if options.quick else count


def duration(seconds: float) -> str:
    """Format a time with about two digits, which is all that a second run would repeat."""
    number, unit = (seconds * 1000, "ms") if seconds < 0.1 else (seconds, "s")
    if number < 1:
        return f"{number:.2f} {unit}"
    if number < 10:
        return f"{number:.1f} {unit}"
    return f"{number:.0f} {unit}"


def _load() -> float:
    """The share of all cores that others use in the next second."""

    def busy_and_total() -> tuple[int, int]:
        user, nice, system, idle, waiting = map(int, Path("/proc/stat").read_text().split()[1:6])
        return user + nice + system, user + nice + system + idle + waiting

    before = busy_and_total()
    time.sleep(1)
    busy, total = (now - then for now, then in zip(busy_and_total(), before, strict=True))
    return busy / max(total, 1)


def _computer() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    name = re.sub(r"\((R|TM)\)", "", model[1]) if model else platform.machine()
    return (
        f"{os.cpu_count()} cores ({name}), {platform.system()}, Python {platform.python_version()}"
    )


def tool(*names: str, install: str) -> str:
    """The path of the first that is on the PATH, or that pip installed for this Python."""
    places = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    for path in filter(None, (shutil.which(name, path=places) for name in names)):
        return path
    raise Unavailable(f"`{names[0]}` is not on the PATH; try `{install}`")


def version_of(program: str) -> str:
    done = subprocess.run([program, "--version"], capture_output=True, text=True, check=True)
    found = re.search(r"\d+(\.\d+)+", done.stdout + done.stderr)
    return found[0] if found else "of an unknown version"
