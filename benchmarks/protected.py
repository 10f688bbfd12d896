"""Prints the tables of docs/protected.md. They do not depend on the computer."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from random import Random
from statistics import mean

from ucurve import api
from ucurve.isa.microecc.instructions import Instruction, Opcode
from ucurve.simulator import core_for
from ucurve.simulator.fetching import Rom as Words
from ucurve.simulator.tracing import Event

KEYS = 20
BITS = {"p192": 192, "p256": 256, "b163": 162}  # the order of B-163 is just above 2^162

# Wei et al. Table I: products a bit, with S = 0.8 M, in GF(p) and in GF(2^m).
TABLE_I = {
    "double_add": (16.4, 18.5),
    "double_add_always": None,
    "montgomery_ladder": (24, 28),
    "naf": (13.87, 15.3),
    "protected_naf": (18.22, 22.22),
    "coz_protected_naf": (12.53, 20),
    "coz_protected_naf_regular": None,
}
# Table II: milliseconds for 192 and 256 bits in GF(p), and for 160 bits in GF(2^m).
TABLE_II = {
    "double_add": (1.02, 1.85, 0.28),
    "montgomery_ladder": (1.37, 2.40, 0.41),
    "naf": (0.91, 1.63, 0.24),
    "protected_naf": (1.10, 2.10, 0.31),
    "coz_protected_naf": (0.85, 1.50, 0.28),
}
CLOCK_KHZ = (303_560, 303_560, 418_410)

# Lucas and Tisserand: more code and more RAM, in %, for each of these programs.
VERIFIED = ("x25519_verified", "uniform_jacobian", "uniform_projective")
UNPROTECTED = {"verify": "never", "counter": "0", "random_z": "0"}
PROTECTIONS = {
    "counter=1": ("2.7 / 2.8", "2.5 / 2.6", "2.3 / 2.4"),
    "verify=steps": ("12.6 / 13.2", "2.9 / 2.6", "2.1 / 2.2"),
    "verify=steps d=4": None,
    "verify=random_steps": None,
    "verify=ends": ("10.6 / 11", "3.9 / 4", "2.1 / 2.2"),
    "verify=steps counter=1 policy=random_key": ("17.3 / 16.9", "5.6 / 5.8", "4.8 / 5"),
    "verify=steps counter=1 policy=recompute": None,
    "verify=steps counter=1 policy=erase": None,
    "verify=steps counter=1": None,
    "random_z=1": None,
    "blinding=32": None,
}


def row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def jobs(rom: api.Rom) -> list[dict[str, int]]:
    """The same keys for every program, and seeded values for the random inputs."""
    keys, others, ports = Random(1), Random(2), rom._image.entries[0].inputs
    return [
        {p.name: p.default or others.getrandbits(p.bits - (p.type == "field")) for p in ports}
        | {"k": keys.getrandbits(BITS.get(rom.curve or "", 256))}
        for _ in range(KEYS)
    ]


def cycles(rom: api.Rom) -> float:
    results = [rom.run(job) for job in jobs(rom)]
    assert {result.status for result in results} == {"ok"}
    return mean(result.cycles for result in results)


def slots(rom: api.Rom) -> int:
    """Those that an instruction names, constants included."""
    code = re.findall(r"^ +(?:I?ADD|I?SUB|MUL|CGT|CEQ|BIT) [^;\n]*", rom.assembly, re.M)
    return len(set(re.findall(r"\b[AB]\d+\b", " ".join(code))))


@cache
def built(name: str, curve: str) -> api.Rom:
    return api.build(name, "dualfield", curve=curve)


def events(rom: api.Rom) -> list[Event]:
    image, found = rom._image, list[Event]()
    for job in jobs(rom):
        core_for(image).run(image.entries[0], job, 10**7, found.append)
    return found


def products_a_bit(name: str, curve: str) -> str:
    """Those of the point formulas, as the simulator runs them."""
    rom, count = built(name, curve), Counter[bool]()
    words = Words[Instruction](rom._image)
    for address, often in Counter(event.address for event in events(rom)).items():
        word, origin = words.fetch(address), str(rom._image.origins[address])
        if word.opcode is Opcode.MUL and re.search("dual_field|regular", origin):
            count[word.slots[1] == word.slots[2]] += often
    products, squares = (count[is_square] / KEYS / BITS[curve] for is_square in (False, True))
    return f"{products:.2f}M + {squares:.2f}S = {products + 0.8 * squares:.2f}"


def recoding_share(curve: str) -> float:
    rom = built("coz_protected_naf", curve)
    recoding = {at for at, origin in rom._image.origins.items() if "naf_codes" in str(origin)}
    spent = sum(b.cycle - a.cycle for a, b in pairwise(events(rom)) if a.address in recoding)
    return spent / KEYS / cycles(rom)


def table_i() -> None:
    heading("Table I", "GF(p), published", "P-256", "GF(2^m), published", "B-163")
    for name, published in TABLE_I.items():
        prime, binary = map(str, published or ("", ""))
        row(f"`{name}`", prime, products_a_bit(name, "p256"), binary, products_a_bit(name, "b163"))


def table_ii() -> None:
    sizes = ("GF(p), 192 bits", "P-192", "GF(p), 256 bits", "P-256", "GF(2^m), 160 bits", "B-163")
    heading("Table II", *sizes)
    for name in TABLE_I:
        cells: list[str] = []
        for ms, clock, curve in zip(TABLE_II.get(name, (0, 0, 0)), CLOCK_KHZ, BITS, strict=True):
            rom = built(name, curve)
            cells.append(f"{ms:.2f} ms, {round(ms * clock, -3):,.0f}" if ms else "")
            cells.append(f"{cycles(rom):,.0f}, {rom.words} words")
        row(f"`{name}`", *cells)
    shares = (f"{recoding_share(curve):.1%} on {curve}" for curve in ("p256", "b163"))
    print("\n`coz_protected_naf` spends on recoding", " and ".join(shares))


def costs(name: str, settings: dict[str, str]) -> tuple[float, int, int]:
    rom = api.build(name, "dualfield", level=1, parameters=settings)
    return cycles(rom), rom.words, slots(rom)


def overhead(more: tuple[float, ...], plain: tuple[float, ...]) -> str:
    return " / ".join(f"{100 * (a / b - 1):.1f}" for a, b in zip(more, plain, strict=True))


def overheads() -> None:
    for number, name in enumerate(VERIFIED):
        off = UNPROTECTED | ({"guard": "0"} if number == 0 else {})
        guarded = {"guard=1": None} if number == 0 else {}
        plain = costs(name, off)
        heading(f"`{name}`", "cycles", "words", "slots", "more, in %", "published, in %")
        row("unprotected", f"{plain[0]:,.0f}", *map(str, plain[1:]), "", "")
        for text, published in (PROTECTIONS | guarded | {"": None}).items():
            settings = dict(setting.split("=") for setting in text.split())
            more = costs(name, off | settings if text else {})
            cells = f"{more[0]:,.0f}", *map(str, more[1:]), overhead(more, plain)
            row(f"`{text}`" if text else "the defaults", *cells, (published or [""] * 3)[number])
    always = overhead(costs("double_add_always", {}), costs("double_add", {}))
    print(f"\n`double_add_always` over `double_add`, in %: {always}; published, 0.4 / 0.4")


if __name__ == "__main__":
    table_i()
    table_ii()
    overheads()
