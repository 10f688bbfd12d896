"""Prints `microecc_baseline` beside Table I of the MicroECC paper."""

from coprocessor import head, row
from ucurve import api

# Ladder step, inversion, and the whole multiplication.
PUBLISHED = {
    ("p224", "microecc16"): (6_584, 189_998, 1_722_088),
    ("p256", "microecc16"): (7_729, 187_694, 2_103_941),
    ("p224", "microecc32"): (2_841, 85_773, 765_072),
    ("p256", "microecc32"): (3_171, 89_078, 949_951),
}


def measured(curve: str, target: str) -> tuple[int, int, int]:
    def cycles(routine: str | None = None) -> int:
        rom = api.build("microecc_baseline", target, curve=curve, level=1, routine=routine)
        assert rom.cycles
        return rom.cycles

    return round(cycles("shared_z_ladder") / int(curve[1:])), cycles("fermat_inverse"), cycles()


def main() -> None:
    head("", *(f"P-{curve[1:]}, {target[-2:]} bits" for curve, target in PUBLISHED))
    ours = [measured(*column) for column in PUBLISHED]
    for index, name in enumerate(("step", "inversion", "total")):
        pairs = [(a[index], b[index]) for a, b in zip(ours, PUBLISHED.values(), strict=True)]
        row(f"{name}, published", *(theirs for _, theirs in pairs))
        row(f"{name}, ours", *(f"{mine:,} ({mine / theirs:.3f})" for mine, theirs in pairs))
    print()
    suite = api.build("p256_suite", "microecc16")
    generic = api.build("hamburg_ladder", "microecc16", any_curve=True)
    point = suite.run({"k": 7}, entry="ecdsa_sign_point").outputs
    head("P-256, 16 bits", "cycles", "words")
    for name, cycles in suite.entries.items():
        if cycles:
            row(f"`{name}`", cycles, f"{suite.words} in all")
    for what, u1, u2 in (
        ("3^161 and 5^110", 3**161, 5**110),
        ("an addition for every bit", 2**256 // 3, 2**257 // 3),
    ):
        job = {"u1": u1, "u2": u2, "x": point["qx"], "y": point["qy"]}
        cycles = suite.run(job, entry="ecdsa_verify_point").cycles
        row(f"`ecdsa_verify_point`, {what}", cycles, f"{suite.words} in all")
    row("`hamburg_ladder --any-curve`", generic.cycles, generic.words)


if __name__ == "__main__":
    main()
