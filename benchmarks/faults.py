"""What every single fault does to `x25519_verified`."""

from ucurve import api
from ucurve.analysis.faults.campaign import KINDS, SAFE, UNDEFINED

from .harness import Build, exact, options, table

MODELS = ("flip", "zero", "random", "skip", "key", "swap", "constant")


@exact
def x25519_verified() -> str:
    folder = Build("x25519_verified", "dualfield").folder()
    found = api.load(folder).faults(models=MODELS, jobs=options.jobs)
    rows = ([f"`{m}`", *(counts[key] for key in ("runs", *KINDS))] for m, counts in found.items())
    head = (f"({kind})" if kind in (SAFE, UNDEFINED) else kind for kind in KINDS)
    return table(["model", "runs", *head], rows)
