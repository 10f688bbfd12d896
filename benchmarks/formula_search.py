"""What the formula search gains: on ten printed formulas, on the database, and on the papers'."""

import os
import re
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

from ucurve import api

from . import coprocessor, engine25519, kummer, microecc
from .harness import (
    ROOT,
    Build,
    Optimisation,
    Unavailable,
    exact,
    in_parallel,
    optimised,
    roms,
    table,
)

PRINTED = sorted((ROOT / "benchmarks" / "formulas").glob("*.uc"))
DATABASE = [
    ("g1p", "p256", "microecc16"),
    ("g12o", "b163", "picoblaze-d82"),
    ("g12o", "b163", "dualfield"),
]
KUMMER_EFFORT = 0.25


@exact
def printed() -> str:
    results = optimised(Optimisation(str(file), "microecc16") for file in PRINTED)
    built = roms(Build(str(file), "microecc16", more={"routine": file.stem}) for file in PRINTED)
    rows: list[list[object]] = []
    for result, rom in zip(results, built, strict=True):
        ((name, written, _, found),) = result.gains
        rows.append([f"`{name}`", written.cycles, rom.cycles, found.cycles])
    sums = [sum(int(str(row[column])) for row in rows) for column in (1, 2, 3)]
    return table(["formula", "as printed", "`-O 2`", "`optimise`"], [*rows, ["sum", *sums]])


def share_of_cycles(order: tuple[Path, str, str]) -> float | None:
    """A formula's cycles with the search over those without; None if it does not suit the curve."""
    file, curve, target = order
    with TemporaryDirectory() as folder:
        (source := Path(folder, "f.uc")).write_text(text := api.import_formula(file), "utf-8")
        (routine,) = re.findall(r"--routine (\w+)", text)
        try:
            written = api.build(source, target, curve=curve, routine=routine, keep_formulas=True)
        except api.UserError:
            return None
        found = api.build(source, target, curve=curve, routine=routine)
    assert found.cycles and written.cycles
    return found.cycles / written.cycles


@exact
def database() -> str:
    if not os.path.isdir(folder := os.environ.get("UCURVE_EFD", "")):
        raise Unavailable("UCURVE_EFD does not name a copy of the Explicit-Formulas Database")
    rows: list[list[object]] = []
    for kind, curve, target in DATABASE:
        files = sorted(Path(folder, kind, "data", "shortw").glob("*/*/*"))
        results = in_parallel(share_of_cycles, [(file, curve, target) for file in files])
        shares = [share for share in results if share is not None]
        cheaper, dearer = sum(each < 1 for each in shares), sum(each > 1 for each in shares)
        rows.append([curve, target, len(shares), cheaper, dearer, f"{geometric_mean(shares):.3f}"])
    return table(["curve", "target", "formulas", "cheaper", "dearer", "geometric mean"], rows)


def from_the_papers_kummer_step() -> list[api.Optimised]:
    builds = [kummer.ladder(target, renes=True) for target in kummer.PAPER]
    return optimised(
        Optimisation(
            build.source,
            build.target,
            {"effort": KUMMER_EFFORT, "parameters": build.more.get("parameters")},
        )
        for build in builds
    )


@exact
def kummer_machines() -> str:
    rows: list[list[object]] = []
    for rom, result in zip(kummer.ladders(renes=True), from_the_papers_kummer_step(), strict=True):
        ((_, written, built, found),) = result.gains
        paces = written.cycles_per_iteration, rom.lower_bound, built.cycles_per_iteration
        best = f"**{found.cycles_per_iteration}**"
        share = f"{found.cycles / kummer.PAPER[rom.target]:.3f}"
        rows.append([kummer.machine(rom), kummer.papers_iteration(rom), *paces, best, share])
    head = "machine", "paper", "as written", "bound", "`-O 2`", "`optimise`", "share"
    return table(head, rows)


@exact
def kummer_machines_beaten() -> str:
    pairs = zip(kummer.PAPER.values(), from_the_papers_kummer_step(), strict=True)
    count = sum(result.gains[0].found.cycles < papers for papers, result in pairs)
    return f"all {count}" if count == len(kummer.PAPER) else str(count)


@exact
def headlines() -> str:
    cases = [
        ("MicroECC, P-256", microecc.HEADLINE, "microecc_baseline", "microecc16", "hamburg_ladder"),
        (
            "Kummer A3, w136",
            kummer.PAPER["kummer-a3-w136"],
            "kummer_ladder_renes",
            "kummer-a3-w136",
            "kummer_ladder",
        ),
        ("Engine25519", engine25519.MAKERS_CYCLES, "x25519", "engine25519", "x25519"),
        (
            "PicoBlaze coprocessor",
            coprocessor.PAPERS_CYCLES,
            "ld_ladder",
            "picoblaze-d82",
            "ld_ladder",
        ),
    ]
    results = optimised(
        Optimisation(name, target, {"program": name}) for _, _, name, target, _ in cases
    )
    best = roms(Build(name, target) for *_, target, name in cases)
    rows: list[list[object]] = []
    for (machine, papers, name, *_), result, rom in zip(cases, results, best, strict=True):
        ((_, *measures),) = result.gains
        rows.append([machine, papers, f"`{name}`", *(each.cycles for each in measures), rom.cycles])
    head = "machine", "published", "their formula", "as written", "`-O 2`", "`optimise`", "headline"
    return table(head, rows)
