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

from .harness import Build, exact, folders, in_parallel, table
from .harness.papers import PAPERS, FieldKind, Protection

KEYS = 20
SQUARE = 0.8
"""The cost of a square in products, as Wei et al. count it."""
WEI, LUCAS = PAPERS.dual_field, PAPERS.overheads
TEXTBOOK = ("double_add", "double_add_always", "montgomery_ladder", "naf")
WEIS = ("protected_naf", "coz_protected_naf", "coz_protected_naf_regular")
UNPROTECTED = {"bare": "1", "verify": "never", "counter": "0", "random_z": "0"}
VERIFIED = ("x25519_verified", "uniform_jacobian", "uniform_projective")
PROTECTIONS: dict[str, Protection | None] = {
    "counter=1": "counter",
    "verify=steps": "steps",
    "verify=steps d=4": None,
    "verify=random_steps": None,
    "verify=ends": "ends",
    "verify=steps counter=1 policy=random_key": "all",
    "random_z=1": None,
    "blinding=32": None,
}
"""The settings that are measured, each with its name among the published figures."""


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
    """The slots that an instruction names, constants included."""

    def over(self, plain: "Costs") -> str:
        """The growth of each cost, in percent."""
        return "/".join(str(round(100 * (a / b - 1))) for a, b in zip(self, plain, strict=True))


def jobs(rom: api.Rom) -> list[dict[str, int]]:
    """The same keys for every program, and seeded values for the random inputs."""
    keys, others, ports = Random(1), Random(2), contents_of(rom).image.entries[0].inputs
    bits = CURVES[rom.curve].key_bits if rom.curve in CURVES else 256
    found: list[dict[str, int]] = []
    for _ in range(KEYS):
        job: dict[str, int] = {}
        for port in ports:
            below_p = port.bits - 1 if port.type == "field" else port.bits
            job[port.name] = port.default or others.getrandbits(below_p)
        found.append(job | {"k": keys.getrandbits(bits)})
    return found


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
    """The products and squares that the point formulas run for each bit of the scalar."""
    rom, products, squares = api.load(folder), 0, 0
    words = Fetcher[Instruction](contents_of(rom).image)
    for address, frequency in Counter(event.address for event in events(rom)).items():
        word, origin = words.fetch(address), str(contents_of(rom).image.origins[address])
        if word.opcode.name == "MUL" and re.search("dual_field|regular", origin):
            if word.slots[1] == word.slots[2]:
                squares += frequency
            else:
                products += frequency
    bits = KEYS * CURVES[str(rom.curve)].key_bits
    return products / bits, squares / bits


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


@exact
def times() -> str:
    def theirs(name: str, curve: Curve) -> str:
        if name not in WEI.methods:
            return ""
        time = WEI.methods[name].milliseconds[curve.field][curve.papers_bits]
        return f"{round(time * WEI.mhz[curve.field]) * 1000:,}"

    rows = {name: [f"`{name}`"] for name in (*TEXTBOOK, *WEIS)}
    head = ["Table II"]
    for key, curve in CURVES.items():
        head += [f"{FIELDS[curve.field]}, {curve.papers_bits} bits", curve.title]
        for name, ours in zip(rows, costs([Build(n, "dualfield", key) for n in rows]), strict=True):
            rows[name] += [theirs(name, curve), f"{ours.cycles:,.0f}"]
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


def unprotected(name: str) -> dict[str, str]:
    return UNPROTECTED | {"guard": "0"} if name == "x25519_verified" else UNPROTECTED


def overhead_column(name: str) -> list[str]:
    """A program's costs unprotected, and their growth by each protection and by the defaults."""
    changes = [dict(each.split("=") for each in text.split()) for text in PROTECTIONS]
    settings = [unprotected(name), *(unprotected(name) | change for change in changes), {}]
    plain, *protected, default = costs([with_parameters(name, each) for each in settings])
    cells = [f"{plain.cycles:,.0f}/{plain.words}/{plain.slots}"]
    for ours, protection in zip(protected, PROTECTIONS.values(), strict=True):
        cell = ours.over(plain)
        if protection:
            theirs = LUCAS[name][protection]
            cell += f" ({theirs.code:g}/{theirs.ram:g})"
        cells.append(cell)
    return [*cells, default.over(plain)]


@exact
def overheads() -> str:
    titles = ["unprotected", *(f"`{text}`" for text in PROTECTIONS), "the defaults"]
    rows = zip(titles, *map(overhead_column, VERIFIED), strict=True)
    return table(["", *(f"`{name}`" for name in VERIFIED)], rows)


@exact
def papers_ladder_cycles() -> str:
    ladder = LUCAS["x25519_verified"]
    return f"{ladder['steps'].cycles:g}% and {ladder['ends'].cycles:g}%"


@exact
def against_add_always() -> str:
    verifying = with_parameters("uniform_jacobian", UNPROTECTED | {"verify": "steps"})
    uniform, always = costs([verifying, with_parameters("double_add_always", {})])
    return f"{uniform.cycles:,.0f} cycles against {always.cycles:,.0f}"
