"""The ROM of Caliptra's ECC engine, beside the program that its makers ship."""

from .harness import Build, exact, roms, table

MAKERS = {
    "keygen": 711_612,
    "sign": 727_522,
    "ecdh": 711_672,
    "check_key": 196,
    "verify_scalars": 15_796,
    "verify_base": 463_978,
    "verify_key": 480_268,
}
"""The cycles of the makers' ROM, measured on chipsalliance/caliptra-rtl at 83423ed."""
MAKERS_STEP = 1_208

USUAL = Build("caliptra_p384", "caliptra")
STAGES = {
    "`-O 0`: one operation at a time": Build("caliptra_p384", "caliptra", level="0"),
    "`--keep-formulas`: sums under products": Build(
        "caliptra_p384", "caliptra", more={"keep_formulas": True}
    ),
    "`-O 2`: and cheaper formulas": USUAL,
    "`-p units.multiplier.spacing=27`": Build(
        "caliptra_p384", "caliptra", more={"overrides": {"units.multiplier.spacing": 27}}
    ),
}


@exact
def makers_cycles() -> str:
    return f"{MAKERS['keygen']:,}"


@exact
def our_cycles() -> str:
    return f"{USUAL.rom().cycles:,}"


@exact
def share() -> str:
    cycles = USUAL.rom().cycles
    assert cycles
    return f"{cycles / MAKERS['keygen']:.3f}"


@exact
def commands() -> str:
    rows: list[list[object]] = []
    for name, cycles in USUAL.rom().entries.items():
        assert cycles
        rows.append([f"`{name}`", MAKERS[name], cycles, f"{cycles / MAKERS[name]:.3f}"])
    return table(["command", "its makers'", "ours", "share"], rows)


@exact
def stages() -> str:
    rows: list[list[object]] = [["its makers'", MAKERS_STEP, "", MAKERS["keygen"]]]
    for name, rom in zip(STAGES, roms(STAGES.values()), strict=True):
        rows.append([name, rom.cycles_per_iteration, rom.lower_bound, rom.cycles])
    return table(["program", "a ladder step", "lower bound", "`keygen`"], rows)
