"""What `ucurve verify` says of the library."""

from collections import defaultdict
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
ANSWERS = {False: "`NO`", None: "`undecided`"}


def exceptions(folder: Path) -> str:
    """The checks whose answer is not `yes`, as a cell of the table."""
    verification = api.load(folder).verify()
    parts: list[str] = []
    for answer, word in ANSWERS.items():
        checks = [check for check in CHECKS if getattr(verification, check) is answer]
        if checks:
            parts.append(f"{word}: {', '.join(checks).replace('constant_', '')}")
    return "; ".join(parts) or "none"


@exact
def library() -> str:
    """One row for each target and set of answers."""
    programs: dict[tuple[str, str], list[str]] = defaultdict(list)
    for build, found in zip(BUILDS, in_parallel(exceptions, folders(BUILDS)), strict=True):
        programs[build.target, found].append(f"`{build.source}`")
    rows = [(target, ", ".join(names), found) for (target, found), names in programs.items()]
    return table(["target", "programs", "answers other than `yes`"], sorted(rows))
