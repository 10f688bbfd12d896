"""Runs the test bench under Verilator or Icarus Verilog."""

import re
import shutil
import subprocess
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import UserError, did_you_mean, printable
from .design import BENCH, FILE_LIST

_SHORT_RUN = 50_000
"""Up to so many cycles, Icarus finishes the run before Verilator would finish compiling."""
_LINES_OF_A_FAILURE = 12
_OLDEST_VERILATOR = 5
"""The first version with `--binary` and `--timing`, which the bench needs."""


class Simulator(NamedTuple):
    """A Verilog simulator: the commands that compile and run the bench, and what they need."""

    compile: list[str]
    run: list[str]
    programs: tuple[str, ...]
    packages: str
    """The Debian packages that have the programs."""

    @property
    def missing(self) -> str | None:
        """The first of the programs that is not on the PATH, if any."""
        return next((program for program in self.programs if not shutil.which(program)), None)

    def dumping(self) -> "Simulator":
        """The same simulator, set to write a value change dump."""
        traces = ["--trace"] if self.compile[0] == "verilator" else []
        return self._replace(compile=self.compile + traces, run=[*self.run, "+vcd"])

    def with_prefix(self, prefix: str) -> "Simulator":
        return self._replace(
            compile=[word.format(prefix=prefix) for word in self.compile],
            run=[word.format(prefix=prefix) for word in self.run],
        )


_TOP = "{prefix}" + BENCH.removesuffix(".v")
_SOURCES = "-f", "{prefix}" + FILE_LIST, "{prefix}" + BENCH
_VERILATOR = f"verilator --binary --timing -j 0 -Wno-fatal -Wno-lint --top-module {_TOP}"
SIMULATORS = {
    "verilator": Simulator(
        [*_VERILATOR.split(), "-MAKEFLAGS", "OPT_FAST=-O1 OPT_GLOBAL=-O0", *_SOURCES],
        [f"./obj_dir/V{_TOP}"],
        ("verilator", "make"),
        "verilator make g++",
    ),
    "icarus": Simulator(
        ["iverilog", "-g2005", "-s", _TOP, "-o", "bench.vvp", *_SOURCES],
        ["vvp", "-n", "bench.vvp"],
        ("iverilog", "vvp"),
        "iverilog",
    ),
}


def choose(name: str | None, cycles: int | None) -> Simulator:
    """The named simulator, or else the usable one that will be done first with so many cycles."""
    if name is not None and name.lower() not in SIMULATORS:
        raise UserError(f"unknown simulator `{name}`", hint=did_you_mean(name, SIMULATORS))
    if name:
        names = [name.lower()]
    elif cycles is not None and cycles <= _SHORT_RUN:
        names = ["icarus", "verilator"]
    else:
        names = ["verilator", "icarus"]
    obstacles: list[_Obstacle] = []
    for each in names:
        if (obstacle := _obstacle(each)) is None:
            return SIMULATORS[each]
        obstacles.append(obstacle)
    needs = "; or ".join(obstacle.need for obstacle in obstacles)
    remedies = "; or ".join(obstacle.remedy for obstacle in obstacles)
    raise UserError(f"co-simulation needs {needs}", hint=remedies)


class _Obstacle(NamedTuple):
    need: str
    remedy: str


def _obstacle(name: str) -> _Obstacle | None:
    """Why a simulator cannot be used, if it cannot."""
    simulator = SIMULATORS[name]
    if name == "verilator" and (version := _outdated_verilator()):
        return _Obstacle(
            f"Verilator {_OLDEST_VERILATOR} or later, but the one on the PATH is {version}",
            "upgrade Verilator: Debian 12 has version 5",
        )
    if simulator.missing:
        return _Obstacle(
            f"`{simulator.missing}`, which is not on the PATH",
            f"on Debian, `apt install {simulator.packages}`",
        )
    return None


def _outdated_verilator() -> str | None:
    """The installed Verilator's version if it is too old. None if it is new enough or unknown."""
    if not (program := shutil.which("verilator")):
        return None
    try:
        said = subprocess.run([program, "--version"], capture_output=True, check=False).stdout
    except OSError:
        return None
    match = re.search(rb"Verilator (\d+)\.\d+", said)
    if match and int(match[1]) < _OLDEST_VERILATOR:
        return match[0].decode()
    return None


@contextmanager
def running(simulator: Simulator, folder: Path) -> Generator[Iterator[str]]:
    """Compiles and starts the bench in a folder, and gives its lines as they come."""
    text = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "errors": "replace"}
    compiled = subprocess.run(simulator.compile, cwd=folder, check=False, **text)
    if compiled.returncode:
        lines = [printable(line) for line in compiled.stdout.splitlines()]
        errors = [line for line in lines if "error" in line.lower()] or lines
        hint = "Verilator 5 and Icarus 11 are known to work"
        message = f"`{simulator.compile[0]}` could not compile the core"
        raise UserError(message, None, hint, errors[:_LINES_OF_A_FAILURE])
    with subprocess.Popen([*simulator.run, "+trace"], cwd=folder, **text) as process:
        try:
            assert process.stdout
            yield process.stdout
        finally:
            process.kill()
