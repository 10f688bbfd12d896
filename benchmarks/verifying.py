"""How long `ucurve verify` takes on the library, start-up included. Arguments choose programs."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from ucurve import api

ON_DUALFIELD = (
    *("x25519", "double_add", "double_add_always", "montgomery_ladder", "naf", "protected_naf"),
    *("coz_protected_naf", "coz_protected_naf_regular", "uniform_jacobian", "uniform_projective"),
    "x25519_verified",
)
ON_MICROECC = ("hamburg_ladder", "coz_ladder", "signed_window", "microecc_baseline", "p256_suite")
BUILDS = [
    *((name, "microecc16") for name in ON_MICROECC),
    *((name, "dualfield") for name in ON_DUALFIELD),
    ("ld_ladder", "picoblaze-d82"),
    ("ld_ladder", "picoblaze-d1"),
    ("kummer_ladder", "kummer-a1-w34"),
    ("kummer_ladder_renes", "kummer-a3-w136"),
    ("kummer_ladder_clustered", "kummer-a4-w68"),
]
KEYS = ("equivalent", "constant_cycles", "constant_opcodes", "constant_addresses")
ANSWERS = {True: "yes", False: "no", None: "undecided"}


def row(program: str, target: str, folder: Path) -> str:
    api.build(program, target).save(folder)
    command = [sys.executable, "-m", "ucurve.cli", "verify", str(folder), "--json"]
    start = perf_counter()
    record = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    answers = " | ".join(ANSWERS[record[key]] for key in KEYS)
    return f"| `{program}` | {target} | {answers} | {perf_counter() - start:.1f} |"


if __name__ == "__main__":
    print("| program | target | equivalent | cycles | opcodes | addresses | seconds |")
    print("|---" * 7 + "|")
    for program, target in BUILDS:
        if program in (sys.argv[1:] or [program]):
            with TemporaryDirectory() as folder:
                print(row(program, target, Path(folder)), flush=True)
