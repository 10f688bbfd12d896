"""Measures the tool's own time and memory. Needs Linux, for a child's peak memory."""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from statistics import median

from ucurve import api

P = 2**256 - 2**224 + 2**192 + 2**96 - 1
SCALES = (1, 10)


def command(label: str, *arguments: object, repeats: int = 3) -> None:
    print("|", " | ".join([label, *measure(*arguments, repeats=repeats)]), "|")


def measure(*arguments: object, repeats: int) -> tuple[str, str]:
    """The median time and the peak memory of a command."""
    times, peak = [], 0
    for _ in range(repeats):
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, "-m", "ucurve.cli", *map(str, arguments)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
        assert status == 0, f"{arguments} failed"
        times.append(time.perf_counter() - start)
        peak = max(peak, usage.ru_maxrss)
    return f"{median(times):.2f} s", f"{peak / 1024:.0f} MB"


def bare_ladder(x: int = 3**150, y: int = 5**100) -> int:
    """The products, sums and differences of 256 ladder steps and one inversion, and no more."""
    p, d, o, m = P, x, y, x + 1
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


def simulation(folder: Path) -> None:
    rom, simulated, bare = api.load(folder), [], []
    for _ in range(15):  # by turns, so that both meet the same load
        simulated.append(timeit.timeit(lambda: rom.run({"k": 3**150}), number=10) * 100)
        bare.append(timeit.timeit(bare_ladder, number=10) * 100)
    print(
        f"\nOne P-256 multiplication: {min(simulated):.2f} ms simulated, {min(bare):.2f} ms as a "
        f"bare loop; {min(simulated) / min(bare):.2f} times."
    )


def growth(work: Path) -> None:
    deep = ("-p", "program.depth=8192", "-p", "fields.target=12:0")
    for scale in SCALES:
        step = "u, v = (u + v)^2 - x*u, v*u + {}*y - v\n"
        body = "".join(step.format(number % 5 + 2) for number in range(25 * scale))
        source = work / f"long{scale}.uc"
        ports = "(x: field, y: field) -> (u: field, v: field)"
        source.write_text(f"program long{ports} {{\nu, v = x, y\n{body}}}")
        out = work / f"long{scale}"
        command(
            f"`build`, {25 * scale} lines", "build", source, "-t", "microecc16", *deep, "-o", out
        )
        again = ("asm", out / "program.asm", "-t", out, "-o", work / f"again{scale}")
        command(f"`asm`, its {api.load(out).words:,} words", *again)
    for scale in SCALES:
        jobs = work / f"jobs{scale}.csv"
        jobs.write_text("k\n" + "".join(f"{3**150 + k}\n" for k in range(200 * scale)))
        command(f"`run`, {200 * scale:,} jobs", "run", work / "rom", "--inputs", jobs, repeats=1)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        rom = work / "rom"
        print("| command | time | peak memory |\n| --- | --- | --- |")
        main_job = ("build", "hamburg_ladder", "-t", "microecc16", "-c", "p256", "-o", rom)
        command("`build hamburg_ladder`, P-256, `-O 2`", *main_job, repeats=5)
        again = ("asm", rom / "program.asm", "-t", "microecc16", "-o", work / "again")
        command("`asm` of its assembly", *again)
        command("`run`, one job", "run", rom, "k=5")
        kummer = ("build", "kummer_ladder", "-t", "kummer-a3-w68", "-o", work / "kummer")
        command("`build kummer_ladder`, A3, w68, stored schedule", *kummer)
        command("`run`, one job", "run", work / "kummer", "k=5")
        growth(work)
        simulation(rom)


if __name__ == "__main__":
    main()
