"""Cycles on the Kummer machines, beside those of Gallin, Celik and Tisserand."""

from collections import Counter

from ucurve import api
from ucurve.sweeps.published import published

from .harness import ROOT, Build, exact, roms, table

KEY_BITS = 256
PAPER = {
    target: machine.cycles["gaudry_schost"]
    for target, machine in published().machines.items()
    if target.startswith("kummer")
}
OWN_FORMULA = str(ROOT / "examples" / "kummer_f25.uc")


def ladder(target: str, renes: bool = False, level: str = "2") -> Build:
    """At -O 2, with the library's schedule. The paper's formula stays as it is written."""
    more = {"locked": level == "2", "keep_formulas": renes}
    if target.startswith("kummer-a4"):
        parameters = {"parameters": {"renes": int(renes)}}
        return Build("kummer_ladder_clustered", target, None, level, more | parameters)
    return Build("kummer_ladder_renes" if renes else "kummer_ladder", target, None, level, more)


def ladders(renes: bool, level: str = "2") -> list[api.Rom]:
    return roms(ladder(target, renes, level) for target in PAPER)


def machine(rom: api.Rom) -> str:
    return published().machines[rom.target].design.removeprefix("Kummer ")


def papers_iteration(rom: api.Rom) -> int:
    return PAPER[rom.target] // KEY_BITS


def iteration(rom: api.Rom) -> int:
    assert rom.cycles_per_iteration
    return rom.cycles_per_iteration


def comparison(renes: bool) -> str:
    def row(quick: api.Rom, best: api.Rom) -> list[object]:
        result, papers = best.run({"k": 3**150}), PAPER[best.target]
        assert (result.status, result.cycles) == ("ok", best.cycles)
        paces = papers_iteration(best), iteration(quick), f"**{iteration(best)}**", best.lower_bound
        whole = result.cycles, papers, f"{result.cycles / papers:.3f}"
        return [machine(best), *paces, *whole, best.words]

    head = "machine", "paper", "`-O 1`", "`-O 2`", "bound", "whole run", "paper's", "share", "words"
    return table(head, map(row, ladders(renes, "1"), ladders(renes)))


@exact
def fastest() -> str:
    return comparison(renes=False)


@exact
def papers_formula() -> str:
    return comparison(renes=True)


@exact
def machines_beaten() -> str:
    count = sum(bool(rom.cycles and rom.cycles < PAPER[rom.target]) for rom in ladders(renes=False))
    return f"all {count}" if count == len(PAPER) else str(count)


@exact
def standing() -> str:
    gaps = [iteration(rom) - papers_iteration(rom) for rom in ladders(renes=True)]
    signs = Counter((gap > 0) - (gap < 0) for gap in gaps)
    return f"faster on {signs[-1]} machines, level on {signs[0]}, and slower on {signs[1]}"


@exact
def out_of_reach() -> str:
    return str(sum((rom.lower_bound or 0) > papers_iteration(rom) for rom in ladders(renes=True)))


@exact
def worth_of_the_search() -> str:
    pairs = (
        pair
        for renes in (False, True)
        for pair in zip(ladders(renes), ladders(renes, "1"), strict=True)
    )
    return f"{max(1 - iteration(best) / iteration(quick) for best, quick in pairs):.0%}"


@exact
def own_formula() -> str:
    built = roms(Build(OWN_FORMULA, target) for target in PAPER if "a4" not in target)
    cells = [f"{iteration(rom)} (bound {rom.lower_bound})" for rom in built]
    rows = ([f"A{n + 1}", *cells[3 * n : 3 * n + 3]] for n in range(3))
    return table(["cycles per iteration", "w34", "w68", "w136"], rows)
