"""What `ucurve prove` says of the Explicit-Formulas Database, which UCURVE_EFD must name."""

import os
from collections import Counter
from pathlib import Path

from ucurve import api

from .harness import Unavailable, exact, options, table

VERDICTS = ("proved", "refuted", "unknown", "unreadable")
TIMEOUT = 600
"""The seconds for each formula: so many that no verdict depends on the computer."""


@exact
def database() -> str:
    if not os.path.isdir(folder := os.environ.get("UCURVE_EFD", "")):
        raise Unavailable("UCURVE_EFD does not name a copy of the Explicit-Formulas Database")
    counts = {"formulas": Counter[str](), "three-operand code": Counter[str]()}
    for proof in api.prove(folder, timeout=TIMEOUT, jobs=options.jobs):
        is_code = Path(proof.file).suffix == ".op3"
        counts["three-operand code" if is_code else "formulas"][proof.verdict] += 1
    rows = ([kind, count.total(), *(count[v] for v in VERDICTS)] for kind, count in counts.items())
    return table(["", "files", *VERDICTS], rows)
