"""Cycles on the Kummer machines, beside those of Gallin, Celik and Tisserand."""

from ucurve import api
from ucurve.sweeps.published import published

from .harness import Build, exact, roms, table

KEY_BITS = 256
PAPER = {
    target: machine.cycles["gaudry_schost"]
    for target, machine in published().machines.items()
    if target.startswith("kummer")
}


def ladder(target: str, renes: bool = False, level: str = "2") -> Build:
    """The library's ladder for a target, or with `renes` the paper's formula as it is written."""
    more = {"locked": level == "2", "keep_formulas": renes}
    if target.startswith("kummer-a4"):
        parameters = {"parameters": {"renes": int(renes)}}
        return Build("kummer_ladder_clustered", target, None, level, more | parameters)
    return Build("kummer_ladder_renes" if renes else "kummer_ladder", target, None, level, more)


def ladders(renes: bool, level: str = "2") -> list[api.Rom]:
    return roms(ladder(target, renes, level) for target in PAPER)


def machine(rom: api.Rom) -> str:
    """The paper's name for a target: `A1, w34` for `kummer-a1-w34`."""
    _, architecture, width = rom.target.split("-")
    return f"{architecture.upper()}, {width}"


def papers_iteration(rom: api.Rom) -> int:
    return PAPER[rom.target] // KEY_BITS


def iteration(rom: api.Rom) -> int:
    assert rom.cycles_per_iteration
    return rom.cycles_per_iteration


@exact
def fastest() -> str:
    def row(quick: api.Rom, best: api.Rom) -> list[object]:
        result, papers = best.run({"k": 3**150}), PAPER[best.target]
        assert (result.status, result.cycles) == ("ok", best.cycles)
        paces = papers_iteration(best), iteration(quick), f"**{iteration(best)}**", best.lower_bound
        whole = result.cycles, papers, f"{result.cycles / papers:.3f}"
        return [machine(best), *paces, *whole, best.words]

    head = "machine", "paper", "`-O 1`", "`-O 2`", "bound", "whole run", "paper's", "share", "words"
    return table(head, map(row, ladders(renes=False, level="1"), ladders(renes=False)))


@exact
def machines_beaten() -> str:
    count = sum(bool(rom.cycles and rom.cycles < PAPER[rom.target]) for rom in ladders(renes=False))
    return f"all {count}" if count == len(PAPER) else str(count)


@exact
def standing() -> str:
    gaps = [iteration(rom) - papers_iteration(rom) for rom in ladders(renes=True)]
    faster, slower = sum(gap < 0 for gap in gaps), sum(gap > 0 for gap in gaps)
    return f"faster on {faster} machines, level on {gaps.count(0)}, and slower on {slower}"


@exact
def out_of_reach() -> str:
    return str(sum((rom.lower_bound or 0) > papers_iteration(rom) for rom in ladders(renes=True)))
