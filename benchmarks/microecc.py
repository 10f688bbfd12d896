"""Cycles and words on MicroECC and `dualfield`, beside Table I of the MicroECC paper."""

from ucurve.sweeps.published import published

from .harness import Build, exact, folders, roms, table
from .harness.papers import PAPERS

PAPER = published().machines
COLUMNS = [(target, curve) for target in ("microecc16", "microecc32") for curve in ("p224", "p256")]
HEADINGS = [f"P-{curve[1:]}, {target[-2:]} bits" for target, curve in COLUMNS]
HEADLINE = PAPER["microecc16"].cycles["p256"]
OTHERS = [
    *((name, "microecc16", "p256") for name in ("coz_ladder", "signed_window")),
    *((name, "dualfield", "p256") for name in ("hamburg_ladder", "coz_ladder", "signed_window")),
    ("x25519", "dualfield", "curve25519"),
]


def simulated(build: Build) -> int:
    rom = build.rom()
    result = rom.run({"k": 3**100})
    assert (result.status, result.cycles) == ("ok", rom.cycles)
    return result.cycles


def headline_cycles(level: str) -> int:
    return simulated(Build("hamburg_ladder", "microecc16", "p256", level))


def beside(ours: int, papers: int) -> str:
    return f"{ours:,} ({ours / papers:.3f})"


@exact
def ladder() -> str:
    builds = {o: [Build("hamburg_ladder", *column, o) for column in COLUMNS] for o in "012s"}
    folders(build for row in builds.values() for build in row)

    def ours(build: Build) -> str:
        papers = PAPER[build.target].cycles[str(build.curve)]
        return f"{beside(simulated(build), papers)}, {build.rom().words} words"

    theirs = [
        f"{PAPER[target].cycles[curve]:,}, under {PAPERS.microecc[target].words_below} words"
        for target, curve in COLUMNS
    ]
    rows = ([f"`-O {level}`", *map(ours, row)] for level, row in builds.items())
    return table(["`hamburg_ladder`", *HEADINGS], [["published", *theirs], *rows])


@exact
def share() -> str:
    return f"{headline_cycles('2') / HEADLINE:.3f}"


@exact
def formulas_share() -> str:
    return f"{(HEADLINE - headline_cycles('0')) / (HEADLINE - headline_cycles('2')):.0%}"


@exact
def others() -> str:
    builds = {each: [Build(*each, level) for level in "02s"] for each in OTHERS}
    folders(build for row in builds.values() for build in row)
    rows = (
        [f"`{name}`", curve, target, *(f"{simulated(b):,}, {b.rom().words} words" for b in row)]
        for (name, target, curve), row in builds.items()
    )
    return table(["program", "curve", "target", "`-O 0`", "`-O 2`", "`-O s`"], rows)


@exact
def baseline() -> str:
    routines = {"step": "shared_z_ladder", "inversion": "fermat_inverse", "total": None}
    rows: list[list[object]] = []
    for part, routine in routines.items():
        more = {"routine": routine, "wipe": False}  # as the paper's program
        built = roms(Build("microecc_baseline", *column, "1", more) for column in COLUMNS)
        theirs, ours = list[int](), list[int]()
        for (target, curve), rom in zip(COLUMNS, built, strict=True):
            published_cycles = {
                "step": PAPERS.microecc[target].step_cycles,
                "inversion": PAPERS.microecc[target].inversion_cycles,
                "total": PAPER[target].cycles,
            }
            theirs.append(published_cycles[part][curve])
            assert rom.cycles
            ours.append(round(rom.cycles / int(curve[1:])) if part == "step" else rom.cycles)
        rows += [[f"{part}, published", *theirs], [f"{part}, ours", *map(beside, ours, theirs)]]
    return table(["", *HEADINGS], rows)


@exact
def protocols() -> str:
    any_curve = Build("hamburg_ladder", "microecc16", more={"any_curve": True})
    suite, generic = roms([Build("p256_suite", "microecc16"), any_curve])
    point = suite.run({"k": 7}, entry="ecdsa_sign_point").outputs
    job = {"u1": 3**161, "u2": 5**110, "x": point["qx"], "y": point["qy"]}
    verification = suite.run(job, entry="ecdsa_verify_point")
    assert verification.status == "ok"
    rows = [
        ("`p256_suite`: `ecdh`", suite.entries["ecdh"], suite.words),
        ("`p256_suite`: `ecdsa_verify_point`", verification.cycles, suite.words),
        ("`hamburg_ladder --any-curve`", generic.cycles, generic.words),
    ]
    return table(["P-256 on `microecc16`", "cycles", "words"], rows)
