"""What it costs to clear the secrets from data memory."""

from dataclasses import replace

from .harness import exact, roms, table
from .harness.families import FAMILIES


@exact
def price() -> str:
    wiping = roms(FAMILIES.values())
    bare = roms(replace(build, more={"wipe": False}) for build in FAMILIES.values())
    rows: list[list[object]] = []
    for build, safe, unsafe in zip(FAMILIES.values(), wiping, bare, strict=True):
        assert safe.cycles and unsafe.cycles
        share = f"{safe.cycles / unsafe.cycles - 1:.2%}"
        title = f"`{build.source}`, {build.target}"
        rows.append([title, safe.cycles, unsafe.cycles, share, safe.words, unsafe.words])
    head = "ROM", "cycles", "with `--no-wipe`", "price", "words", "with `--no-wipe`"
    return table(head, rows)
