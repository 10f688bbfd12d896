"""What `ucurve verify` says of the library."""

from pathlib import Path

from ucurve import api

from .harness import Build, exact, folders, in_parallel, table
from .kummer import ladder
from .protected import TEXTBOOK, WEIS
from .protocols import OTHERS

BUILDS = [
    *(Build("ecdsa", target, curve) for curve, target in (("p256", "ecc256"), ("p521", "ecc576"))),
    *OTHERS,
    Build("caliptra_p384", "caliptra"),
    *(Build(n, "microecc16", "p256") for n in ("hamburg_ladder", "coz_ladder", "signed_window")),
    *(Build(name, "microecc16") for name in ("microecc_baseline", "p256_suite")),
    *(Build("ld_ladder", target, "b163") for target in ("picoblaze-d82", "picoblaze-d1")),
    ladder("kummer-a1-w34"),
    ladder("kummer-a3-w136", renes=True),
    ladder("kummer-a4-w68"),
    *(Build("x25519", target, "curve25519") for target in ("dualfield", "engine25519")),
    *(Build(name, "dualfield", "p256") for name in (*TEXTBOOK, *WEIS)),
    *(Build(n, "dualfield") for n in ("uniform_jacobian", "uniform_projective", "x25519_verified")),
]
CHECKS = (
    "equivalent",
    "wiped",
    "manifest",
    "constant_cycles",
    "constant_rejection",
    "constant_opcodes",
    "constant_addresses",
)
ANSWERS = {True: "yes", False: "no", None: "undecided"}


def answers(folder: Path) -> list[str]:
    verification = api.load(folder).verify()
    return [ANSWERS[getattr(verification, check)] for check in CHECKS]


@exact
def library() -> str:
    found = zip(BUILDS, in_parallel(answers, folders(BUILDS)), strict=True)
    rows = ([f"`{build.source}`", build.target, *cells] for build, cells in found)
    return table(
        ["program", "target", *(check.removeprefix("constant_") for check in CHECKS)], rows
    )
