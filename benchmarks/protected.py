"""The protected programs, beside the figures of Wei et al. and of Lucas and Tisserand."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import mean
from typing import NamedTuple

from ucurve import api
from ucurve.api.rom import contents_of
from ucurve.isa.sequential.instructions import Instruction
from ucurve.simulator import core_for
from ucurve.simulator.fetching import Fetcher
from ucurve.simulator.tracing import Executed
from ucurve.sweeps.published import FieldKind, Overhead, published

from .harness import Build, exact, folders, in_parallel, table

KEYS = 20
SQUARE = 0.8
"""In products, as Wei et al. count it."""
WEI, LUCAS = published().dual_field, published().protections.overheads
TEXTBOOK = ("double_add", "double_add_always", "montgomery_ladder", "naf")
WEIS = ("protected_naf", "coz_protected_naf", "coz_protected_naf_regular")
UNPROTECTED = {"bare": "1", "verify": "never", "counter": "0", "random_z": "0"}
PROTECTIONS = {
    "counter=1": "counter",
    "verify=steps": "steps",
    "verify=steps d=4": None,
    "verify=random_steps": None,
    "verify=ends": "ends",
    "verify=steps counter=1 policy=random_key": "all",
    "verify=steps counter=1 policy=recompute": None,
    "verify=steps counter=1": None,
    "verify=steps counter=1 bare=0": None,
    "random_z=1": None,
    "blinding=32": None,
}
"""Each with its name in the table of published figures."""


class Curve(NamedTuple):
    title: str
    key_bits: int
    field: FieldKind
    papers_bits: int


CURVES = {
    "p192": Curve("P-192", 192, "prime", 192),
    "p256": Curve("P-256", 256, "prime", 256),
    "b163": Curve("B-163", 162, "binary", 160),  # its order is just above 2^162
}
FIELDS = {"prime": "GF(p)", "binary": "GF(2^m)"}
COUNTED = ("p256", "b163")


class Costs(NamedTuple):
    cycles: float
    words: int
    slots: int
    """Those that an instruction names, constants included."""

    def over(self, plain: "Costs") -> str:
        return " / ".join(f"{100 * (a / b - 1):.1f}" for a, b in zip(self, plain, strict=True))


def jobs(rom: api.Rom) -> list[dict[str, int]]:
    """The same keys for every program, and seeded values for the random inputs."""
    keys, others, ports = Random(1), Random(2), contents_of(rom).image.entries[0].inputs
    bits = CURVES[rom.curve].key_bits if rom.curve in CURVES else 256
    return [
        {p.name: p.default or others.getrandbits(p.bits - (p.type == "field")) for p in ports}
        | {"k": keys.getrandbits(bits)}
        for _ in range(KEYS)
    ]


def costs_of(folder: Path) -> Costs:
    rom, assembly = api.load(folder), (folder / "program.asm").read_text("utf-8")
    results = [rom.run(job) for job in jobs(rom)]
    assert {result.status for result in results} == {"ok"}
    code = re.findall(r"^ +(?:I?ADD|I?SUB|MUL|CGT|CEQ|BIT) [^;\n]*", assembly, re.M)
    slots = set(re.findall(r"\b[AB]\d+\b", " ".join(code)))
    return Costs(mean(result.cycles for result in results), rom.words, len(slots))


def costs(builds: Sequence[Build]) -> list[Costs]:
    return in_parallel(costs_of, folders(builds))


def events(rom: api.Rom) -> list[Executed]:
    image, found = contents_of(rom).image, list[Executed]()
    core = core_for(image)
    for job in jobs(rom):
        core.run(image.entries[0], job, 10**7, found.append)
    return found


def products_and_squares(folder: Path) -> tuple[float, float]:
    """For each bit: those of the point formulas, as the simulator runs them."""
    rom, count = api.load(folder), Counter[bool]()
    words = Fetcher[Instruction](contents_of(rom).image)
    for address, often in Counter(event.address for event in events(rom)).items():
        word, origin = words.fetch(address), str(contents_of(rom).image.origins[address])
        if word.opcode.name == "MUL" and re.search("dual_field|regular", origin):
            count[word.slots[1] == word.slots[2]] += often
    bits = KEYS * CURVES[str(rom.curve)].key_bits
    return count[False] / bits, count[True] / bits


@cache
def counts() -> dict[tuple[str, str], tuple[float, float]]:
    cases = [(name, curve) for name in (*TEXTBOOK, *WEIS) for curve in COUNTED]
    built = folders(Build(name, "dualfield", curve) for name, curve in cases)
    return dict(zip(cases, in_parallel(products_and_squares, built), strict=True))


@exact
def products() -> str:
    def cells(name: str, curve: str) -> tuple[str, str]:
        paper, (m, s) = WEI.methods.get(name), counts()[name, curve]
        theirs = f"{paper.products_a_bit[CURVES[curve].field]:g}" if paper else ""
        return theirs, f"{m:.2f}M + {s:.2f}S = {m + SQUARE * s:.2f}"

    rows = ([f"`{n}`", *cells(n, "p256"), *cells(n, "b163")] for n in (*TEXTBOOK, *WEIS))
    return table(["Table I", "GF(p), published", "P-256", "GF(2^m), published", "B-163"], rows)


def range_of_products(names: Sequence[str]) -> str:
    totals = [sum(counts()[name, curve]) for name in names for curve in COUNTED]
    return f"{min(totals):.0f} to {max(totals):.0f}"


@exact
def textbook_products() -> str:
    return range_of_products(TEXTBOOK)


@exact
def weis_products() -> str:
    return range_of_products(WEIS)


@exact
def times() -> str:
    def theirs(name: str, curve: Curve) -> str:
        if name not in WEI.methods:
            return ""
        time = WEI.methods[name].milliseconds[curve.field][curve.papers_bits]
        return f"{time:.2f} ms, {round(time * WEI.mhz[curve.field]) * 1000:,}"

    rows = {name: [f"`{name}`"] for name in (*TEXTBOOK, *WEIS)}
    head = ["Table II"]
    for key, curve in CURVES.items():
        head += [f"{FIELDS[curve.field]}, {curve.papers_bits} bits", curve.title]
        for name, ours in zip(rows, costs([Build(n, "dualfield", key) for n in rows]), strict=True):
            rows[name] += [theirs(name, curve), f"{ours.cycles:,.0f}, {ours.words} words"]
    return table(head, rows.values())


@exact
def papers_clocks() -> str:
    return " and ".join(map(str, WEI.mhz.values()))


@exact
def papers_recoding() -> str:
    return " to ".join(f"{share}%" for share in WEI.recoding_percent)


@exact
def recoding() -> str:
    def share(curve: str) -> float:
        build = Build("coz_protected_naf", "dualfield", curve)
        rom = build.rom()
        inside = {
            at
            for at, origin in contents_of(rom).image.origins.items()
            if "naf_codes" in str(origin)
        }
        spent = sum(b.cycle - a.cycle for a, b in pairwise(events(rom)) if a.address in inside)
        return spent / KEYS / costs_of(build.folder()).cycles

    return " and ".join(f"{share(curve):.1%} for {CURVES[curve].title}" for curve in COUNTED)


def with_parameters(name: str, parameters: Mapping[str, str]) -> Build:
    return Build(name, "dualfield", None, "1", {"parameters": parameters})


def code_and_ram(overhead: Overhead | None) -> str:
    return f"{overhead.code:g} / {overhead.ram:g}" if overhead else ""


def overheads(name: str, *switches: str) -> str:
    """`switches` are the protections that only this program has."""
    off = UNPROTECTED | dict.fromkeys(switches, "0")
    texts = [*PROTECTIONS, *(f"{switch}=1" for switch in switches)]
    settings = [off | dict(each.split("=") for each in text.split()) for text in texts]
    plain, *protected = costs([with_parameters(name, each) for each in (off, *settings, {})])
    rows = [["unprotected", round(plain.cycles), plain.words, plain.slots, "", ""]]
    for text, ours in zip([*texts, ""], protected, strict=True):
        theirs = code_and_ram(LUCAS[name].get(PROTECTIONS.get(text)))
        title = f"`{text}`" if text else "the defaults"
        rows.append([title, round(ours.cycles), ours.words, ours.slots, ours.over(plain), theirs])
    return table([f"`{name}`", "cycles", "words", "slots", "more, in %", "published, in %"], rows)


@exact
def x25519_verified() -> str:
    return overheads("x25519_verified", "guard")


@exact
def uniform_jacobian() -> str:
    return overheads("uniform_jacobian")


@exact
def uniform_projective() -> str:
    return overheads("uniform_projective")


@exact
def other_overheads() -> str:
    always, plain = costs([with_parameters(n, {}) for n in ("double_add_always", "double_add")])
    ladder, theirs = LUCAS["x25519_verified"], code_and_ram(LUCAS["uniform_jacobian"]["add_always"])
    return (
        f"`double_add_always` over `double_add`, in %: {always.over(plain)}; published, {theirs}."
        f"\n\nThe paper's cycles are {ladder['steps'].cycles:g}% more for ML_V in every step, "
        f"and {ladder['ends'].cycles:g}% more at the ends."
    )
