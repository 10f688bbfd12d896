"""Prints the cycles of `ld_ladder` on the PicoBlaze coprocessor."""

import tempfile
from functools import cache
from pathlib import Path

from ucurve import api

MODES = ("normal", "verify", "split", "both")
JOB = {"k": 3**100}


@cache
def rom(digit: int, count: int = 2, curve: str = "b163", level: str = "2") -> api.Rom:
    overrides = {"datapath.digit": digit, "controller.count": count}
    return api.build("ld_ladder", "picoblaze-d82", curve=curve, level=level, overrides=overrides)


def row(*cells: object) -> None:
    print("|", " | ".join(f"{c:,}" if isinstance(c, int) else str(c) for c in cells), "|")


def head(*names: object) -> None:
    row(*names)
    row(*["---"] * len(names))


def main() -> None:
    head("digit", *MODES, "words", "normal, one controller", "normal, `k163`")
    for digit in (1, 2, 4, 8, 16, 28, 41, 55, 82):
        cycles = [rom(digit).run(JOB, mode=mode).cycles for mode in MODES]
        row(digit, *cycles, rom(digit).words, rom(digit, 1).cycles, rom(digit, 2, "k163").cycles)
    print()
    head("level", "cycles", "words")
    for level in "012s":
        built = rom(82) if level == "2" else rom(82, level=level)
        row(f"`-O {level}`", built.cycles, built.words)
    print()
    head("datapaths", *MODES)
    with tempfile.TemporaryDirectory() as folder:
        jobs = Path(folder, "jobs.csv")
        for count in (2, 4, 8, 16, 32):
            jobs.write_text("k\n" + f"{JOB['k']}\n" * count)
            lasts = [list(rom(82).run_jobs(jobs, mode=m, datapaths=count))[-1] for m in MODES]
            row(count, *(round((last.result.delivered_at or 0) / count) for last in lasts))


if __name__ == "__main__":
    main()
