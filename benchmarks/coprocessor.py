"""The cycles of `ld_ladder` on the PicoBlaze coprocessor."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ucurve import api
from ucurve.sweeps.published import published

from .harness import Build, exact, folders, roms, table

PAPERS_CYCLES = published().machines["picoblaze-d82"].cycles["GF(2^163)"]
DIGITS = (1, 2, 4, 8, 16, 28, 41, 55, 82)
MODES = ("normal", "verify", "split", "both")
KEY = 3**100


def ladder(digit: int = 82, controllers: int = 2, curve: str = "b163", level: str = "2") -> Build:
    overrides = {"datapath.digit": digit, "controller.count": controllers}
    return Build("ld_ladder", "picoblaze-d82", curve, level, {"overrides": overrides})


def bare_ladder(digit: int = 82) -> Build:
    """The ladder whose verified entries make only the paper's check."""
    build = ladder(digit)
    return replace(build, more={**build.more, "parameters": {"bare": 1}})


def cycles(rom: api.Rom, mode: str) -> int:
    result = rom.run({"k": KEY}, mode=mode)
    assert result.status == "ok"
    return result.cycles


@exact
def digits() -> str:
    builds = {d: (ladder(d), ladder(d, controllers=1), ladder(d, curve="k163")) for d in DIGITS}
    folders(build for three in builds.values() for build in three)

    def row(digit: int) -> list[object]:
        rom, single, koblitz = roms(builds[digit])
        return [digit, *(cycles(rom, m) for m in MODES), rom.words, single.cycles, koblitz.cycles]

    head = "digit", *MODES, "words", "normal, one controller", "normal, `k163`"
    return table(head, map(row, DIGITS))


@exact
def verification() -> str:
    def row(digit: int) -> list[object]:
        bare, full = roms([bare_ladder(digit), ladder(digit)])
        verified = [cycles(rom, mode) for mode in ("verify", "both") for rom in (bare, full)]
        return [digit, cycles(full, "normal"), *verified]

    head = "digit", "`normal`", "`verify`, bare", "`verify`", "`both`, bare", "`both`"
    return table(head, map(row, (1, 82)))


@exact
def levels() -> str:
    built = zip("012s", roms(ladder(level=level) for level in "012s"), strict=True)
    rows = ((f"`-O {level}`", rom.cycles, rom.words) for level, rom in built)
    return table(["level", "cycles", "words"], rows)


@exact
def bus() -> str:
    rom = ladder().rom()

    def for_each_result(datapaths: int, mode: str) -> int:
        with TemporaryDirectory() as folder:
            (jobs := Path(folder, "jobs.csv")).write_text("k\n" + f"{KEY}\n" * datapaths)
            *_, last = rom.run_jobs(jobs, mode=mode, datapaths=datapaths)
        assert last.result.status == "ok" and last.result.delivered_at
        return round(last.result.delivered_at / datapaths)

    rows = ([n, *(for_each_result(n, mode) for mode in MODES)] for n in (2, 4, 8, 16, 32))
    return table(["datapaths", *MODES], rows)
