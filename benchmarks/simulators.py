"""ucurve's simulator beside our Verilog under Verilator, on the same ROMs and the same jobs."""

import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

from ucurve import api
from ucurve.api.rom import contents_of
from ucurve.hardware.design import FILE_LIST
from ucurve.hardware.host import Host, line, results_of

from .harness import options, table, timed
from .harness.families import FAMILIES, KEY, PICOBLAZE, write_psm
from .harness.timing import duration, rounds, tool, version_of

JOBS = 9
HOST = Path(__file__).with_name("host.cpp")
# For the fastest run, where `cosim` chooses the fastest compilation.
VERILATOR = (
    *("--cc", "--exe", "--build", "-j", "0", "-Wno-fatal", "-Wno-lint"),
    *("-O3", "--x-assign", "fast", "--x-initial", "fast", "--top-module", "ucurve_core"),
    *("-MAKEFLAGS", "OPT_FAST=-O2 OPT_GLOBAL=-O2", "-f", FILE_LIST),
)


class LastWrites(api.Peripheral):
    def __init__(self) -> None:
        self.values: dict[int, int] = {}

    def write(self, port: int, value: int, cycle: int) -> None:
        self.values[port] = value


def simulate(rom: api.Rom, jobs: Sequence[Mapping[str, int]]) -> tuple[list[float], str, int]:
    """Each job's CPU time; a script that expects the same results of the Verilog; the cycles."""
    contents = contents_of(rom)
    host, entry, ports = Host(contents.image), contents.entry(), LastWrites()
    if contents.has_ports:
        rom.attach(ports)
    times, script, cycles = list[float](), list[str](), 0
    for job in jobs:
        start = process_time()
        result = rom.run(job)
        times.append(process_time() - start)
        assert result.status == "ok", result
        cycles = result.cycles
        script += host.job(entry, {p.name: p.default for p in entry.inputs} | job, 2 * cycles)
        for location in results_of(entry).values():
            script += host.transfers("E", location, contents.core.peek(location) or 0)
        script += [line("O", *written) for written in ports.values.items()]
        script += [line("C", 0, cycles), line("T", 0, 0)]
    return times, "".join(script), cycles


def run(command: Sequence[object], folder: Path, given: str = "") -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, cwd=folder, input=given, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"`{words[0]}` failed: {done.stderr[-2000:]}")
    return done.stdout


def row(family: str, folder: Path, work: Path) -> list[object]:
    api.load(folder).save_rtl(rtl := work / family)
    rom = api.load(folder)  # afresh, so that its first job finds nothing prepared
    has_ports, start = contents_of(rom).has_ports, perf_counter()
    flags = ["-CFLAGS", "-DHAS_PORTS"] if has_ports else []
    run(["verilator", *VERILATOR, *flags, HOST], rtl)
    compiling = perf_counter() - start

    jobs = [{} if has_ports else {"k": KEY + 5**n} for n in range(1 + rounds(JOBS))]
    (first, *later), script, cycles = simulate(rom, jobs)
    _, *verilated = map(float, run([rtl / "obj_dir" / "Vucurve_core"], rtl, script).split())
    assert len(verilated) == len(later)
    print(f"  {family}: both agree", file=sys.stderr)
    ours, theirs = median(later), median(verilated)
    return [
        family,
        cycles,
        *map(duration, (first, ours, compiling, theirs)),
        f"{theirs / ours:.2f}",
    ]


@timed
def against_verilator() -> str:
    for program in ("verilator", "make", "g++"):
        tool(program, install="apt install verilator make g++")
    with TemporaryDirectory() as name:
        work = Path(name)
        api.asm(write_psm(work), PICOBLAZE).save(work / "psm")
        roms = {name: build.folder() for name, build in FAMILIES.items()}
        rows = [row(*each, work) for each in (roms | {"PicoBlaze": work / "psm"}).items()]
    head = ["family", "cycles", "ours, first job", "ours, a job"]
    head += ["Verilator, compiling", "Verilator, a job", "Verilator / ours"]
    return f"{table(head, rows)}\n\nVerilator {version_of('verilator')}, g++ {version_of('g++')}."


def bare_ladder(x: int = 3**150, y: int = 5**100) -> int:
    """The products, sums and differences of 256 ladder steps and one inversion, and no more."""
    p, d, o, m = 2**256 - 2**224 + 2**192 + 2**96 - 1, x, y, x + 1
    for _ in range(256):
        v = (y + (m + m) % p * d % p) % p
        e = (o - d) % p
        g, f, h = e * e % p, v * e % p, v * v % p
        b, j, c = d * g % p, m * f % p, y * f % p * g % p
        k = (h + j) % p
        m, y, d, o = (b - k) % p, c * h % p, (b * b % p + c) % p, h * ((k + j) % p) % p
    for _ in range(267):
        d = d * d % p
    return d


@timed
def against_a_bare_loop() -> str:
    rom, simulated, bare = FAMILIES["MicroECC"].rom(), list[float](), list[float]()
    for _ in range(3 if options.quick else 150):  # by turns, so that both meet the same load
        for times, work in ((simulated, lambda: rom.run({"k": KEY})), (bare, bare_ladder)):
            start = process_time()
            work()
            times.append(process_time() - start)
    ratio = median(simulated) / median(bare)
    return f"A MicroECC job takes {ratio:.1f} times as long as a bare loop of its field operations."
