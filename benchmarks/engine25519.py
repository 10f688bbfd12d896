"""X25519 on Betrusted's coprocessor, beside the program that its makers ship."""

from .harness import Build, exact, roms, table

MAKERS_CYCLES, MAKERS_WORDS = 123_202, 141
"""The figures of `montgomery.rs` in betrusted-io/curve25519-dalek at 16e087a, on their RTL."""


@exact
def makers_cycles() -> str:
    return f"{MAKERS_CYCLES:,}"


@exact
def our_cycles() -> str:
    return f"{Build('x25519', 'engine25519').rom().cycles:,}"


@exact
def share() -> str:
    cycles = Build("x25519", "engine25519").rom().cycles
    assert cycles
    return f"{cycles / MAKERS_CYCLES:.3f}"


@exact
def levels() -> str:
    rows: list[list[object]] = [["its makers'", MAKERS_CYCLES, "", MAKERS_WORDS]]
    built = roms(Build("x25519", "engine25519", level=level) for level in "012s")
    for level, rom in zip("012s", built, strict=True):
        assert rom.cycles
        rows.append([f"`-O {level}`", rom.cycles, f"{rom.cycles / MAKERS_CYCLES:.3f}", rom.words])
    return table(["program", "cycles", "of the makers'", "words"], rows)
