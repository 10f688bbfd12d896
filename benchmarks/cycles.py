"""Prints the cycle and word counts of docs/performance.md. They do not depend on the computer."""

from ucurve import api

# Table I of the MicroECC paper: one point multiplication, in under 128 words.
PUBLISHED = {
    ("p224", "microecc16"): 1_722_088,
    ("p256", "microecc16"): 2_103_941,
    ("p224", "microecc32"): 765_072,
    ("p256", "microecc32"): 949_951,
}
LIBRARY = [
    *((name, "p256", "microecc16") for name in ("coz_ladder", "signed_window")),
    *((name, "p256", "dualfield") for name in ("hamburg_ladder", "coz_ladder", "signed_window")),
    ("x25519", "curve25519", "dualfield"),
]


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def measured(name: str, curve: str, target: str, level: str, paper: int | None = None) -> str:
    rom = api.build(name, target, curve=curve, level=level)
    result = rom.run({"k": 3**100})
    assert (result.status, result.cycles) == ("ok", rom.cycles)
    share = f" ({result.cycles / paper:.3f})" if paper else ""
    return f"{result.cycles:,}{share}, {rom.words} words"


def main() -> None:
    row("`hamburg_ladder`", *(f"P-{curve[1:]}, {target[-2:]} bits" for curve, target in PUBLISHED))
    row(*["---"] * 5)
    row("published", *(f"{cycles:,}, under 128 words" for cycles in PUBLISHED.values()))
    for level in "012s":
        cells = (measured("hamburg_ladder", *key, level, paper) for key, paper in PUBLISHED.items())
        row(f"`-O {level}`", *cells)
    print()
    row("program", "curve", "target", "`-O 0`", "`-O 2`", "`-O s`")
    row(*["---"] * 6)
    for name, curve, target in LIBRARY:
        row(f"`{name}`", curve, target, *(measured(name, curve, target, level) for level in "02s"))


if __name__ == "__main__":
    main()
