"""Which features of the language compile for which target, found by building a program for each."""

from pathlib import Path
from tempfile import TemporaryDirectory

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
FEATURES = {
    "`for`, `cswap`": "for bit in k { cswap(bit, x, y); x = x * y }; r = x",
    "a secret `if`": "if k[0] { r = x * y } else { r = x + y }",
    "a secret index": "T = [x, y, x + y, x * y]; r = T[k[0..2]]",
    "`/`": "r = x / y",
    "`==` on elements": "r = select(x == y, x * y, y)",
    "`<` on scalars": "r = select(k < i, x, y)",
    "`while`": "r = x; while i > 0 { r = r * y; i = i - 1 }",
    "`reject`, `check`": "reject if x == 0; r = x * y; check r != y",
    "`sqrt`": "r = sqrt(x)",
    "residues": "r = select(mod(k, 251) * mod(i, 251) == 1, x, y)",
}


def compiles(order: tuple[str, str, str]) -> str:
    body, target, curve = order
    with TemporaryDirectory() as folder:
        source = Path(folder, "feature.uc")
        source.write_text(f"{HEAD} {{ {body} }}", "utf-8")
        api.evaluate(source, dict.fromkeys("kixy", 1), curve=curve)  # a typo must not read as "no"
        try:
            api.build(source, target, curve=curve, level=1)
        except api.UserError:
            return "no"
    return "yes"


@exact
def by_target() -> str:
    orders = [(body, *machine) for body in FEATURES.values() for machine in TARGETS.values()]
    answers = iter(in_parallel(compiles, orders))
    rows = [[feature, *(next(answers) for _ in TARGETS)] for feature in FEATURES]
    return table(["", *TARGETS], rows)
