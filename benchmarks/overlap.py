"""What the scheduler gains on the example core that has two multipliers."""

from .harness import Build, exact, roms, table
from .harness.pieces import ROOT

CORE = str(ROOT / "examples" / "cores" / "two_multipliers.toml")
PROGRAMS = {"x25519": "curve25519", "hamburg_ladder": "p256"}


@exact
def two_multipliers() -> str:
    rows: list[list[object]] = []
    for name, curve in PROGRAMS.items():
        built = roms(Build(name, CORE, curve, level) for level in "012")
        rows.append([f"`{name}`", *(rom.cycles for rom in built)])
    return table(["program", "`-O 0`, with no overlap", "`-O 1`", "`-O 2`"], rows)
