"""The time and memory that ucurve's commands take."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from ucurve import api

from .harness import ROOT, options, table, timed
from .harness.families import FAMILIES, KEY, PICOBLAZE, write_psm
from .harness.timing import Timing, time_command

OWN_FORMULA = ROOT / "examples" / "kummer_f25.uc"
DEEPER_ROM = ("-p", "program.depth=8192", "-p", "fields.target=12:0")


def family_rows(work: Path) -> Iterator[list[object]]:
    for family, build in FAMILIES.items():
        rom, choices = work / family, ("-t", build.target, "-c", build.curve)
        yield [
            family,
            f"`{build.source}`, {build.curve}, {build.target}",
            time_command("build", build.source, *choices, "-o", rom),
            time_command("build", build.source, *choices, "-o", rom, remembers=True),
            time_command("run", rom, f"k={KEY}"),
            time_command("verify", rom, repeats=1),
        ]
    rom = work / "picoblaze"
    assembling = time_command("asm", write_psm(work), "-t", PICOBLAZE, "-o", rom)
    title = f"{api.load(rom).words:,} words of PSM, {PICOBLAZE}"
    yield ["PicoBlaze", title, f"`asm`: {assembling}", "", time_command("run", rom), ""]


@timed
def families() -> str:
    with TemporaryDirectory() as work:
        return table(
            ["family", "ROM", "first `build`", "again", "`run`", "`verify`"],
            family_rows(Path(work)),
        )


def straight_line(lines: int) -> str:
    body = "".join(f"u, v = (u + v)^2 - x*u, v*u + {n % 5 + 2}*y - v\n" for n in range(lines))
    return f"program long(x: field, y: field) -> (u: field, v: field) {{\nu, v = x, y\n{body}}}"


def growth_rows(work: Path) -> Iterator[tuple[str, Timing]]:
    scales = (1,) if options.quick else (1, 10)
    for lines in (25 * scale for scale in scales):
        (source := work / "long.uc").write_text(straight_line(lines))
        rom, again = work / f"long{lines}", work / f"again{lines}"
        building = "build", source, "-t", "microecc16", *DEEPER_ROM, "-o", rom
        yield f"`build`, {lines} lines", time_command(*building)
        assembling = "asm", rom / "program.asm", "-t", rom, "-o", again
        yield f"`asm`, its {api.load(rom).words:,} words", time_command(*assembling)
    for count in (200 * scale for scale in scales):
        (jobs := work / "jobs.csv").write_text("\n".join(["k", *map(str, range(KEY, KEY + count))]))
        running = "run", FAMILIES["MicroECC"].folder(), "--inputs", jobs
        yield f"`run`, {count:,} jobs", time_command(*running, repeats=1)
    effort = 0.05 if options.quick else 1
    searching = "build", OWN_FORMULA, "-t", "kummer-a3-w68", "--effort", effort, "-o", work / "own"
    yield "`build` with a search, `kummer_f25.uc` on A3, w68", time_command(*searching, repeats=1)


@timed
def growth() -> str:
    with TemporaryDirectory() as work:
        return table(["command", "time and memory"], growth_rows(Path(work)))
