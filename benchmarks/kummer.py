"""Prints the Kummer figures of docs/performance.md. Only the times depend on the computer."""

import json
import tempfile
from pathlib import Path

from cycles import row
from speed import measure
from ucurve import api

WIDTHS = (34, 68, 136)
# Gallin, Celik and Tisserand: cycles of one scalar multiplication.
PUBLISHED = {
    1: (194_614, 186_911, 184_337),
    2: (184_374, 183_071, 183_057),
    3: (188_218, 124_191, 119_057),
    4: (142_119, 128_021, 125_456),
}
OWN_FORMULA = Path(__file__).parent.parent / "examples" / "kummer_f25.uc"


def ladder(architecture: int, target: str, renes: bool, level: int) -> api.Rom:
    name, parameters = "kummer_ladder_renes" if renes else "kummer_ladder", {}
    if architecture == 4:
        name, parameters = "kummer_ladder_clustered", {"renes": int(renes)}
    rom = api.build(name, target, parameters=parameters, level=level, locked=level == 2)
    assert rom.run({"k": 3**150}).cycles == rom.cycles
    return rom


def library(renes: bool) -> None:
    row("machine", "paper", "`-O 1`", "`-O 2`", "bound", "whole run", "paper's", "share", "words")
    row(*["---"] * 9)
    for architecture, totals in PUBLISHED.items():
        for width, paper in zip(WIDTHS, totals, strict=True):
            target = f"kummer-a{architecture}-w{width}"
            quick, best = (ladder(architecture, target, renes, level) for level in (1, 2))
            assert best.cycles
            paces = paper // 256, quick.cycles_per_iteration, f"**{best.cycles_per_iteration}**"
            whole = f"{best.cycles:,}", f"{paper:,}", f"{best.cycles / paper:.3f}"
            cells = f"A{architecture}, w{width}", *paces, best.lower_bound, *whole, best.words
            row(*map(str, cells))
    print()


def own_formula(folder: Path) -> None:
    row("machine", "cycles per iteration", "bound", "time", "peak memory")
    row(*["---"] * 5)
    for architecture, width in ((a, w) for a in (1, 2, 3) for w in WIDTHS):
        target = f"kummer-a{architecture}-w{width}"
        time, memory = measure("build", OWN_FORMULA, "-t", target, "-o", folder, repeats=1)
        found = json.loads((folder / "manifest.json").read_text())["schedule"]
        row(f"A{architecture}, w{width}", *map(str, found.values()), time, memory)


def main() -> None:
    library(renes=False)
    library(renes=True)
    with tempfile.TemporaryDirectory() as name:
        own_formula(Path(name))


if __name__ == "__main__":
    main()
