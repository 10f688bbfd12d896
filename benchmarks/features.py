"""The table of language features by target, found by building a small program for each cell."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ucurve import api

from .harness import exact, in_parallel, table

TARGETS = {
    "MicroECC": ("microecc16", "p256"),
    "`dualfield`": ("dualfield", "p256"),
    "`ecc256`": ("ecc256", "p256"),
    "Engine25519": ("engine25519", "curve25519"),
    "Kummer": ("kummer-a1-w34", "gaudry_schost"),
    "coprocessor": ("picoblaze-d82", "b163"),
}
HEAD = "program feature(secret k: scalar[8], i: scalar[8], x: field, y: field) -> (r: field)"


class Feature(NamedTuple):
    body: str
    curve: str | None = None
    """The curve to build for, in place of the target's usual one."""
    chooses_by_secret: bool = False


FEATURES = {
    "`cswap` by a secret": Feature(
        "for bit in k { cswap(bit, x, y); x = x * y }; r = x", chooses_by_secret=True
    ),
    "`if` on a secret": Feature("if k[0] { r = x * y } else { r = x + y }", chooses_by_secret=True),
    "a secret index": Feature("T = [x, y, x + y, x * y]; r = T[k[0..2]]", chooses_by_secret=True),
    "`/`": Feature("r = x / y"),
    "comparisons": Feature("r = select(x == y or k < i, x * y, y)"),
    "`while`": Feature("r = x; while i > 0 { r = r * y; i = i - 1 }"),
    "`reject`, `check`": Feature("reject if x == 0; r = x * y; check r != y"),
    "`sqrt`": Feature("r = sqrt(x)"),
    "residues": Feature("r = select(mod(k, 251) * mod(i, 251) == 1, x, y)"),
    "GF(2^163)": Feature("r = x * y", curve="b163"),
}


def support(case: tuple[Feature, str, str]) -> str:
    """A cell of the table: whether the feature builds, and if its addresses show the secret."""
    feature, target, usual_curve = case
    curve = feature.curve or usual_curve
    with TemporaryDirectory() as folder:
        source = Path(folder, "feature.uc")
        source.write_text(f"{HEAD} {{ {feature.body} }}", "utf-8")
        # A mistake in the source must stop the benchmark, and not read as "no".
        list(api.evaluate(source, dict.fromkeys("kixy", 1), curve=curve))
        try:
            rom = api.build(source, target, curve=curve, level=1)
        except api.UserError:
            return "no"
        if feature.chooses_by_secret and not rom.verify().constant_addresses:
            return "branches"
    return "yes"


@exact
def by_target() -> str:
    cases = [(feature, *machine) for feature in FEATURES.values() for machine in TARGETS.values()]
    cells = iter(in_parallel(support, cases))
    rows = [[name, *(next(cells) for _ in TARGETS)] for name in FEATURES]
    return table(["", *TARGETS], rows)
